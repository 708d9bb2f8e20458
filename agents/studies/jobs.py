"""Filling a study's folder with finished runs. Only this process touches the disk."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from agents.files import document, has_content, owning, read_document, read_text, write_attachments
from agents.runs import folder as stored
from agents.runs.run import TEST_EPISODES, USUAL_TEST, FinalTest
from agents.runs.spec import RunSpec
from agents.studies import older_runs
from agents.studies.stopping import Stop
from agents.studies.workers import Result, Workers, make_workers
from comm_envs.errors import UsageError

TIMING = "timing.json"
RUNS = "runs"

Progress = Callable[[int, int], None]
"""Called with the number of runs done and the number known so far."""


class Job(NamedTuple):
    name: str
    """Its folder, below the study's `runs`: its cell's, and then its own."""
    spec: RunSpec
    request: Mapping[str, Any]
    """What the study asked for, without the defaults."""


class Runner:
    """Fills `out/runs` with finished runs, skipping those that are there."""

    def __init__(self, out: Path, workers: Workers, stop: Stop, progress: Progress | None) -> None:
        self.out, self._workers, self._stop, self._progress = out, workers, stop, progress
        self.finished: set[str] = set()
        self.failures: dict[str, str] = {}
        self.timing = {"wall_seconds": 0.0, "cpu_seconds": 0.0}
        if (out / TIMING).exists():
            self.timing |= read_document(out / TIMING, "timing")
        self._save_timing()  # which also marks the folder as a study's
        self._done = self._known = 0
        self._told: set[str] = set()

    def _save_timing(self) -> None:
        stored.write_files(self.out, {TIMING: document("timing", self.timing)})

    def folder(self, name: str) -> Path:
        return self.out / RUNS / name

    def run(self, jobs: Sequence[Job]) -> None:
        self.complete(self.pending(jobs))

    def pending(self, jobs: Sequence[Job]) -> dict[str, RunSpec]:
        """The runs still to do, by name. Refuses a folder whose runs have other settings."""
        pending = {}
        for job in self._as_begun(jobs):
            if self._is_finished(job):
                self.finished.add(job.name)
            else:
                pending[job.name] = job.spec
        self._known += len(jobs)
        self._done += len(jobs) - len(pending)
        return pending

    def complete(self, pending: Mapping[str, RunSpec]) -> None:
        self._advance(0)
        if not pending:
            return
        clock = time.monotonic()
        try:
            for name, result in self._workers.results(pending):
                with self._stop.deferred():
                    self._keep(name, pending[name], result)
                    previous, clock = clock, time.monotonic()
                    self.timing["wall_seconds"] += clock - previous
                    self.timing["cpu_seconds"] += result.cpu_seconds
                    self._save_timing()
                self._advance(1)
        except BaseException:
            self._workers.close()  # now, since writing a large study's tables takes a while
            raise

    def _keep(self, name: str, spec: RunSpec, result: Result) -> None:
        if result.summary is None:
            self.failures[name] = str(result.error)
            return
        files, config = dict(result.files), self.folder(name) / stored.CONFIG
        if config.exists():
            files[stored.CONFIG] = read_text(
                config
            )  # its format tells which version began the cell
        files[stored.SUMMARY] = stored.summary_text(files[stored.CONFIG], result.summary)
        write_attachments(self.out, vars(spec))
        write_attachments(self.folder(name), vars(spec), twin=self.out)
        stored.write_files(self.folder(name), files)
        self.finished.add(name)

    def _advance(self, runs: int) -> None:
        self._done += runs
        if self._progress:
            self._progress(self._done, self._known)

    def _as_begun(self, jobs: Sequence[Job]) -> list[Job]:
        """The jobs, with the defaults of an older version in the cells that it began."""
        settled: list[Job] = []
        changes: dict[str, str] = {}
        for cell, group in groupby(jobs, lambda job: self.folder(job.name).parent):
            own = list(group)
            today, request = own[0].spec, own[0].request
            if older := older_runs.spec_to_continue(cell, today, request):
                changes = older_runs.differences(older, today) | changes
                own = [job._replace(spec=with_seed(older, job.spec.seed)) for job in own]
            settled += own
        if news := [change for name, change in changes.items() if name not in self._told]:
            self._told.update(changes)
            warnings.warn(
                f"the cells that an older comm-envs began in {self.out} keep its defaults, "
                f"while new cells take today's: {', '.join(news)}",
                stacklevel=2,
            )
        return settled

    def _is_finished(self, job: Job) -> bool:
        folder = self.folder(job.name)
        if (folder / stored.CONFIG).exists() and stored.read_spec(folder) != job.spec:
            raise UsageError(
                f"{folder} holds a run with other settings; delete it, or name another folder"
            )
        if not (folder / stored.SUMMARY).exists():
            return False
        episodes = stored.read_summary(folder).get("test_episodes", TEST_EPISODES)
        if episodes != self._workers.final_test.episodes:
            raise UsageError(
                f"{folder} was tested with test_episodes = {episodes}; keep that, or name another "
                "folder"
            )
        return True


def with_seed(spec: RunSpec, seed: int) -> RunSpec:
    return spec.model_copy(update={"seed": seed})


@contextmanager
def running(
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    stop: Stop,
    progress: Progress | None,
    final_test: FinalTest = USUAL_TEST,
) -> Iterator[Runner]:
    """A runner that owns `out`, and whose workers end with it."""
    workers = make_workers(jobs, scheduler, stop)
    workers.final_test = final_test
    if out.is_file() or (has_content(out) and not (out / TIMING).exists()):
        raise UsageError(f"{out} holds other files; name a new folder for the results")
    with owning(out), closing(workers):
        yield Runner(out, workers, stop, progress)
