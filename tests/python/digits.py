"""The tests' models and speech."""

import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
DIGITS = ROOT / "tests/data/digits"
OFFLINE_MODEL = DIGITS / "pauses-v1.safetensors"
CAUSAL_MODEL = DIGITS / "causal-v1.safetensors"
TEXTS = dict(line.split(" ", 1) for line in (DIGITS / "text").read_text().splitlines())


def read_wav(path: Path) -> tuple[NDArray[np.int16], int]:
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16), file.getframerate()


SPEECH, RATE = read_wav(DIGITS / "a.wav")
WORDS = TEXTS["a"]


def write_wav(path: Path, samples: NDArray[np.int16]) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.size // len(samples), 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return path


def with_pauses(count: int) -> NDArray[np.int16]:
    """The speech so many times, with two seconds of silence after each."""
    return np.tile(np.pad(SPEECH, (0, 2 * RATE)), count)
