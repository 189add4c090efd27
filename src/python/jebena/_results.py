"""What recognition gives."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._library import CPassage, CResult, Error, Handle, decode, lib


@dataclass(frozen=True)
class Word:
    """A word, or one character of a script without spaces. Times are seconds into the audio."""

    text: str
    start: float
    end: float
    confidence: float  # From 0 to 1.


@dataclass(frozen=True)
class Passage:
    """A stretch of audio and its words, of which there may be none."""

    text: str
    start: float
    end: float
    words: tuple[Word, ...]
    # Under a grammar: the tags of its sentences, and whether it has speech but no sentence.
    tags: tuple[str, ...] = ()
    rejected: bool = False

    def __str__(self) -> str:
        return self.text


def _from_c(passage: CPassage) -> Passage | Error:
    if passage.error is not None:
        return Error(decode(passage.error))
    words = tuple(
        Word(decode(word.text), word.start, word.end, word.confidence)
        for word in passage.words[: passage.num_words]
    )
    tags = tuple(decode(tag) for tag in passage.tags[: passage.num_tags])
    text = decode(passage.text)
    return Passage(text, passage.start, passage.end, words, tags, bool(passage.is_rejected))


def outcomes_of(function: Callable[..., int], *args: Any) -> list[Passage | Error]:
    """Calls a function that gives a JebenaResult, and copies that."""
    handle = Handle(function, lib.JebenaResultFree, *args)
    result = ctypes.cast(handle._as_parameter_, ctypes.POINTER(CResult)).contents
    return [_from_c(passage) for passage in result.passages[: result.num_passages]]


def passages_of(function: Callable[..., int], *args: Any) -> list[Passage]:
    """The same, but the first error is raised."""
    passages = []
    for outcome in outcomes_of(function, *args):
        if isinstance(outcome, Error):
            raise outcome
        passages.append(outcome)
    return passages
