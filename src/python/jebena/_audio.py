"""From paths and arrays to what the library takes."""

import numbers
import os
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import CAudio, c_string

FilePath: TypeAlias = str | os.PathLike[str]
Audio: TypeAlias = FilePath | ArrayLike | tuple[ArrayLike, float]
Samples: TypeAlias = NDArray[np.float32]

# An array with more rows and columns is taken for something else, such as features.
_MAX_CHANNELS = 8
# Filters and mixing overshoot full scale a little. Unscaled 16-bit samples do so by far.
_MAX_AMPLITUDE = 16


def path_for_c(path: FilePath) -> bytes:
    """Raises an OSError, as `open` would, if there is no such file."""
    name = c_string(os.fsencode(path))
    os.stat(path)  # noqa: PTH116, since Path("") would be the current folder.
    return b"./-" if name == b"-" else name


def rate_for_c(rate: object) -> int:
    if not isinstance(rate, numbers.Real):
        raise TypeError(f"The sample rate must be a number, but is of {type(rate)}.")
    if not 0 < float(rate) < 2**31 or not float(rate).is_integer():
        raise ValueError(f"The sample rate must be a whole number of Hz, but is {rate}.")
    return int(float(rate))


def samples_for_c(samples: ArrayLike) -> Samples:
    """Returns a new array: contiguous [time, channels], with a full scale of 1."""
    if isinstance(samples, bytes | bytearray):
        raise TypeError(
            "Bytes do not say how they are encoded. For 16-bit samples, pass "
            'numpy.frombuffer(data, "int16"). For the contents of a file, pass its path.'
        )
    array = np.asarray(samples)
    is_int16 = array.dtype.kind == "i" and array.dtype.itemsize == 2
    if array.dtype.kind in "iu" and not is_int16:
        raise TypeError(
            f"The full scale of {array.dtype} samples is unknown. Pass int16, or floats from -1 "
            "to 1, such as samples / 2**31 for 32-bit audio."
        )
    if array.dtype.kind != "f" and not is_int16:
        raise TypeError(
            f"Expected samples as int16 or floats, but got {type(samples).__name__} of "
            f"{array.dtype}."
        )
    if array.ndim == 1 or array.size == 0:
        array = array.reshape(-1, 1)
    if array.ndim != 2 or (array.size > 0 and min(array.shape) > _MAX_CHANNELS):
        raise ValueError(
            "Samples must have the shape (time,), (time, channels) or (channels, time), with at "
            f"most {_MAX_CHANNELS} channels, but have {array.shape}."
        )
    if 0 < array.shape[0] < array.shape[1]:
        array = array.T
    result: Samples = np.array(array, dtype=np.float32, order="C")
    if is_int16:
        result /= 32768
    peak = max(result.max(initial=0), -result.min(initial=0))
    if not np.isfinite(peak):
        raise ValueError(f"The samples hold {peak}.")
    if peak > _MAX_AMPLITUDE:
        raise ValueError(
            f"The samples reach {peak:g}, but the full scale of floats is 1. If they were 16-bit "
            "integers, divide them by 32768."
        )
    return result


def audio_for_c(audio: Audio, rate: float | None) -> CAudio:
    """The result keeps alive what it points to. `rate` is for samples that come without one."""
    if isinstance(audio, str | os.PathLike):
        return CAudio(path=path_for_c(audio))
    if isinstance(audio, list | tuple) and audio and isinstance(audio[0], str | os.PathLike):
        raise TypeError("Expected one recording. For several, use transcribe_batch.")
    if isinstance(audio, tuple) and len(audio) == 2:
        samples, own_rate = samples_for_c(audio[0]), rate_for_c(audio[1])
    else:
        samples = samples_for_c(audio)
        if rate is None:
            raise TypeError("Samples need their rate, as in transcribe(samples, 16000).")
        own_rate = rate_for_c(rate)
    result = CAudio(None, samples.ctypes.data, len(samples), own_rate, samples.shape[1])
    result.owner = samples
    return result
