"""Where runs are computed: in this process, in local workers or on a Dask cluster."""

import functools
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any, NamedTuple

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from agents.runs import folder as stored
from agents.runs.run import USUAL_TEST, FinalTest, Run
from agents.runs.spec import RunSpec
from agents.studies.shipping import adopt_game, packed_game
from agents.studies.stopping import Stop, children_deaf_to_ctrl_c, end_with
from comm_envs.compiled.threads import single_threaded
from comm_envs.errors import UsageError, whole_number

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_POLL_SECONDS = 0.5


class Result(NamedTuple):
    files: dict[str, str]
    cpu_seconds: float = 0.0
    error: str | None = None
    summary: dict[str, Any] | None = None


def _failure(error: Exception) -> Result:
    return Result({}, error=f"{type(error).__name__}: {error}")


def perform(
    spec: RunSpec, test: FinalTest, is_cancelled: Callable[[], bool] = lambda: False
) -> Result:
    """A whole run in memory, as the files of its folder."""
    started = time.thread_time()
    try:
        with single_threaded(), threadpool_limits(1, "blas"):
            run = Run(spec)
            while not run.finished:
                if is_cancelled():
                    return Result({}, error="cancelled")
                run.step()
            files = {stored.CONFIG: stored.config_text(spec), **stored.progress_files(run)}
            summary = run.summary(test)
    except Exception as error:  # one run's failure must not cost the others
        return _failure(error)
    return Result(files, time.thread_time() - started, summary=summary)


def _perform_elsewhere(
    spec: RunSpec, test: FinalTest, game: bytes, is_cancelled: Callable[[], bool] = lambda: False
) -> Result:
    try:
        adopt_game(spec.env, game)
    except Exception as error:
        return _failure(error)
    return perform(spec, test, is_cancelled)


class Workers:
    def __init__(self) -> None:
        self.final_test = USUAL_TEST
        self._pack = functools.cache(packed_game)

    def _packed(self, spec: RunSpec) -> bytes:
        return self._pack(spec.env, spec.settings.get("model"))

    def results(self, specs: Mapping[str, RunSpec]) -> Iterator[tuple[str, Result]]:
        """Each run's name and result, as they finish."""
        raise NotImplementedError

    def close(self) -> None:
        """End whatever is still being computed."""


def make_workers(jobs: int | None, scheduler: str | None, stop: Stop) -> Workers:
    count = cpu_count() if jobs is None else whole_number("jobs", jobs, 1, 4096)
    if scheduler:
        return _Cluster(scheduler)
    return _ThisProcess(stop) if count == 1 else _LocalProcesses(count, stop)


class _ThisProcess(Workers):
    def __init__(self, stop: Stop) -> None:
        super().__init__()
        self._stop = stop

    def results(self, specs: Mapping[str, RunSpec]) -> Iterator[tuple[str, Result]]:
        for name, spec in specs.items():
            result = perform(spec, self.final_test, lambda: self._stop.is_asked)
            self._stop.check()
            yield name, result


class _LocalProcesses(Workers):
    def __init__(self, count: int, stop: Stop) -> None:
        super().__init__()
        self._count, self._stop = count, stop
        self._pool: Any = None

    def _submit(self, spec: RunSpec) -> Future[Result]:
        with self._stop.deferred():  # or a worker could start without the pool knowing of it
            if self._pool is None:
                self._pool = ProcessPoolExecutor(
                    self._count, initializer=end_with, initargs=(os.getpid(),), env=_ONE_THREAD
                )
            with children_deaf_to_ctrl_c():
                return self._pool.submit(
                    _perform_elsewhere, spec, self.final_test, self._packed(spec)
                )

    def results(self, specs: Mapping[str, RunSpec]) -> Iterator[tuple[str, Result]]:
        waiting = iter(specs.items())
        names: dict[Future[Result], str] = {}
        try:
            while True:
                for name, spec in islice(waiting, 2 * self._count - len(names)):
                    names[self._submit(spec)] = name
                if not names:
                    return
                done, _ = wait(names, _POLL_SECONDS, FIRST_COMPLETED)
                # Finished runs go first, so that a killed worker costs none of them.
                for future in sorted(done, key=lambda each: each.exception() is not None):
                    yield names.pop(future), future.result()
                self._stop.check()
        except BrokenExecutor:
            self._stop.check()  # a signal to the whole group kills the workers too
            raise UsageError(
                "a worker process was killed; the same command goes on from the finished runs"
            ) from None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)


def _perform_on_cluster(spec: RunSpec, test: FinalTest, game: bytes) -> Result:
    """Dask only marks a running task as cancelled, so the run has to look for that mark."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return _perform_elsewhere(spec, test, game, lambda: task.state == "cancelled")


class _Cluster(Workers):
    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address
        self._client: Any = None

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
        try:
            return Client(self._address, timeout=15)
        except ValueError as error:
            raise UsageError(f"bad scheduler address {self._address!r}: {error}") from None

    def results(self, specs: Mapping[str, RunSpec]) -> Iterator[tuple[str, Result]]:
        self._client = self._client or self._connect()
        from distributed import as_completed

        names = {
            self._client.submit(
                _perform_on_cluster, spec, self.final_test, self._packed(spec), pure=False
            ): name
            for name, spec in specs.items()
        }
        for future in as_completed(list(names)):
            try:
                result = future.result()
            except Exception as error:  # such as a run that killed every worker it was given
                result = _failure(error)
            yield names.pop(future), result
            future.release()

    def close(self) -> None:
        if self._client is not None:
            self._client.close()  # upon which the scheduler cancels this client's futures
