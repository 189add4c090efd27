"""The cases that hold Jebena against itself, or against a fixed limit."""

from harness import table
from harness.checks import FLOAT32_TOLERANCE, INT8_TOLERANCE, check_workers
from harness.peer_cases import check_fbank, fbank_tool
from harness.session import Session, Work
from harness.sides import BenchError, Together, interleave
from harness.table import Row


def beam(session: Session) -> list[Row]:
    """Beam search against greedy search, in asr-transcribe with Zipformer-M."""
    seconds = 120
    audio = session.speech.recording(seconds)
    wide = session.transcriber("beam 4", audio, 1, "--method=beam", "--beam-size=4")
    greedy = session.transcriber("greedy", audio, 1, "--method=greedy")
    interleave(session.runs, wide, greedy)
    rates = [len(side.output.split()) / seconds for side in (wide, greedy)]
    tokens = f"{rates[0]:.1f} / {rates[1]:.1f} tokens a second"
    if not all(2 <= rate <= 8 for rate in rates):
        raise BenchError(f"The searches emitted {tokens}, which is unlike speech.")
    title = f"Beam 4, Zipformer-M, 2 minutes at {tokens}, whole tool, 1 thread"
    return [table.cost_row(title, wide, greedy, 1.2)]


def start(session: Session) -> list[Row]:
    """The start of asr-transcribe with Zipformer-M."""
    tool = session.transcriber("Jebena", session.speech.recording(0.1), threads=2)
    interleave(3 * session.runs, tool)
    return [table.start_row("Zipformer-M", tool, 0.2)]


def train_threads(session: Session) -> list[Row]:
    """The gain from a second thread in training."""
    model = session.model("small")
    two, *ones = (session.worker(Work("train", model, threads)) for threads in (2, 1, 1))
    check_workers(two, ones[0], limit=0)
    both = Together("two processes", *ones)
    interleave(session.runs, two, both)
    return [table.threads_row("Zipformer-S training step", two, both)]


def decode_threads(session: Session) -> list[Row]:
    """The gain from a second thread in asr-transcribe, on an hour of audio."""
    minutes, model = session.amount(60), session.quantized(session.zipformer_m())
    audio = session.speech.recording(60 * minutes)
    two, *ones = (session.transcriber("", audio, threads, model=model) for threads in (2, 1, 1))
    both = Together("two processes", *ones)
    interleave(min(session.runs, 2), two, both)
    if two.output != ones[0].output:
        raise BenchError("One thread and two gave different words.")
    return [table.threads_row(f"Zipformer-M in int8 on {minutes} minutes, whole tool", two, both)]


def native(session: Session) -> list[Row]:
    """This build against the -march=native one in NATIVE."""
    assert session.native
    name, model = "native build", session.zipformer_m()
    rows = []
    for title, work, tolerance in (
        ("Zipformer-S training step", Work("train", session.model("small"), 2), FLOAT32_TOLERANCE),
        ("Zipformer-M encoder, float32", Work("encode", model, 1, 1), FLOAT32_TOLERANCE),
        (
            "Zipformer-M encoder, int8",
            Work("encode", session.quantized(model), 1, 1),
            INT8_TOLERANCE,
        ),
    ):
        with session.workers:
            ours, other = session.worker(work), session.worker(work, name, session.native)
            check_workers(ours, other, tolerance)
            interleave(session.runs, ours, other)
        rows.append(table.cost_row(f"Portable build, {title}", ours, other, 1.1))

    programs = [session.program("compute-fbank-feats", build) for build in (None, session.native)]
    check_fbank(session, *programs)
    tools = [fbank_tool(session, name, program) for program in programs]
    interleave(session.runs, *tools)
    return [*rows, table.cost_row("Portable build, fbank", tools[0], tools[1], 1.1)]
