"""A sweep's results, cell by cell."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agents.runs.folder import read_spec
from agents.studies.cells import Cell, columns_of
from agents.studies.jobs import Runner
from agents.studies.statistics import Bounds, difference, summarize
from comm_envs.core.tables import Rows
from comm_envs.registry import make_batch

_SHARE, _CORRELATION, _POSITIVE = (0.0, 1.0), (-1.0, 1.0), (0.0, math.inf)
_NO_METRICS = ("seed", "restarts", "chance", "held_out_chance", "backend", "run", "error")
_BOUNDS = {
    "solved": _SHARE,
    "test_solved": _SHARE,
    "positive_listening": _POSITIVE,
    "mutual_information": _POSITIVE,
    "minimum_distance": _POSITIVE,
    "message_entropy": _POSITIVE,
    "state_entropy": _POSITIVE,
    "dimension": _POSITIVE,
    "mean_length": _POSITIVE,
    "signals_that_matter": _POSITIVE,
    "topographic_similarity": _CORRELATION,
    "length_frequency_correlation": _CORRELATION,
    "positional_disentanglement": _SHARE,
    "bag_of_symbols_disentanglement": _SHARE,
}


class CellResult(NamedTuple):
    axes: dict[str, dict[str, Any]]
    """For each entry of the grid, this cell's value in each of its columns."""
    rows: Rows
    folders: list[Path]
    """Of the finished runs."""
    estimates: dict[str, dict[str, Any]]
    """By metric, what the summary says of it."""

    @property
    def columns(self) -> dict[str, Any]:
        return {name: value for own in self.axes.values() for name, value in own.items()}


def results_of(
    cells: Sequence[Cell], controls: Mapping[Cell, Cell], runner: Runner
) -> list[CellResult]:
    results = {cell: _result(cell, runner) for cell in cells}
    for cell, control in controls.items():
        for metric, estimate in results[cell].estimates.items():
            if cell is not control and metric in results[control].estimates:
                estimate |= difference(estimate, results[control].estimates[metric])
    return list(results.values())


def _result(cell: Cell, runner: Runner) -> CellResult:
    rows, folders, estimates = cell.rows(runner), cell.folders(runner), {}
    for metric, bounds in _metrics(cell, rows, folders[0]).items() if folders else ():
        values = [row[metric] for row in rows if row.get(metric) is not None]
        if values and all(isinstance(each, int | float) and math.isfinite(each) for each in values):
            estimates[metric] = {"runs": len(values), **summarize(values, bounds)}
    axes = {axis: columns_of(axis, label) for axis, label in cell.labels.items()}
    return CellResult(axes, rows, folders, estimates)


def _metrics(cell: Cell, rows: Rows, run: Path) -> dict[str, Bounds]:
    spec = read_spec(run)  # a cell that an older version began may have another budget
    score = make_batch(spec.env, 1, **spec.options).score_range()
    metrics = {"solved": _SHARE, "generations_run": (1.0, spec.generations)}
    for row in rows:
        for name in list(row)[len(cell.columns) :]:
            unless_known = score if name.endswith("_score") else (-math.inf, math.inf)
            if name not in _NO_METRICS:
                metrics.setdefault(name, _BOUNDS.get(name, unless_known))
    return metrics
