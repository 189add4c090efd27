"""NVIDIA's Parakeet v3 with its published weights, which are kept among the peers."""

import re
import subprocess
from pathlib import Path

from harness import table
from harness.session import Session
from harness.sides import BenchError, Command, Together, Tool, execute, interleave
from harness.table import Row

NAME = "parakeet-tdt-0.6b-v3"
# flite takes 9.3 s over it.
SENTENCE = (
    "When the morning train had left the station, the old man walked slowly back through the "
    "village, and stopped at every door to tell his friends what he had seen in the city that year."
)
MOST_MEGABYTES = 900


def _clip(session: Session) -> Path:
    clip = session.scratch / "sentence.wav"
    execute(["flite", "-voice", "slt", "-t", SENTENCE, "-o", clip])
    return clip


def _model(session: Session, precision: str) -> Path:
    model = session.peers.folder / NAME / f"{precision}.safetensors"
    model.parent.mkdir(parents=True, exist_ok=True)
    execute([session.program("asr-download"), f"--precision={precision}", NAME, model])
    return model


def _transcriber(session: Session, name: str, threads: int, *arguments: str | Path) -> Tool:
    options = ("--device=cpu", f"--num-threads={threads}")
    return Tool(name, [session.program("asr-transcribe"), *options, *arguments], threads)


def _export(session: Session, clip: Path) -> str:
    """Writes the clip's features and the encoder in ONNX, or says what is missing for that."""
    missing = session.peers.missing(
        "torch", "transformers", "librosa", "onnx", "onnxscript", "onnxruntime"
    )
    if not missing:
        folder = session.peers.folder / NAME
        export = session.peers.command("export_parakeet.py", f"nvidia/{NAME}", clip, folder)
        execute(export, session.peers.environment(threads=2))
    return missing


def _check_and_divide(tool: Tool, count: int) -> None:
    """Leaves the seconds of one clip."""
    if tool.output.count("the old man walked slowly back") != count:
        raise BenchError(f"The words of {tool.name} are wrong:\n{tool.output}")
    tool.seconds = [seconds / count for seconds in tool.seconds]


def _gigaflops(tool: Tool) -> float:
    """Of its matrix products, from the milliseconds and the rates in its profile."""
    command = [tool.command[0], "--profile", *tool.command[1:]]
    profile = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    ops = re.findall(r"([0-9.]+) +[0-9.]+ +[0-9.]+% +([0-9.]+)$", profile, re.MULTILINE)
    return sum(float(milliseconds) * float(rate) for milliseconds, rate in ops) / 1000


def parakeet(session: Session) -> list[Row]:
    """asr-transcribe with Parakeet v3 in int8, against ONNX Runtime's encoder alone."""
    model, clip, count = _model(session, "int8"), _clip(session), session.amount(10)
    peer, rival = None, None
    if not (missing := _export(session, clip)):
        inputs = (model.parent / "int8.onnx", model.parent / "features.safetensors")
        peer = session.peer(1, "onnx_worker.py", *inputs)
    if session.parakeet_cli:
        program, weights = session.parakeet_cli
        command: Command = [program, "--no-gpu", "--threads", "1", "--model", weights]
        rival = Tool("whisper.cpp", [*command, *[clip] * count], threads=1)
    ours = _transcriber(session, "Jebena", 1, model, *[clip] * count)
    start = _transcriber(session, "Jebena", 1, model, session.speech.recording(0.1))
    gemm = session.gemm(1, "int8")
    interleave(session.runs, ours, peer, rival, start, gemm)

    _check_and_divide(ours, count)
    title = f"Parakeet v3, int8, 1 thread: whole tool, for each of {count} clips of 9 s"
    row = table.speed_row(title, ours, peer, 1.75, missing)
    share = gemm.share(_gigaflops(ours) / count, ours)
    row.share = f"{share:.0%} of {1 / min(gemm.seconds):.0f} GFLOP/s"
    table.add_share_target(row, share, 0.75)
    is_small = ours.peak_bytes < MOST_MEGABYTES * 1e6
    row.target += "; " + table.verdict(f"{MOST_MEGABYTES} MB", is_small)
    rows = [row, table.start_row("Parakeet v3 in int8", start, 0.3)]
    if rival:
        _check_and_divide(rival, count)
        rows.append(table.speed_row(title, ours, rival, 1))
    return rows


def parakeet_bf16(session: Session) -> list[Row]:
    """The same in bf16, against Transformers' encoder alone."""
    count = session.amount(30)  # More than in int8, since the weights are rounded at the start.
    title = f"Parakeet v3, bf16, 1 thread: whole tool, for each of {count} clips of 9 s"
    if not session.has_bf16:
        return [table.untimed_row(title, "1.4 times Transformers")]
    model, clip = _model(session, "float32"), _clip(session)
    peer = None
    if not (missing := _export(session, clip)):
        features = model.parent / "features.safetensors"
        peer = session.peer(1, "transformers_worker.py", f"nvidia/{NAME}", features)
    ours = _transcriber(session, "Jebena", 1, "--precision=bf16", model, *[clip] * count)
    interleave(session.runs, ours, peer)
    _check_and_divide(ours, count)
    return [table.speed_row(title, ours, peer, 1.4, missing)]


def clip_threads(session: Session) -> list[Row]:
    """The gain from a second thread on one clip, with Parakeet v3 in int8."""
    arguments = (_model(session, "int8"), _clip(session))
    two, *ones = (_transcriber(session, "", threads, *arguments) for threads in (2, 1, 1))
    both = Together("two processes", *ones)
    interleave(2 * session.runs, two, both)
    _check_and_divide(two, 1)
    return [table.threads_row("Parakeet v3 in int8 on one clip of 9 s, whole tool", two, both)]
