"""Running many runs on local cores or a Dask cluster. Only this process touches the disk."""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import joblib
from threadpoolctl import threadpool_limits

from agents.files import document, has_content, read_document
from agents.runs import folder as stored
from agents.runs.run import Run
from agents.runs.spec import RunSpec
from comm_envs.compiled.threads import single_threaded
from comm_envs.errors import UsageError, whole_number

TIMING = "timing.json"

Progress = Callable[[int, int], None]
"""Called with the number of runs done and the number known so far."""


class Job(NamedTuple):
    name: str
    """Its folder, below the study's `runs`."""
    spec: RunSpec


class Result(NamedTuple):
    files: dict[str, str]
    cpu_seconds: float = 0.0
    error: str | None = None


def perform(spec: RunSpec) -> Result:
    """A whole run in memory, as the files of its folder."""
    started = time.thread_time()
    try:
        with single_threaded(), threadpool_limits(1, "blas"):
            run = Run(spec)
            while not run.finished:
                run.step()
            files = {stored.CONFIG: stored.config_text(spec), **stored.progress_files(run)}
            files[stored.SUMMARY] = document("summary", run.summary())
    except Exception as error:  # one run's failure must not cost the others
        return Result({}, error=f"{type(error).__name__}: {error}")
    return Result(files, time.thread_time() - started)


def _named(job: Job) -> tuple[str, Result]:
    return job.name, perform(job.spec)


def require_study_folder(out: Path) -> None:
    if out.is_file() or (has_content(out) and not (out / TIMING).exists()):
        raise UsageError(f"{out} holds other files; name a new folder for the results")


class Runner:
    """Fills `out/runs` with finished runs, skipping those that are there."""

    def __init__(
        self,
        out: Path,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.out, self._scheduler, self._progress = out, scheduler, progress
        self._workers = -1 if jobs is None else whole_number("jobs", jobs, 1, 4096)
        self.failures: dict[str, str] = {}
        self.timing = {"wall_seconds": 0.0, "cpu_seconds": 0.0}
        if (out / TIMING).exists():
            self.timing |= read_document(out / TIMING, "timing")
        self._save_timing()  # which also marks the folder as a study's
        self._done = self._known = 0

    def _save_timing(self) -> None:
        stored.write_files(self.out, {TIMING: document("timing", self.timing)})

    def folder(self, name: str) -> Path:
        return self.out / "runs" / name

    def run(self, jobs: Sequence[Job]) -> None:
        pending = [job for job in jobs if not self._is_finished(job)]
        self._known += len(jobs)
        self._advance(len(jobs) - len(pending))
        if not pending:
            return
        clock = time.monotonic()
        results = self._on_cluster(pending) if self._scheduler else self._locally(pending)
        with closing(results):
            for name, result in results:
                if result.error:
                    self.failures[name] = result.error
                else:
                    stored.write_files(self.folder(name), result.files)
                previous, clock = clock, time.monotonic()
                self.timing["wall_seconds"] += clock - previous
                self.timing["cpu_seconds"] += result.cpu_seconds
                self._save_timing()
                self._advance(1)

    def _advance(self, runs: int) -> None:
        self._done += runs
        if self._progress:
            self._progress(self._done, self._known)

    def _is_finished(self, job: Job) -> bool:
        folder = self.folder(job.name)
        if (folder / stored.CONFIG).exists() and stored.read_spec(folder) != job.spec:
            raise UsageError(
                f"{folder} holds a run with other settings; delete it, or name another folder"
            )
        return (folder / stored.SUMMARY).exists()

    def _locally(self, jobs: Sequence[Job]) -> Generator[tuple[str, Result], None, None]:
        parallel = joblib.Parallel(self._workers, return_as="generator_unordered", batch_size=1)
        try:
            yield from parallel(joblib.delayed(_named)(job) for job in jobs)
        except BrokenExecutor:
            raise UsageError(
                "a worker process was killed; the same command goes on from the finished runs"
            ) from None

    def _on_cluster(self, jobs: Sequence[Job]) -> Generator[tuple[str, Result], None, None]:
        try:
            from distributed import Client, as_completed
        except ImportError:
            raise UsageError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
        try:
            client = Client(self._scheduler, timeout=15)
        except ValueError as error:
            raise UsageError(f"bad scheduler address {self._scheduler!r}: {error}") from None
        with client:
            names = {client.submit(perform, job.spec, pure=False): job.name for job in jobs}
            for future in as_completed(list(names)):
                try:
                    result = future.result()
                except Exception as error:  # such as a run that killed every worker it was given
                    result = Result({}, error=f"{type(error).__name__}: {error}")
                yield names.pop(future), result
                future.release()
