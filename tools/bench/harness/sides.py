"""The things that are timed, and how they take turns.

A worker is a process that loads its work, prints one line of JSON, and then answers each line of
its standard input with another:

    (at the start)  {"parameters": N}, from a peer "name", and from the GEMM "has bf16"
    check DIR       writes each result of the work into DIR, as a file of float32 values
    warm            does the work once; ours answers {"gflop": G}
    run             does the work once, and answers {"seconds": S}
"""

import json
import os
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


class BenchError(Exception):
    """Fails one case. The others still run."""


def failure(command: Command, log: str) -> BenchError:
    last_lines = "\n".join(log.splitlines()[-15:])
    return BenchError(f"A program failed.\n{shlex.join(map(str, command))}\n{last_lines}")


def execute(command: Command, environment: Mapping[str, str] | None = None) -> str:
    """Returns the standard output."""
    done = subprocess.run(
        command, env={**os.environ, **(environment or {})}, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise failure(command, done.stderr)
    return done.stdout


def with_threads(threads: int) -> dict[str, str]:
    return {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS")}


class Side:
    def __init__(self, name: str) -> None:
        self.name = name
        self.seconds: list[float] = []
        self.peak_bytes = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def warm_up(self) -> None:
        pass

    def take_turn(self) -> None:
        raise NotImplementedError


class Tool(Side):
    """A whole program, from its start to its exit."""

    def __init__(self, name: str, command: Command, threads: int) -> None:
        super().__init__(name)
        self.command = command
        self.threads = threads
        self.output = ""

    def take_turn(self) -> None:
        # A child of this process would start with Python's peak as its own.
        with tempfile.NamedTemporaryFile("r") as kibibytes:
            timed: Command = ["time", "--format=%M", f"--output={kibibytes.name}", *self.command]
            start = time.perf_counter()
            self.output = execute(timed, with_threads(self.threads))
            self.seconds.append(time.perf_counter() - start)
            self.peak_bytes = max(self.peak_bytes, 1024 * int(kibibytes.read()))


class FileWriter(Tool):
    """A program that writes one file. Its seconds are of the processor, user and system."""

    def __init__(self, name: str, command: Command, threads: int, file: Path) -> None:
        super().__init__(name, command, threads)
        self.file = file

    def take_turn(self) -> None:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        super().take_turn()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.seconds[-1] = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        # Kept, since deleting it would hand the next turn memory that has just been in use.
        with tempfile.NamedTemporaryFile(dir=self.file.parent, delete=False) as kept:
            self.file.replace(kept.name)


class Worker(Side):
    """Its peak memory leaves out what it held only while loading."""

    # Quick work is repeated, so that most of it finds the caches as a long job would.
    TURN_SECONDS = 1.0
    # OpenMP's threads spin for up to 0.2 s after their work, which would slow the next side.
    SETTLING_SECONDS = 0.25

    def __init__(self, name: str, command: Command, environment: Mapping[str, str]) -> None:
        super().__init__(name)
        self.command = command
        self.gflop = 0.0
        self.parameters = 0
        self.loaded_bytes = 0
        self.has_bf16 = False
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115 (close() does.)
        self._process = subprocess.Popen(
            command,
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )

    def await_start(self) -> None:
        greeting = self._answer()
        self.name = greeting.get("name", self.name)
        self.parameters = greeting.get("parameters", 0)
        self.has_bf16 = greeting.get("has bf16", False)
        Path(f"/proc/{self._process.pid}/clear_refs").write_text("5")  # Resets the peak.
        self.loaded_bytes = self._peak()

    def close(self) -> None:
        with self._log, self._process:
            self._process.kill()

    def write_results(self, folder: Path) -> None:
        self._ask(f"check {folder}")

    def warm_up(self) -> None:
        self.gflop = self._ask("warm").get("gflop", 0.0)

    def take_turn(self) -> None:
        time.sleep(self.SETTLING_SECONDS)
        end = time.perf_counter() + self.TURN_SECONDS
        seconds = [self._ask("run")["seconds"]]
        while time.perf_counter() < end:
            seconds.append(self._ask("run")["seconds"])
        self.seconds.append(statistics.median(seconds))
        self.peak_bytes = self._peak()

    def _peak(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.split("VmHWM:")[1].split()[0])

    def _ask(self, request: str) -> dict[str, Any]:
        assert self._process.stdin
        os.write(self._process.stdin.fileno(), os.fsencode(request + "\n"))
        return self._answer()

    def _answer(self) -> dict[str, Any]:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            status = self._process.wait()
            self._log.seek(0)
            raise failure(self.command, f"{self._log.read()}Its status was {status}.")
        return dict(json.loads(line))


class Gemm(Worker):
    """The machine's limit. Its seconds are those of one GFLOP."""

    TURN_SECONDS = 0.0

    def share(self, gflop: float, side: Side) -> float:
        """The best rate counts, so that a disturbed turn cannot flatter anyone."""
        return gflop * min(self.seconds) / side.median


class Together(Side):
    """Sides that run at once, each on a core of its own. Its seconds are those of one's work."""

    def __init__(self, name: str, *sides: Side) -> None:
        super().__init__(name)
        self.sides = sides

    def warm_up(self) -> None:
        for side in self.sides:
            side.warm_up()

    def take_turn(self) -> None:
        with ThreadPoolExecutor(len(self.sides)) as pool:
            list(pool.map(lambda side: side.take_turn(), self.sides))
        self.seconds.append(1 / sum(1 / side.seconds[-1] for side in self.sides))


def interleave(runs: int, *sides: Side | None) -> None:
    """The order is reversed in every other round, so that a drift favours no side."""
    present = [side for side in sides if side]
    for side in present:
        side.warm_up()
    for _ in range(runs):
        for side in present:
            side.take_turn()
        present.reverse()
