"""The cases that do ten times the usual work."""

import shutil
from pathlib import Path

from harness import table
from harness.session import Session, Work
from harness.sides import Command, Side, Tool, execute, interleave
from harness.table import Row


def _tenfold(session: Session, title: str, large: Side, usual: Side) -> Row:
    interleave(session.runs, large, usual)
    row = table.cost_row(title, large, usual, 10)
    table.add_memory_target(row, large.peak_bytes / usual.peak_bytes, 10)
    return row


class _Training(Tool):
    """Starts anew in each turn, where asr-train would resume."""

    def __init__(self, name: str, command: Command, experiment: Path) -> None:
        super().__init__(name, [*command, experiment], threads=2)
        self.experiment = experiment

    def take_turn(self) -> None:
        super().take_turn()
        shutil.rmtree(self.experiment)


def utterances(session: Session) -> list[Row]:
    """asr-train and asr-decode on ten times the utterances."""
    usual = session.amount(200)
    dev, lang = session.speech.data_dir(2, seconds=3), session.scratch / "digits"
    data = {count: session.speech.data_dir(count, seconds=3) for count in (10 * usual, usual)}
    execute([session.program("bpe-train"), "--vocab-size=30", data[usual] / "text", lang])
    options = ["--device=cpu", "--num-threads=2"]
    schedule = ["--num-epochs=1", "--dev-steps=1000"]
    train: Command = [session.program("asr-train"), *options, "--size=tiny", *schedule]
    model = session.model("tiny", f"--speech={session.speech.sample}")
    decode: Command = [session.program("asr-decode"), *options, model]
    trainers, decoders = [], []
    for count, folder in data.items():
        name = f"{count} clips"
        trainers.append(_Training(name, [*train, folder, dev, lang], session.scratch / "exp"))
        decoders.append(Tool(name, [*decode, folder, session.scratch / "hyp"], threads=2))
    clips = f"{10 * usual:,} clips of 3 s, tiny model"
    return [
        _tenfold(session, f"`asr-train`, an epoch of {clips}", *trainers),
        _tenfold(session, f"`asr-decode`, {clips}", *decoders),
    ]


def batch(session: Session) -> list[Row]:
    """A training step on ten times the batch."""
    rows = []
    for title, size, usual in (("Tiny Zipformer", "tiny", 8), ("Zipformer-S", "small", 2)):
        with session.workers:
            sides = [
                session.worker(Work("train", session.model(size), 2, count), f"{count} x 10 s")
                for count in (10 * usual, usual)
            ]
            rows.append(_tenfold(session, f"{title} training step, {sides[0].name}", *sides))
    return rows


def recording(session: Session) -> list[Row]:
    """asr-transcribe on a recording of ten times the length."""
    sides = [
        session.transcriber(f"{minutes} minutes", session.speech.recording(seconds), threads=2)
        for minutes, seconds in ((30, session.amount(1800)), (3, session.amount(180)))
    ]
    return [_tenfold(session, "`asr-transcribe`, Zipformer-M, 30 minutes", *sides)]
