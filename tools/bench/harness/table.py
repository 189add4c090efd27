"""The results, as Markdown."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from harness.sides import Gemm, Side, Worker


@dataclass
class Row:
    work: str
    ours: str = ""
    other: str = ""
    ratio: str = ""
    target: str = ""
    share: str = ""
    memory: str = ""


HEADER = Row(
    "Work", "Jebena", "Against", "Ratio", "Target", "Share of the limit", "Peak memory, MiB"
)


def markdown(rows: Sequence[Row]) -> str:
    lines = ["| " + " | ".join(astuple(row)) + " |" for row in (HEADER, *rows)]
    lines.insert(1, "|---" * len(astuple(HEADER)) + "|")
    return "\n".join(lines)


def _digits(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def timing(side: Side) -> str:
    """The median, and the fastest and slowest turns."""
    scale, unit = (1, "s") if side.median >= 1 else (1000, "ms")
    median, least, most = (
        _digits(scale * seconds) for seconds in (side.median, min(side.seconds), max(side.seconds))
    )
    return f"{median} {unit}" + (f" ({least} to {most})" if len(side.seconds) > 1 else "")


def mebibytes(*sizes: int) -> str:
    return " / ".join(f"{size / 2**20:,.0f}" for size in sizes)


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def side_by_side(work: str, ours: Side, other: Side) -> Row:
    return Row(
        work,
        timing(ours),
        f"{other.name}: {timing(other)}",
        memory=mebibytes(ours.peak_bytes, other.peak_bytes),
    )


def speed_row(work: str, ours: Side, other: Side | None, least: float, absence: str = "") -> Row:
    """For work that we are to do at least `least` times as fast as `other`."""
    if other is None:
        memory = mebibytes(ours.peak_bytes)
        return Row(work, timing(ours), f"missing: {absence}", target=f"{least}", memory=memory)
    row = side_by_side(work, ours, other)
    speed = other.median / ours.median
    row.ratio = f"{speed:.2f} times the speed"
    row.target = verdict(f"{least}", speed >= least)
    return row


def cost_row(work: str, ours: Side, other: Side, most: float) -> Row:
    """For work that may take at most `most` times as long as `other`."""
    row = side_by_side(work, ours, other)
    cost = ours.median / other.median
    row.ratio = f"{cost:.2f} times the time"
    row.target = verdict(f"at most {most}", cost <= most)
    return row


def threads_row(work: str, two_threads: Side, two_processes: Side) -> Row:
    """Two processes of one thread each show what a second core is worth on this machine."""
    row = speed_row(f"Two threads, {work}", two_threads, two_processes, 0.9)
    row.memory = mebibytes(two_threads.peak_bytes)
    return row


def start_row(model: str, tool: Side, most_seconds: float) -> Row:
    return Row(
        f"`asr-transcribe` with {model} on 0.1 s of audio, start to exit",
        timing(tool),
        target=verdict(f"under {most_seconds} s", tool.median < most_seconds),
        memory=mebibytes(tool.peak_bytes),
    )


def untimed_row(work: str, target: str) -> Row:
    return Row(work, "not measured: the processor has no bf16", target=target)


def add_share_target(row: Row, share: float, least: float) -> None:
    row.target += "; " + verdict(f"share {least:.0%}", share >= least)


def add_size_target(row: Row, peak_bytes: int, most_mebibytes: int) -> None:
    row.target += "; " + verdict(f"{most_mebibytes:,} MiB", peak_bytes <= most_mebibytes * 2**20)


def add_memory_target(row: Row, fraction: float, most: float) -> None:
    row.ratio += f", {fraction:.2f} times the memory"
    row.target += "; " + verdict(f"memory {most}", fraction <= most)


def shares(gemm: Gemm, ours: Worker, other: Side | None) -> str:
    percents = (f"{gemm.share(ours.gflop, side):.0%}" for side in (ours, other) if side)
    return f"{' / '.join(percents)} of {1 / min(gemm.seconds):.0f} GFLOP/s"
