"""A model and its search."""

import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, TypeAlias, overload

from ._audio import Audio, FilePath, audio_for_c, path_for_c, rate_for_c
from ._calls import Cancellation, interruptibly
from ._library import CAudio, Error, Handle, c_string, lib
from ._results import Passage, outcomes_of, passages_of
from ._stream import Stream

Option: TypeAlias = FilePath | float | bool | Sequence[str] | Mapping[str, float] | None


def _flags(options: dict[str, Option]) -> Iterator[bytes]:
    for name, value in options.items():
        if isinstance(value, str | os.PathLike):
            yield b"--%s=%s" % (name.encode(), os.fsencode(value))
        elif name == "hotwords" and isinstance(value, Mapping):
            yield from (f"--hotword={phrase} :{boost}".encode() for phrase, boost in value.items())
        elif name == "hotwords" and isinstance(value, Iterable):
            yield from (f"--hotword={phrase}".encode() for phrase in value)
        elif value is not None:
            yield f"--{name}={value}".encode()


def _one_recording(audio: Audio, rate: float | None) -> CAudio:
    if rate is not None and isinstance(audio, str | os.PathLike):
        raise TypeError("A file has its own rate. For a raw one, use the option raw_sample_rate.")
    if rate is not None and isinstance(audio, tuple) and len(audio) == 2:
        raise TypeError("The rate is given twice: in the pair, and after it.")
    return audio_for_c(audio, rate)


class Recognizer:
    """A loaded model. Threads may share one, and their work then shares batches.

    The options are the flags of asr-transcribe that bear on recognition, such as `method="beam"`
    and `num_threads=4`. `hotwords` is a file, a list of phrases, or a dict of their boosts.

    Audio is a path, samples with their `rate`, or the pair `(samples, rate)`. Samples are int16, or
    floats with a full scale of 1. The shorter axis of a two-dimensional array is its channels.
    """

    def __init__(self, model: FilePath, **options: Option) -> None:
        path = path_for_c(model)
        flags = [c_string(flag) for flag in _flags(options)]
        args = (path, (ctypes.c_char_p * len(flags))(*flags), len(flags))
        self._handle: Handle | None = interruptibly(
            lambda _: Handle(lib.JebenaRecognizerCreate, lib.JebenaRecognizerFree, *args)
        )

    def transcribe(self, audio: Audio, rate: float | None = None) -> Passage:
        """The words of one recording, of any length."""
        args = (self._open_handle(), _one_recording(audio, rate))
        return interruptibly(lambda cancel: passages_of(lib.JebenaTranscribe, *args, cancel))[0]

    @overload
    def transcribe_batch(
        self,
        recordings: Iterable[Audio],
        rate: float | None = None,
        *,
        return_errors: Literal[False] = False,
    ) -> list[Passage]: ...

    @overload
    def transcribe_batch(
        self, recordings: Iterable[Audio], rate: float | None = None, *, return_errors: bool
    ) -> Sequence[Passage | Exception]: ...

    def transcribe_batch(
        self, recordings: Iterable[Audio], rate: float | None = None, *, return_errors: bool = False
    ) -> Sequence[Passage | Exception]:
        """A result for each recording, in order. They share batches and threads.

        With `return_errors`, a recording that fails has its exception in place of a result.
        """
        if isinstance(recordings, str | os.PathLike):
            raise TypeError("Expected a list of recordings. For one, use transcribe.")
        handle = self._open_handle()
        results: dict[int, Passage | Exception] = {}
        inputs: dict[int, CAudio] = {}
        for i, audio in enumerate(recordings):
            try:
                inputs[i] = audio_for_c(audio, rate)
            except (OSError, TypeError, ValueError) as error:
                if not return_errors:
                    raise
                results[i] = error

        def work(cancel: Cancellation) -> Sequence[Passage | Error]:
            array = (CAudio * len(inputs))(*inputs.values())
            collect = outcomes_of if return_errors else passages_of
            return collect(lib.JebenaTranscribeBatch, handle, array, len(inputs), cancel)

        results.update(zip(inputs, interruptibly(work), strict=True))
        return [results[i] for i in range(len(results))]

    def align(
        self,
        audio: Audio,
        text: str,
        rate: float | None = None,
        *,
        lexicon: FilePath | None = None,
    ) -> Passage:
        """Times the words of `text` in audio of any length, as asr-align does.

        A model of phones needs a pronunciation dictionary as `lexicon`.
        """
        if not isinstance(text, str):
            raise TypeError(
                f"The text must be a str, as in align(samples, text, rate), but is of {type(text)}."
            )
        args = (
            self._open_handle(),
            _one_recording(audio, rate),
            c_string(text.encode()),
            None if lexicon is None else path_for_c(lexicon),
        )
        return interruptibly(lambda cancel: passages_of(lib.JebenaAlign, *args, cancel))[0]

    def stream(self, rate: float) -> Stream:
        """For audio that is still coming. The stream keeps the model loaded."""
        return Stream(self._open_handle(), rate_for_c(rate))

    def close(self) -> None:
        """Frees the model, as garbage collection would, once calls and streams are done with it."""
        self._handle = None

    def __enter__(self) -> "Recognizer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_handle(self) -> Handle:
        if (handle := self._handle) is None:
            raise ValueError("The recogniser is closed.")
        return handle
