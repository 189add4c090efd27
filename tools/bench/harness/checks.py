"""Whether two sides computed the same thing."""

import math
import sys
import tempfile
from array import array
from collections.abc import Sequence
from pathlib import Path

from harness.sides import BenchError, Worker

FLOAT32_TOLERANCE = 1e-4
# The sides round weights and activations each in its own way.
INT8_TOLERANCE = 2e-2
BF16_TOLERANCE = 2e-2


def check_close(what: str, ours: Sequence[float], theirs: Sequence[float], limit: float) -> None:
    """Compares the norm of the difference with that of `theirs`."""
    if len(ours) != len(theirs) or not any(theirs):
        raise BenchError(
            f"The {what} is empty or differs in size: {len(ours)} and {len(theirs)} values."
        )
    difference = math.dist(ours, theirs) / math.hypot(*theirs)
    print(f"  {what}: the sides differ by {difference:.1e}", file=sys.stderr)
    if not difference <= limit:
        raise BenchError(f"The {what} differs by {difference:.1e}, which is over {limit:.0e}.")


def _results(worker: Worker) -> dict[str, Sequence[float]]:
    with tempfile.TemporaryDirectory() as folder:
        worker.write_results(Path(folder))
        return {file.name: array("f", file.read_bytes()) for file in sorted(Path(folder).iterdir())}


def check_workers(ours: Worker, other: Worker, limit: float = FLOAT32_TOLERANCE) -> None:
    if ours.parameters != other.parameters:
        raise BenchError(f"The sides have {ours.parameters} and {other.parameters} parameters.")
    our_results, other_results = _results(ours), _results(other)
    if not our_results or our_results.keys() != other_results.keys():
        raise BenchError(f"The sides computed {list(our_results)} and {list(other_results)}.")
    for name, values in our_results.items():
        check_close(name, values, other_results[name], limit)
