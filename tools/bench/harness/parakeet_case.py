"""NVIDIA's Parakeet v3 with its published weights, which are kept among the peers."""

from harness import table
from harness.session import Session
from harness.sides import BenchError, Tool, execute, interleave
from harness.table import Row

NAME = "parakeet-tdt-0.6b-v3"
# flite takes 9.3 s over it.
SENTENCE = (
    "When the morning train had left the station, the old man walked slowly back through the "
    "village, and stopped at every door to tell his friends what he had seen in the city that year."
)
MOST_MEGABYTES = 900


def parakeet(session: Session) -> list[Row]:
    """asr-transcribe with Parakeet v3 in int8, against ONNX Runtime's encoder alone."""
    folder = session.peers.folder / NAME
    model, clip = folder / "int8.safetensors", session.scratch / "sentence.wav"
    folder.mkdir(parents=True, exist_ok=True)
    execute(["flite", "-voice", "slt", "-t", SENTENCE, "-o", clip])
    missing = session.peers.missing(
        "torch", "transformers", "librosa", "onnx", "onnxscript", "onnxruntime"
    )
    peer = None
    if not missing:
        export = session.peers.command("export_parakeet.py", f"nvidia/{NAME}", clip, folder)
        execute(export, session.peers.environment(threads=2))
        inputs = (folder / "int8.onnx", folder / "features.safetensors")
        peer = session.peer(1, "onnx_worker.py", *inputs)
    execute([session.program("asr-download"), "--precision=int8", NAME, model])

    count = session.amount(10)
    options = ("--device=cpu", "--num-threads=1")
    program = session.program("asr-transcribe")
    ours = Tool("Jebena", [program, *options, model, *[clip] * count], threads=1)
    interleave(session.runs, ours, peer)
    if ours.output.count("the old man walked slowly back") != count:
        raise BenchError(f"The words are wrong:\n{ours.output}")
    ours.seconds = [seconds / count for seconds in ours.seconds]
    title = f"Parakeet v3, int8, 1 thread: whole tool, for each of {count} clips of 9 s"
    row = table.speed_row(title, ours, peer, 1.3, missing)
    is_small = ours.peak_bytes < MOST_MEGABYTES * 1e6
    row.target += "; " + table.verdict(f"{MOST_MEGABYTES} MB", is_small)
    return [row]
