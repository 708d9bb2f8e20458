"""Splitting work over threads. Unlike numba's own pools, this one survives a fork."""

import functools
import os
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any

from comm_envs.errors import whole_number

MAX_THREADS = 1024


class _Inside(threading.local):
    split = False


_inside = _Inside()
_threads: int | None = None


class _Pool:
    """Daemon threads. A ThreadPoolExecutor refuses work once the main thread has ended."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[None]]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, job: Callable[[], Any]) -> Future[None]:
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="comm-envs", daemon=True).start()
        done: Future[None] = Future()
        self._jobs.put((job, done))
        return done

    def _serve(self) -> None:
        while True:
            self._run(*self._jobs.get())  # in a call, so that no job's arrays outlive it

    def _run(self, job: Callable[[], Any], done: Future[None]) -> None:
        try:
            job()
        except BaseException as error:
            self._idle.release()
            done.set_exception(error)
        else:
            self._idle.release()
            done.set_result(None)


_pool: _Pool


def _new_pool() -> None:
    global _pool
    _pool = _Pool()


_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)


def _thread_count() -> int:
    import numba

    return _threads or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def set_threads(count: int) -> int:
    """Set how many threads large batches use, and return the previous number.

    Args:
        count: The number of threads. Results do not depend on it.
    """
    global _threads
    previous, _threads = _thread_count(), whole_number("the thread count", count, 1, MAX_THREADS)
    return previous


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep the calling thread's work on that thread."""
    before, _inside.split = _inside.split, True
    try:
        yield
    finally:
        _inside.split = before


def _run_share(work: Callable[..., Any], start: int, stop: int, args: tuple[Any, ...]) -> None:
    with single_threaded():
        work(start, stop, *args)


def split(work: Callable[..., Any], count: int, least: int, *args: Any) -> None:
    """Call `work(start, stop, *args)` on shares of range(count), none smaller than `least`."""
    if count < 2 * least or _inside.split or (shares := min(_thread_count(), count // least)) == 1:
        work(0, count, *args)
        return
    bounds = [count * share // shares for share in range(shares + 1)]
    others = [
        _pool.submit(functools.partial(_run_share, work, bounds[share], bounds[share + 1], args))
        for share in range(1, shares)
    ]
    try:
        _run_share(work, 0, bounds[1], args)
    finally:
        wait(others)
    for other in others:
        other.result()
