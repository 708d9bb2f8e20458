"""A grid of settings times seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agents.files import PathLike, blaming, read_toml, table_text
from agents.runs.folder import read_spec, write_files
from agents.runs.spec import RunSpec
from agents.studies.cells import Cell, jobs_of
from agents.studies.grid import cells_of
from agents.studies.jobs import RUNS, Progress, Runner, running
from agents.studies.respelling import adopt_stored_folders
from agents.studies.statistics import Bounds, summarize
from agents.studies.stopping import stoppable
from comm_envs.registry import make_batch

RESULTS, SUMMARY = "results.csv", "summary.csv"
_SHARE = (0.0, 1.0)


class SweepResult(NamedTuple):
    rows: list[dict[str, Any]]
    """One for each run."""
    summary: list[dict[str, Any]]
    """One for each cell and metric."""
    failures: dict[str, str]


def sweep(
    plan: PathLike | Mapping[str, Any],
    out: PathLike,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> SweepResult:
    """Run a TOML file's grid, or a dict's, into `out`. Runs that are already there are kept."""
    with stoppable() as stop:
        cells = _planned(plan)
        with running(Path(out), jobs, scheduler, stop, progress) as runner:
            adopt_stored_folders(cells, runner.out / RUNS)
            pending = runner.pending(jobs_of(cells))
            try:
                runner.complete(pending)
            finally:
                with stop.deferred():
                    result = _write_tables(cells, runner)
    return result


def _planned(plan: PathLike | Mapping[str, Any]) -> list[Cell]:
    if isinstance(plan, Mapping):
        return cells_of(plan)
    content = read_toml(Path(plan))
    with blaming(Path(plan)):
        return cells_of(content)


def _write_tables(cells: Sequence[Cell], runner: Runner) -> SweepResult:
    rows, summary = [], []
    for cell in cells:
        rows += (own := cell.rows(runner))
        if done := [row for row in own if not row["error"]]:
            # The stored spec, since a cell that an older version began may have another budget.
            spec = read_spec(runner.folder(done[0]["run"]))
            summary += [
                cell.labels
                | {"metric": metric, "runs": len(done)}
                | summarize([row[metric] for row in done], bounds)
                for metric, bounds in _metrics(spec).items()
            ]
    write_files(runner.out, {RESULTS: table_text(rows), SUMMARY: table_text(summary)})
    return SweepResult(rows, summary, runner.failures)


def _metrics(spec: RunSpec) -> dict[str, Bounds]:
    score = make_batch(spec.env, 1, **spec.options).score_range()
    return {
        "solved": _SHARE,
        "generations_run": (1, spec.generations),
        "test_score": score,
        "test_solved": _SHARE,
        "deafened_score": score,
    }
