"""What the cases of one run share: the settings, the scratch folder, and how sides are started."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from harness.peers import Peers
from harness.sides import Command, Gemm, Tool, Worker, execute, with_threads
from harness.speech import Speech

AnyWorker = TypeVar("AnyWorker", bound=Worker)


@dataclass(frozen=True)
class Work:
    """For bench-worker."""

    kind: str
    model: Path
    threads: int
    utterances: int = 8
    frames: int = 1000
    tokens: int = 35
    precision: str = "auto"


@dataclass
class Session:
    build: Path
    scratch: Path
    peers: Peers
    runs: int
    quick: bool
    data: Path | None
    native: Path | None
    parakeet_cli: tuple[Path, Path] | None  # whisper.cpp's program and its model.
    workers: ExitStack = field(default_factory=ExitStack)  # Closed after each case.
    _models: dict[tuple[str, ...], Path] = field(default_factory=dict)

    @cached_property
    def speech(self) -> Speech:
        return Speech(self.scratch)

    @cached_property
    def has_bf16(self) -> bool:
        """Whether the processor has instructions for it. Without, its rows are not timed."""
        return self.gemm(1).has_bf16

    @property
    def batch_file(self) -> Path:
        """The batch of the last of our workers to start."""
        return self.scratch / "batch.safetensors"

    def amount(self, usual: int) -> int:
        return max(usual // 10, 1) if self.quick else usual

    def program(self, name: str, build: Path | None = None) -> Path:
        return (build or self.build) / ("bench" if name.startswith("bench-") else "bin") / name

    def model(self, size: str, *options: str) -> Path:
        if self.quick and size != "tiny":
            # icefall's Conformer and its export to ONNX take only such front ends.
            options += ("--changes=--conformer-embed-channels=112,112 --convnext=true",)
            size = "tiny"
        options = (f"--size={size}", *options)
        if options not in self._models:
            path = self.scratch / f"model-{len(self._models)}.safetensors"
            execute([self.program("bench-random-model"), *options, path])
            self._models[options] = path
        return self._models[options]

    def zipformer_m(self) -> Path:
        return self.model("medium", f"--speech={self.speech.sample}")

    def quantized(self, model: Path) -> Path:
        path = model.with_suffix(".int8")
        if not path.exists():
            execute([self.program("asr-quantize"), model, path])
        return path

    def transcriber(
        self, name: str, audio: Path, threads: int, *options: str, model: Path | None = None
    ) -> Tool:
        options += ("--device=cpu", f"--num-threads={threads}")
        program = self.program("asr-transcribe")
        return Tool(name, [program, *options, model or self.zipformer_m(), audio], threads)

    def worker(self, work: Work, name: str = "Jebena", build: Path | None = None) -> Worker:
        command: Command = [
            self.program("bench-worker", build),
            f"--num-threads={work.threads}",
            f"--num-utterances={work.utterances}",
            f"--num-frames={self.amount(work.frames)}",
            f"--num-tokens={self.amount(work.tokens)}",
            f"--precision={work.precision}",
            work.kind,
            work.model,
            self.batch_file,
        ]
        return self._start(Worker(name, command, with_threads(work.threads)))

    def peer(self, threads: int, script: str, *arguments: str | Path) -> Worker:
        command = self.peers.command(script, *arguments)
        return self._start(Worker(script, command, self.peers.environment(threads)))

    def gemm(self, threads: int, precision: str = "float32") -> Gemm:
        options = [f"--num-threads={threads}", f"--precision={precision}"]
        command: Command = [self.program("bench-worker"), *options, "gemm"]
        return self._start(Gemm("oneDNN", command, with_threads(threads)))

    def _start(self, worker: AnyWorker) -> AnyWorker:
        self.workers.callback(worker.close)
        worker.await_start()
        return worker
