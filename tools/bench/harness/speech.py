"""Synthetic speech, so that the benchmark needs no corpus."""

import random
import wave
from pathlib import Path

from harness.sides import execute

RATE = 16000
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def _digits(draw: random.Random, count: int) -> str:
    return " ".join(draw.choices(DIGITS, k=count))


class Speech:
    """About half a minute of spoken digits, which is repeated to any length."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        draw = random.Random(1)
        text = " ".join(_digits(draw, draw.randint(6, 14)) + "." for _ in range(9))
        self.sample = folder / "sample.wav"
        execute(["flite", "-voice", "slt", "-t", text, "-o", self.sample])
        with wave.open(str(self.sample)) as file:
            # The silence at the start is left out, for the sake of the shortest recordings.
            file.setpos(RATE // 2)
            self._bytes = file.readframes(file.getnframes())

    def recording(self, seconds: float) -> Path:
        path = self.folder / f"{seconds}s.wav"
        size = 2 * round(seconds * RATE)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            for start in range(0, size, len(self._bytes)):
                file.writeframes(self._bytes[: size - start])
        return path

    def data_dir(self, count: int, seconds: int) -> Path:
        """One clip under `count` ids, with random transcripts of a natural length."""
        folder = self.folder / f"{count}x{seconds}s"
        folder.mkdir(exist_ok=True)
        clip, draw = self.recording(seconds), random.Random(2)
        ids = [f"u{index:07}" for index in range(count)]
        (folder / "wav.scp").write_text("".join(f"{key} {clip}\n" for key in ids))
        (folder / "text").write_text(
            "".join(f"{key} {_digits(draw, 2 * seconds)}\n" for key in ids)
        )
        return folder
