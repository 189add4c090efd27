"""Recognition of audio as it comes."""

import threading
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from numpy.typing import ArrayLike

from ._audio import Samples, samples_for_c
from ._calls import Cancellation, interruptibly
from ._library import CancelledError, Handle, lib
from ._results import Passage, passages_of

T = TypeVar("T")

# The library is given this much at a time, so that a call can stop in between.
_BLOCK_SECONDS = 10


class Stream:
    """Made by `Recognizer.stream`. Calls from several threads take turns.

    An interrupted call loses nothing: the next one takes up its audio and returns its passages.
    """

    def __init__(self, recognizer: Handle, rate: int) -> None:
        self._handle: Handle | None = interruptibly(
            lambda _: Handle(lib.JebenaStreamCreate, lib.JebenaStreamFree, recognizer, rate)
        )
        self._block_size = _BLOCK_SECONDS * rate
        self._lock = threading.Lock()
        self._unheard: deque[Samples] = deque()
        self._untold: deque[Passage] = deque()
        self._is_finishing = self._has_finished = False

    def accept(self, samples: ArrayLike) -> list[Passage]:
        """Takes any number of mono samples, and returns the passages that have ended."""
        self._open_handle()
        if self._is_finishing:
            raise ValueError("The stream has finished. Open another.")
        array = samples_for_c(samples)
        if array.shape[1] != 1:
            raise ValueError(
                f"A stream takes one channel, but the samples have {array.shape[1]}. Choose one, "
                "or open a stream for each."
            )
        size = self._block_size
        self._unheard.extend([array[i : i + size] for i in range(0, len(array), size)])
        self._catch_up_and(lambda _: None)
        return self._take_passages()

    def partial(self) -> Passage:
        """The words since the last passage, which may still change."""
        return self._catch_up_and(lambda handle: passages_of(lib.JebenaStreamPartial, handle)[0])

    def finish(self) -> list[Passage]:
        """Ends the audio, and returns the remaining passages."""

        def finish_once(handle: Handle) -> None:
            if not self._has_finished:
                self._untold.extend(passages_of(lib.JebenaStreamFinish, handle))
                self._has_finished = True

        self._is_finishing = True
        self._catch_up_and(finish_once)
        return self._take_passages()

    def close(self) -> None:
        """Frees the stream, as garbage collection would. Call `finish` first for its words."""
        self._handle = None

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_handle(self) -> Handle:
        if (handle := self._handle) is None:
            raise ValueError("The stream is closed.")
        return handle

    def _catch_up_and(self, then: Callable[[Handle], T]) -> T:
        handle = self._open_handle()

        def work(cancellation: Cancellation) -> T:
            with self._lock:
                while self._unheard:
                    if cancellation.is_set:
                        raise CancelledError
                    block = self._unheard.popleft()
                    self._untold.extend(
                        passages_of(lib.JebenaStreamAccept, handle, block.ctypes.data, len(block))
                    )
                return then(handle)

        return interruptibly(work)

    def _take_passages(self) -> list[Passage]:
        with self._lock:
            return [self._untold.popleft() for _ in range(len(self._untold))]
