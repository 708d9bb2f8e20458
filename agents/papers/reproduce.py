"""One call for each paper."""

import importlib
from pathlib import Path
from typing import NamedTuple

from agents.files import PathLike
from agents.papers import PAPERS
from agents.studies.jobs import Progress, running
from agents.studies.report import Report, checked_format
from agents.studies.report_folder import report_files
from agents.studies.stopping import stoppable
from comm_envs.errors import unknown


class Reproduction(NamedTuple):
    report: Path
    failures: dict[str, str]


def reproduce(
    paper: str,
    out: PathLike,
    quick: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    figure_format: str = "png",
) -> Reproduction:
    """Run a paper's experiments, and write a report with our results beside its own.

    Args:
        paper: `"signaling"` or `"navigation"`.
        out: The folder for the results. Runs that are already there are kept.
        quick: Whether to run a small version, which only shows the report's layout.
        jobs: The number of local worker processes. The default is one for each core.
        scheduler: The address of a Dask cluster to run on instead.
        progress: Is called with the number of runs done, and their total.
        figure_format: With `"pdf"` or `"svg"`, every figure is saved in that format too.

    Returns:
        The path of the `report`, and the `failures` by run.
    """
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    out, figure_format = Path(out), checked_format(figure_format)
    with stoppable() as stop, running(out, jobs, scheduler, stop, progress) as runner:
        report_files(out)  # a damaged list should be refused before the runs
        study = importlib.import_module(PAPERS[paper])
        cells = study.run(runner, quick)
        rows = [row for cell in cells for row in cell.rows(runner)]
        report = Report(study.TITLE, figure_format)
        report.data("runs", rows)
        if quick:
            report.text(
                "This is the quick version: its few, short runs show the layout, not the results."
            )
        report.text(
            f"{len(rows):,} runs, of which {len(runner.failures)} failed, with "
            f"{sum(row.get('generations_run', 0) for row in rows):,} generations in all. They took "
            f"{runner.timing['cpu_seconds'] / 60:.1f} minutes of processor time, and "
            f"{runner.timing['wall_seconds'] / 60:.1f} on the clock."
        )
        study.describe(report, runner, cells)
        with stop.deferred():
            return Reproduction(report.write(out), runner.failures)
