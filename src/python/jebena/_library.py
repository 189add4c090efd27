"""jebena_c.h, as ctypes sees it. ctypes releases the interpreter's lock for each call."""

import atexit
import ctypes
import logging
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_float, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any


class Error(RuntimeError):
    """What the library refused, such as damaged audio or an unknown option."""


class CancelledError(Exception):
    """A call's flag was set. Its caller has stopped waiting, so users never see this."""


class CAudio(ctypes.Structure):
    _fields_ = (
        ("path", c_char_p),
        ("samples", c_void_p),
        ("count", c_size_t),
        ("sample_rate", c_int),
        ("num_channels", c_int),
    )


class CWord(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("start", c_double),
        ("end", c_double),
        ("confidence", c_float),
        ("follows_space", c_int),
    )


class CPassage(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("start", c_double),
        ("end", c_double),
        ("words", POINTER(CWord)),
        ("num_words", c_size_t),
        ("error", c_char_p),
        ("tags", POINTER(c_char_p)),
        ("num_tags", c_size_t),
        ("is_rejected", c_int),
    )


class CResult(ctypes.Structure):
    _fields_ = (("passages", POINTER(CPassage)), ("num_passages", c_size_t))


_LogSink = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p)
_OUT = POINTER(c_void_p)
# Each function's result, then its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "LastError": (c_char_p,),
    "Version": (c_char_p,),
    "SetLogSink": (None, c_void_p, c_void_p),
    "ResultFree": (None, c_void_p),
    "CancelFlagCreate": (c_int, _OUT),
    "CancelFlagSet": (None, c_void_p),
    "CancelFlagFree": (None, c_void_p),
    "RecognizerCreate": (c_int, c_char_p, POINTER(c_char_p), c_size_t, _OUT),
    "RecognizerFree": (None, c_void_p),
    "Transcribe": (c_int, c_void_p, POINTER(CAudio), c_void_p, _OUT),
    "TranscribeBatch": (c_int, c_void_p, POINTER(CAudio), c_size_t, c_void_p, _OUT),
    "Align": (c_int, c_void_p, POINTER(CAudio), c_char_p, c_char_p, c_void_p, _OUT),
    "StreamCreate": (c_int, c_void_p, c_int, _OUT),
    "StreamAccept": (c_int, c_void_p, c_void_p, c_size_t, _OUT),
    "StreamPartial": (c_int, c_void_p, _OUT),
    "StreamFinish": (c_int, c_void_p, _OUT),
    "StreamFree": (None, c_void_p),
}
# By JebenaStatus.
_EXCEPTIONS = {1: Error, 2: CancelledError, 3: MemoryError, 4: RuntimeError}


def _load() -> ctypes.CDLL:
    path = Path(__file__).with_name("libjebena.so")
    if not path.exists():
        raise ImportError(f"{path} is missing. Install the package with pip, which builds it.")
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise ImportError(
            f"Cannot load Jebena's library: {error}. It needs the system libraries that it was "
            "built with. On the same release of Debian or Ubuntu, run: sudo apt install "
            "libbz2-dev libfmt-dev libfst-dev libicu-dev liblzma-dev libmpg123-dev "
            "libsentencepiece-dev libsndfile1-dev libsoxr-dev libzip-dev zlib1g-dev libgomp1. "
            "On another system, install Jebena from its source."
        ) from error
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, "Jebena" + name)
        function.restype, function.argtypes = result, arguments
    return loaded


lib = _load()


def decode(text: bytes) -> str:
    """A message may quote a path that is not UTF-8."""
    return text.decode(errors="backslashreplace")


def c_string(text: bytes) -> bytes:
    """C would take a null byte for the end."""
    if b"\0" in text:
        raise ValueError(f"embedded null byte in {text[:100]!r}")
    return text


def version() -> str:
    return decode(lib.JebenaVersion())


class Handle:
    """Owns an object of the library's, and stands for it as an argument.

    The object is freed with the last reference. A call holds one, so no thread can free what
    another is using.
    """

    def __init__(self, make: Callable[..., int], free: Callable[..., None], *args: Any) -> None:
        pointer = c_void_p()
        if status := make(*args, ctypes.byref(pointer)):
            raise _EXCEPTIONS[status](decode(lib.JebenaLastError()))
        self._as_parameter_ = pointer
        weakref.finalize(self, free, pointer).atexit = False  # A thread may be using it then.


def _log(is_warning: int, message: bytes, _context: int | None) -> None:
    level = logging.WARNING if is_warning else logging.INFO
    logging.getLogger("jebena").log(level, "%s", decode(message))


_log_sink = _LogSink(_log)
lib.JebenaSetLogSink(_log_sink, None)
atexit.register(lib.JebenaSetLogSink, None, None)  # Nothing may call a finalised interpreter.
