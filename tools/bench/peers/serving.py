"""A peer's end of the exchange that harness/sides.py describes."""

import ctypes
import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# Whatever libraries print goes to the log.
_ANSWERS = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)


def serve(
    name: str, parameters: int, run: Callable[[], object], check: Callable[[], Mapping[str, Any]]
) -> None:
    """`check` gives float32 NumPy arrays."""
    # With its raised thresholds, malloc would keep what only the loading needed.
    ctypes.CDLL(None).malloc_trim(0)
    print(json.dumps({"name": name, "parameters": parameters}), file=_ANSWERS)
    for line in sys.stdin:
        request, _, folder = line.rstrip("\n").partition(" ")
        start = time.perf_counter()
        if request == "check":
            for result, values in check().items():
                Path(folder, result).write_bytes(values.tobytes())
        else:
            run()
        print(json.dumps({"seconds": time.perf_counter() - start}), file=_ANSWERS)
