"""Stopping a study by a signal, without losing what has finished."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

_ECHO_SECONDS = 1.0  # `timeout` and its like signal both a process and its group
_WATCH_SECONDS = 0.5


class Stop:
    def __init__(self) -> None:
        self.is_asked = False
        self._is_deferred = False
        self._raised_at = -math.inf

    def ask(self, number: int, frame: object) -> None:
        self.is_asked = True
        if not self._is_deferred and time.monotonic() - self._raised_at > _ECHO_SECONDS:
            self._raised_at = time.monotonic()
            raise KeyboardInterrupt

    def check(self) -> None:
        """Raise a stop that was deferred, or that a library swallowed."""
        if self.is_asked:
            raise KeyboardInterrupt

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """For work that a stop must not cut short."""
        was_deferred, self._is_deferred = self._is_deferred, True
        try:
            yield
        finally:
            self._is_deferred = was_deferred
        self.check()


@contextmanager
def stoppable() -> Iterator[Stop]:
    """Let SIGTERM and a hang-up raise KeyboardInterrupt, as Ctrl-C does."""
    stop, numbers = Stop(), []
    if threading.current_thread() is threading.main_thread():
        numbers = [signal.SIGINT, signal.SIGTERM]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            numbers.append(signal.SIGHUP)  # but not under nohup
    previous = {number: signal.signal(number, stop.ask) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers, so each watches for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def children_deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal's Ctrl-C reaches workers too, and one that is starting would print a traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # now, since starting it clears the mask
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
