"""The report of a sweep."""

import functools
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from agents.runs.pictures import picture
from agents.studies.report import Report, shown
from agents.studies.sweep_plots import plot_curves, plot_metric, series_of
from agents.studies.sweep_result import SweepResult
from agents.studies.sweep_tables import CellResult

_MOST_COLORS, _MOST_FIGURES, _MOST_CELLS_LISTED = 10, 4, 200
_PANELS_ACROSS = 3
_FIRST = ("test_score", "held_out_score", "deafened_score", "shuffled_score", "test_solved")


def describe(report: Report, result: SweepResult) -> None:
    cells = [cell for cell in result.cells if cell.estimates]
    backends = sorted({row["backend"] for row in result.rows if not row["error"]})
    report.text(
        f"The sweep has {len(result.rows):,} runs in {len(result.cells):,} cells, and "
        f"{len(result.failures):,} of them failed. Every run is in results.csv, and every mean in "
        "summary.csv."
    )
    if not cells:
        return
    report.text(
        f"Scores are on test episodes ({' or '.join(backends)}). Learning curves and measures of "
        "the language are on the back end that the runs learned on. Intervals are 95% intervals "
        "over the seeds. A measure leaves out the runs that have no code to describe."
    )
    if errors := [row["measures_error"] for row in result.rows if "measures_error" in row]:
        report.text(f"The language of {len(errors):,} runs could not be measured: {errors[0]}")
    found = dict.fromkeys(metric for cell in cells for metric in cell.estimates)
    values = {name: {shown(row.get(name)) for cell in cells for row in cell.rows} for name in found}
    constants = {
        name: own.pop() for name, own in values.items() if len(own) == 1 and "_score" not in name
    }
    found = {name: None for name in found if name not in constants}
    metrics = [*(name for name in _FIRST if name in found), *(n for n in found if n not in _FIRST)]
    _add_metrics(report, cells, metrics, is_difference=False)
    if constants:
        same = ", ".join(f"{name.replace('_', ' ')} = {v}" for name, v in constants.items())
        report.text(f"These were the same in every run: {same}.")
    if any("difference" in each for cell in cells for each in cell.estimates.values()):
        _add_metrics(report, cells, metrics, is_difference=True)
    report.heading("Learning curves")
    for number, part in enumerate(_parts(report, cells), 1):
        draw = functools.partial(plot_curves, part, "champion_fitness")
        caption = (
            "The champion's fitness in selection. A run that ended early keeps its last value."
        )
        report.figure(f"curves-{number}", picture(draw, (10, 4)), caption)


def _parts(report: Report, items: Sequence[Any]) -> list[Sequence[Any]]:
    """As many as colors can tell apart in each figure."""
    if len(items) > (most := _MOST_COLORS * _MOST_FIGURES):
        report.text(f"Only the first {most} of {len(items):,} series are drawn.")
    return [items[at : at + _MOST_COLORS] for at in range(0, min(len(items), most), _MOST_COLORS)]


def _add_metrics(
    report: Report, cells: list[CellResult], metrics: list[str], is_difference: bool
) -> None:
    name, center = ("differences", "difference") if is_difference else ("means", "mean")
    report.heading("Differences from the control" if is_difference else "Means")
    caption = (
        "Each mean less that of its control. An interval that excludes 0 shows a difference, but "
        "about one in twenty does so by luck."
        if is_difference
        else "Each cell's mean with its interval, and a small dot for each run."
    )
    for place, axis in enumerate(cells[0].axes or [None], 1):
        for number, part in enumerate(_parts(report, series_of(cells, axis)), 1):
            own = [cell for series in part for cell in series]
            drawn = [m for m in metrics if any(center in c.estimates.get(m, ()) for c in own)]
            if drawn:
                figure = _panels(own, drawn, axis, is_difference)
                report.figure(f"{name}-{place}-{number}", figure, caption)
    rows = [
        cell.columns
        | {metric: _interval(cell.estimates.get(metric, {}), center) for metric in metrics}
        for cell in cells[:_MOST_CELLS_LISTED]
        if any(center in each for each in cell.estimates.values())
    ]
    more = f" These are among the first {_MOST_CELLS_LISTED} cells." * (
        len(cells) > _MOST_CELLS_LISTED
    )
    report.table(name, rows, f"The same figures, with their intervals.{more}")


def _interval(estimate: dict[str, Any], center: str) -> str | None:
    if center not in estimate:
        return None
    mean, low, high = (estimate[center + end] for end in ("", "_low", "_high"))
    return shown(mean) if low is None else f"{shown(mean)} [{shown(low)}, {shown(high)}]"


def _panels(
    cells: list[CellResult], metrics: list[str], axis: str | None, is_difference: bool
) -> Figure:
    def draw(axes: Any) -> None:
        entries: dict[str, Any] = {}
        for ax, metric in zip(axes, metrics, strict=False):
            plot_metric(cells, metric, axis, is_difference, ax)
            if legend := ax.get_legend():
                entries |= dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
                legend.remove()
        scores = [ax for ax, name in zip(axes, metrics, strict=False) if name.endswith("_score")]
        ends = [end for ax in scores for end in ax.get_ylim()]
        for ax in scores:
            ax.set_ylim(min(ends), max(ends))
        for ax in axes[len(metrics) :]:
            ax.remove()
        if entries:
            across = max(1, 110 // (8 + max(len(label.partition("\n")[0]) for label in entries)))
            axes[0].figure.legend(
                handles=entries.values(), loc="outside upper center", ncols=across, frameon=False
            )

    rows = -(-len(metrics) // _PANELS_ACROSS)
    return picture(draw, (10, 0.6 + 2.4 * rows), (rows, _PANELS_ACROSS))
