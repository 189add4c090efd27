"""Where the peers are, and which of them are missing."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.sides import Command, with_threads

SCRIPTS = Path(__file__).resolve().parent.parent / "peers"


@dataclass
class Peers:
    folder: Path  # What install_peers.sh filled.
    icefall: Path | None

    @property
    def python(self) -> Path:
        return self.folder / "python/bin/python"

    @property
    def kaldi_fbank(self) -> Path:
        return self.folder / "kaldi/bin/compute-fbank-feats"

    def missing(self, *modules: str) -> str:
        """Which of these Python modules the peers lack, or nothing."""
        names = [module for module in modules if not self._has(module)]
        return f"{', '.join(names)} (`make bench-peers`)" if names else ""

    def absence(self, *modules: str) -> str:
        """The same for a peer that needs icefall too."""
        reasons = [missing] if (missing := self.missing(*modules)) else []
        if self.icefall is None:
            reasons.append("icefall (`ICEFALL=DIR`)")
        return " and ".join(reasons)

    def command(self, script: str, *arguments: str | Path) -> Command:
        return [self.python, SCRIPTS / script, *arguments]

    def environment(self, threads: int) -> dict[str, str]:
        return {
            **with_threads(threads),
            "ICEFALL": str(self.icefall),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONNOUSERSITE": "1",
            "TORCH_EXTENSIONS_DIR": str(self.folder / "extensions"),
            "TORCHINDUCTOR_CACHE_DIR": str(self.folder / "inductor"),
            # glibc then reuses large blocks, instead of mapping fresh pages for every tensor.
            "MALLOC_MMAP_THRESHOLD_": str(2 << 30),
            "MALLOC_TRIM_THRESHOLD_": str(4 << 30),
        }

    def _has(self, module: str) -> bool:
        probe = f"import importlib.util as u; exit(u.find_spec('{module}') is None)"
        return self.python.exists() and subprocess.run([self.python, "-c", probe]).returncode == 0
