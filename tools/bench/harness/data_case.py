"""How long training data takes to load, and how long asr-train waits for it."""

import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from harness import table
from harness.session import Session
from harness.sides import BenchError, Command, Side, execute, failure, interleave
from harness.table import Row

WARM_UP_STEPS = 2
SAMPLING_SECONDS = 0.004
LOADING_TARGET_SECONDS = 0.15


class Loader(Side):
    """Its seconds are those of loading 1,000 s of audio, by the clock."""

    def __init__(self, name: str, command: Command) -> None:
        super().__init__(name)
        self.command = command

    def take_turn(self) -> None:
        self.seconds.append(float(execute(self.command).split()[1]) / 1000)


def loader(session: Session) -> list[Row]:
    """Loading FLAC for training, with speed changes, on all cores against one."""
    data, lang = session.scratch / "flac", session.scratch / "flac-lang"
    shutil.copytree(session.speech.data_dir(session.amount(100), 10), data, dirs_exist_ok=True)
    wav, flac = session.speech.recording(10), data / "clip.flac"
    execute(["ffmpeg", "-nostdin", "-y", "-i", wav, flac])
    (data / "wav.scp").write_text((data / "wav.scp").read_text().replace(str(wav), str(flac)))
    execute([session.program("bpe-train"), "--vocab-size=40", data / "text", lang])
    cores = len(os.sched_getaffinity(0))
    ours, one = (
        Loader(name, [session.program("bench-loader"), f"--num-threads={threads}", data, lang])
        for name, threads in (("Jebena", cores), ("One thread", 1))
    )
    interleave(session.runs, ours, one)
    return [
        Row(
            f"Loading 1,000 s of FLAC with speed changes, {cores} threads",
            table.timing(ours),
            f"{one.name}: {table.timing(one)}",
            f"{one.median / ours.median:.2f} times the speed",
            table.verdict("150 ms", ours.median <= LOADING_TARGET_SECONDS),
        )
    ]


def _sleeping_share(command: Command, log: Path, steps: int) -> float:
    """Samples the main thread's state. Any long wait counts, so this is an upper bound."""
    first, last = (f"step {WARM_UP_STEPS + done}, epoch" for done in (0, steps))
    is_asleep = []
    with log.open("w") as sink, subprocess.Popen(command, stderr=sink) as process:
        state = Path(f"/proc/{process.pid}/task/{process.pid}/stat")
        while process.poll() is None and last not in (logged := log.read_text()):
            if first in logged:
                is_asleep.append(state.read_text().rpartition(")")[2].split()[0] != "R")
            time.sleep(SAMPLING_SECONDS)
    if process.returncode != 0:
        raise failure(command, log.read_text())
    if not is_asleep or last not in log.read_text():
        raise BenchError(f"asr-train did not log {WARM_UP_STEPS + steps} steps.")
    return statistics.fmean(is_asleep)


def data_wait(session: Session) -> list[Row]:
    """The share of training that is spent waiting for the data in DATA."""
    assert session.data
    lang, dev, experiment = (session.scratch / name for name in ("lang", "dev", "exp"))
    execute([session.program("bpe-train"), "--vocab-size=500", session.data / "text", lang])
    execute([session.program("subset-data-dir"), "--num-utterances=2", session.data, dev])
    rows = []
    for title, size, usual_steps in (("Zipformer-S", "small", 10), ("tiny Zipformer", "tiny", 100)):
        steps = session.amount(usual_steps)
        command: Command = [
            session.program("asr-train"),
            *("--device=cpu", "--num-threads=2", "--features=audio", f"--size={size}"),
            *("--log-steps=1", f"--max-steps={WARM_UP_STEPS + steps}", "--augment-from-step=0"),
            "--dev-steps=1000",
            # Statistics would take a pass over the corpus.
            *("--cmvn=none", session.data, dev, lang, experiment),
        ]
        shares = []
        for _ in range(session.runs):
            shutil.rmtree(experiment, ignore_errors=True)
            shares.append(_sleeping_share(command, session.scratch / "train.log", steps))
        median = statistics.median(shares)
        spread = f" ({min(shares):.1%} to {max(shares):.1%})" if len(shares) > 1 else ""
        rows.append(
            Row(
                f"Waiting for data, `asr-train`, {title}, {steps} steps, 2 threads",
                f"{median:.1%}{spread}",
                target=table.verdict("under 3%", median < 0.03),
            )
        )
    shutil.rmtree(experiment)
    return rows
