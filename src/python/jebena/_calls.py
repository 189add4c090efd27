"""Long calls into the library that neither hold up Ctrl-C nor run into the process's exit."""

import atexit
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from ._library import CancelledError, Handle, lib

T = TypeVar("T")

# A signal that the system gives to another thread does not wake a waiting one.
_POLL_SECONDS = 0.1


class Cancellation(Handle):
    """A JebenaCancelFlag that Python can read too."""

    def __init__(self) -> None:
        super().__init__(lib.JebenaCancelFlagCreate, lib.JebenaCancelFlagFree)
        self.is_set = False

    def set(self) -> None:
        self.is_set = True
        lib.JebenaCancelFlagSet(self)


class _Call(Generic[T]):
    def __init__(self) -> None:
        self.cancellation = Cancellation()
        self.outcome: Future[T] = Future()

    def run(self, work: Callable[[Cancellation], T]) -> None:
        _running.add(self)
        try:
            if _is_exiting and threading.current_thread() is not threading.main_thread():
                raise CancelledError
            self.outcome.set_result(work(self.cancellation))
        except CancelledError:
            self.outcome.set_exception(SystemExit())  # It ends a daemon thread quietly.
        except BaseException as error:
            # These frames would make a cycle with it, which would keep the model loaded.
            self.outcome.set_exception(error.with_traceback(None))
        finally:
            _running.discard(self)


_running: set[_Call[Any]] = set()
_is_exiting = False


def interruptibly(work: Callable[[Cancellation], T]) -> T:
    """Returns what `work` does, or raises what it or a signal's handler does.

    Python runs those handlers on the main thread, and only between its own instructions. So that
    thread leaves the work to another, which after an interruption winds down by itself.
    """
    call: _Call[T] = _Call()
    main = threading.main_thread()
    try:
        # In its exit handlers the main thread counts as dead, and can start no other.
        if threading.current_thread() is not main or not main.is_alive():
            call.run(work)
        else:
            threading.Thread(target=call.run, args=(work,), name="jebena", daemon=True).start()
            while not wait([call.outcome], _POLL_SECONDS).done:
                pass
        return call.outcome.result()
    finally:
        call.cancellation.set()
        del call  # It too would make a cycle with an exception.


@atexit.register
def _end_calls() -> None:
    """The libraries' static objects are about to be destroyed, so no call may go on."""
    global _is_exiting
    _is_exiting = True
    calls = _running.copy()
    for call in calls:
        call.cancellation.set()
    # A script that Ctrl-C has ended dies by the signal, which destroys nothing.
    if hasattr(sys, "ps1") or type(getattr(sys, "last_value", None)) is not KeyboardInterrupt:
        wait([call.outcome for call in calls])


os.register_at_fork(after_in_child=_running.clear)
