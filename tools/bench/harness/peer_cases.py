"""The cases that hold Jebena against another toolkit."""

from dataclasses import replace
from pathlib import Path

from harness import table
from harness.checks import (
    BF16_TOLERANCE,
    FLOAT32_TOLERANCE,
    INT8_TOLERANCE,
    check_close,
    check_workers,
)
from harness.session import Session, Work
from harness.sides import Command, FileWriter, Gemm, Tool, Worker, execute, interleave
from harness.table import Row

FBANK_OPTIONS = ("--num-mel-bins=80", "--dither=0")


def _against_pytorch(
    session: Session, title: str, work: Work, least: float
) -> tuple[Row, Worker, Worker | None, Gemm]:
    ours = session.worker(work)
    peer = None
    if not (absence := session.peers.absence("torch", "fast_rnnt", "safetensors")):
        peer = session.peer(
            work.threads,
            "pytorch_worker.py",
            work.kind,
            work.model,
            session.batch_file,
            work.precision,
        )
    gemm = session.gemm(work.threads)
    # Training changes the weights, and the loss's check takes more memory than its work.
    tolerance = BF16_TOLERANCE if work.precision == "bf16" else FLOAT32_TOLERANCE
    if peer and work.kind == "train":
        check_workers(ours, peer, tolerance)
    interleave(session.runs, ours, peer, gemm)
    if peer and work.kind == "loss":
        check_workers(ours, peer)
    title = title.format(millions=ours.parameters / 1e6) + f", {work.threads} threads"
    row = table.speed_row(title, ours, peer, least, absence)
    row.share = table.shares(gemm, ours, peer)
    return row, ours, peer, gemm


def zipformer(session: Session) -> list[Row]:
    """A training step of Zipformer-S, against PyTorch."""
    work = Work("train", session.model("small"), threads=2)
    row, ours, peer, gemm = _against_pytorch(session, "Zipformer-S training step", work, 1.6)
    if peer:
        table.add_memory_target(row, ours.peak_bytes / peer.peak_bytes, 0.5)
    table.add_share_target(row, gemm.share(ours.gflop, ours), 0.7)
    return [row]


def bf16(session: Session) -> list[Row]:
    """The step of Zipformer-S in bf16, against float32 and against PyTorch's autocast."""
    title = "Zipformer-S training step in bf16"
    work = Work("train", session.model("small"), threads=2, precision="bf16")
    if session.has_bf16:
        row, ours, _, _ = _against_pytorch(session, title, work, 2)
        ours.seconds.clear()
        exact = session.worker(replace(work, precision="float32"), "float32")
        interleave(session.runs, ours, exact)
        rows = [row, table.speed_row(f"{title}, 2 threads", ours, exact, 1.5)]
    else:
        # The plain kernels take the same memory.
        ours = session.worker(work)
        interleave(1, ours)
        rows = [table.untimed_row(title, "2 times PyTorch, 1.5 times float32")]
        rows[0].memory = table.mebibytes(ours.peak_bytes)
    table.add_size_target(rows[0], ours.peak_bytes, 1000)
    return rows


def an4(session: Session) -> list[Row]:
    """A training step of the AN4 model, against PyTorch."""
    model = session.model("tiny", "--vocab-size=99", "--objective=pruned-transducer,ctc")
    title = "AN4 model ({millions:.2f}M) training step"
    work = Work("train", model, threads=2, precision="bf16" if session.has_bf16 else "float32")
    row, ours, _, gemm = _against_pytorch(session, f"{title} in {work.precision}", work, 2.5)
    table.add_share_target(row, gemm.share(ours.gflop, ours), 0.7)
    return [row]


def conformer(session: Session) -> list[Row]:
    """A training step of the medium Conformer, against PyTorch."""
    work = Work("train", session.model("medium", "--encoder=conformer"), threads=2)
    return [_against_pytorch(session, "Conformer ({millions:.0f}M) training step", work, 1.5)[0]]


def loss(session: Session) -> list[Row]:
    """The pruned loss with its joiner, against fast_rnnt."""
    # The encoder is never run, so it is the least that has the width.
    changes = "--downsampling-factor=1 --encoder-dim=512 --decoder-dim=512 --joiner-dim=512"
    model = session.model("tiny", f"--changes={changes} --context-size=2")
    work = Work("loss", model, threads=2, frames=250, tokens=60)
    row, ours, peer, _ = _against_pytorch(session, "Pruned loss with joiner", work, 2)
    if peer:
        # PyTorch's libraries alone are about as large as this work.
        ours_added, peer_added = (side.peak_bytes - side.loaded_bytes for side in (ours, peer))
        row.memory += f"; added by the work {table.mebibytes(ours_added, peer_added)}"
        table.add_memory_target(row, ours_added / peer_added, 0.25)
    return [row]


def encoder(session: Session) -> list[Row]:
    """The encoder of Zipformer-M in float32 and int8, against ONNX Runtime."""
    model = session.zipformer_m()
    if not (absence := session.peers.absence("torch", "onnx", "onnxruntime", "safetensors")):
        export = session.peers.command("export_onnx.py", model, session.scratch)
        execute(export, session.peers.environment(threads=2))
    rows = []
    for precision, weights, tolerance, least in (
        ("float32", model, FLOAT32_TOLERANCE, 1.3),
        ("int8", session.quantized(model), INT8_TOLERANCE, 1.7),
    ):
        ours = session.worker(Work("encode", weights, threads=1, utterances=1))
        peer = None
        if not absence:
            exported = session.scratch / f"{precision}.onnx"
            peer = session.peer(1, "onnx_worker.py", exported, session.batch_file)
            check_workers(ours, peer, tolerance)
        gemm = session.gemm(1, precision)
        interleave(session.runs, ours, peer, gemm)
        title = f"Zipformer-M encoder, 10 s, {precision}, 1 thread"
        rows.append(table.speed_row(title, ours, peer, least, absence))
        rows[-1].share = table.shares(gemm, ours, peer)
        if precision == "int8":
            table.add_share_target(rows[-1], gemm.share(ours.gflop, ours), 0.55)
    return rows


def fbank_tool(session: Session, name: str, program: Path) -> Tool:
    data = session.speech.data_dir(session.amount(360), seconds=10)
    archive = session.scratch / "fbank.ark"
    command: Command = [program, *FBANK_OPTIONS, f"scp:{data}/wav.scp", f"ark:{archive}"]
    return FileWriter(name, command, threads=1, file=archive)


def check_fbank(session: Session, *programs: Path) -> None:
    clip = session.speech.data_dir(1, seconds=10) / "wav.scp"
    texts = (execute([program, *FBANK_OPTIONS, f"scp:{clip}", "ark,t:-"]) for program in programs)
    ours, theirs = ([float(word) for word in text.split()[2:-1]] for text in texts)
    check_close("filterbank", ours, theirs, FLOAT32_TOLERANCE)


def fbank(session: Session) -> list[Row]:
    """compute-fbank-feats, against Kaldi's."""
    program, kaldi = session.program("compute-fbank-feats"), session.peers.kaldi_fbank
    ours = fbank_tool(session, "Jebena", program)
    peer = None
    if kaldi.exists():
        check_fbank(session, program, kaldi)
        peer = fbank_tool(session, "Kaldi 5.5", kaldi)
    interleave(session.runs, ours, peer)
    title = "80-bin fbank of an hour to a file, user and system time, 1 thread"
    return [table.speed_row(title, ours, peer, 6, "Kaldi (`make bench-peers`)")]
