"""A grid of settings times seeds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agents.files import PathLike, blaming, read_toml, table_text
from agents.runs.folder import write_files
from agents.runs.run import TEST_EPISODES, FinalTest
from agents.studies.cells import Cell, jobs_of
from agents.studies.controls import controls_of
from agents.studies.grid import cells_of
from agents.studies.jobs import RUNS, Progress, running
from agents.studies.report import Report
from agents.studies.respelling import adopt_stored_folders
from agents.studies.stopping import stoppable
from agents.studies.sweep_result import SweepResult
from agents.studies.sweep_tables import results_of
from comm_envs.core.options import fold_keys
from comm_envs.errors import whole_number
from comm_envs.evaluation.episodes import MAX_EPISODES

RESULTS, SUMMARY = "results.csv", "summary.csv"


class _Plan(NamedTuple):
    cells: list[Cell]
    controls: dict[Cell, Cell]
    final_test: FinalTest


def sweep(
    plan: PathLike | Mapping[str, Any],
    out: PathLike,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    figure_format: str = "png",
) -> SweepResult:
    """Run a grid of settings times seeds, and write its tables and its report.

    Args:
        plan: The path of a sweep file, or a dict with the same keys.
        out: The folder for the results. Runs that are already there are kept, so a second call
            opens a finished sweep, and writes its report again.
        jobs: The number of local worker processes. The default is one for each core.
        scheduler: The address of a Dask cluster to run on instead.
        progress: Is called with the number of runs done, and their total.
        figure_format: With `"pdf"` or `"svg"`, every figure is saved in that format too.
    """
    report = Report(f"Sweep: {Path(out).absolute().name}", figure_format)
    with stoppable() as stop:
        cells, controls, final_test = _planned(plan)
        with running(Path(out), jobs, scheduler, stop, progress, final_test) as runner:
            adopt_stored_folders(cells, runner.out / RUNS)
            pending = runner.pending(jobs_of(cells))
            try:
                runner.complete(pending)
            finally:
                with stop.deferred():
                    result = SweepResult._of(results_of(cells, controls, runner), runner.failures)
                    tables = {RESULTS: table_text(result.rows), SUMMARY: table_text(result.summary)}
                    write_files(runner.out, tables)
            from agents.studies.sweep_report import describe

            describe(report, result)
            with stop.deferred():
                report.write(runner.out)
    return result


def _planned(plan: PathLike | Mapping[str, Any]) -> _Plan:
    if not isinstance(plan, Mapping):
        content = read_toml(Path(plan))
        with blaming(Path(plan)):
            return _planned(content)
    request = fold_keys(plan)
    episodes = whole_number(
        "test_episodes", request.pop("test_episodes", TEST_EPISODES), 2, MAX_EPISODES
    )
    control = request.pop("control", None)
    cells = cells_of(request)
    controls = {} if control is None else controls_of(cells, control)
    return _Plan(cells, controls, FinalTest(episodes, is_thorough=True))
