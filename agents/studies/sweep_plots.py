"""A sweep's metrics against the axes of its grid, and its learning curves."""

import textwrap
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from agents.runs.folder import read_history
from agents.studies.statistics import mean_curve
from agents.studies.sweep_tables import CellResult
from comm_envs.analysis.plots import axes_for, colors_for, side_legend
from comm_envs.errors import UsageError, unknown

_MOST_TICKS, _LONGEST_VALUE, _LONGEST_LINE = 8, 24, 45
_LOGARITHMIC_FROM = 50  # the ratio of an axis's largest value to its smallest


def _plain(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if len(text) > _LONGEST_VALUE:  # the checksum keeps values apart that end alike
        text = f"…{text[-_LONGEST_VALUE:]} #{zlib.crc32(text.encode()) % 16**4:04x}"
    return text.replace("$", r"\$")  # or matplotlib would read mathematics


def _written(columns: Mapping[str, Any]) -> str:
    pairs = (f"{name.removeprefix('settings.')} = {_plain(v)}" for name, v in columns.items())
    return textwrap.fill(", ".join(pairs), _LONGEST_LINE)


def series_of(cells: Sequence[CellResult], axis: str | None) -> list[list[CellResult]]:
    """The cells, grouped by their values on all other axes."""
    series: dict[str, list[CellResult]] = {}
    for cell in cells:
        series.setdefault(repr(_beside(cell, axis)), []).append(cell)
    return list(series.values())


def _beside(cell: CellResult, axis: str | None) -> dict[str, Any]:
    return {k: v for name, own in cell.axes.items() if name != axis for k, v in own.items()}


def _axis_named(cells: Sequence[CellResult], name: str | None) -> str | None:
    known = {key: axis for cell in cells for axis, own in cell.axes.items() for key in (axis, *own)}
    if name is not None and name not in known:
        raise unknown("axis", name, known)
    return known[name] if name else next(iter(cells[0].axes), None)


def _lay_out(ax: Axes, values: list[dict[str, Any]]) -> tuple[list[float], bool]:
    """Label the axis, and give each value's place, and whether these lie on a scale."""
    names = list(dict.fromkeys(name for each in values for name in each))
    title = ", ".join(name.removeprefix("settings.") for name in names)
    ax.set_xlabel(title)
    numbers = [v for each in values for v in each.values() if type(v) in (int, float)]
    if len(names) == 1 and len(numbers) == len(values) > 2:
        if min(numbers) > 0 and max(numbers) >= _LOGARITHMIC_FROM * min(numbers):
            ax.set_xscale("log")
        if len(numbers) <= _MOST_TICKS:
            ax.set_xticks(numbers, [f"{number:g}" for number in numbers])
            ax.minorticks_off()
        return numbers, True
    labels = [", ".join(_plain(each.get(name, "-")) for name in names) for each in values]
    if len(title) > _LONGEST_LINE:  # too much to write under a panel
        ax.set_xlabel("combination, in the grid's order")
        labels = [str(number) for number in range(1, len(values) + 1)]
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 30 else {}
    ax.set_xticks(range(len(values)), labels, **slant)
    ax.set_xlim(-0.5, len(values) - 0.5)
    return list(range(len(values))), False


def _nudged(ax: Axes, places: list[float], span: list[float], share: float) -> list[float]:
    """Moved aside by a share of a span, so that no series hides another."""
    if ax.get_xscale() == "log":
        return [place * (max(span) / min(span)) ** share for place in places]
    return [place + (max(span) - min(span)) * share for place in places]


def plot_metric(
    cells: Sequence[CellResult], metric: str, axis: str | None, difference: bool, ax: Axes | None
) -> Axes:
    if metric not in (metrics := dict.fromkeys(name for cell in cells for name in cell.estimates)):
        raise unknown("metric", metric, metrics)
    center = "difference" if difference else "mean"
    if not any(center in cell.estimates.get(metric, ()) for cell in cells):
        raise UsageError("a difference needs a control in the sweep's plan, and a cell beside it")
    axis, label = _axis_named(cells, axis), metric.replace("_", " ")
    ax = axes_for(ax, ylabel=textwrap.fill(label + ", less the control's" * difference, 26))
    values = {repr(own): own for cell in cells for own in [cell.axes.get(axis or "", {})]}
    spots, is_scale = _lay_out(ax, list(values.values()))
    places, series = dict(zip(values, spots, strict=True)), series_of(cells, axis)
    for number, (group, color) in enumerate(zip(series, colors_for(len(series)), strict=True)):
        shift = (number - (len(series) - 1) / 2) * (0.012 if is_scale else 0.5 / len(series))
        own = [places[repr(cell.axes.get(axis or "", {}))] for cell in group]
        placed = list(
            zip(_nudged(ax, own, spots if is_scale else [0, 1], shift), group, strict=True)
        )
        placed = [(x, cell) for x, cell in placed if center in cell.estimates.get(metric, ())]
        if placed:
            style = {"color": color, "label": _written(_beside(group[0], axis))}
            placed.sort(key=lambda pair: pair[0])
            _draw_series(ax, placed, metric, center, style | {"ls": "-" if is_scale else "none"})
    if difference:
        ax.axhline(0, color="0.45", lw=1)
    if len(series) > 1 or ax.get_legend_handles_labels()[0]:
        labelled = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
        side_legend(ax, handles=labelled.values())
    return ax


def _draw_series(
    ax: Axes,
    placed: list[tuple[float, CellResult]],
    metric: str,
    center: str,
    style: dict[str, Any],
) -> None:
    xs, keys = [x for x, _ in placed], (center, f"{center}_low", f"{center}_high")
    rows = [[cell.estimates[metric][key] for key in keys] for _, cell in placed]
    mean, low, high = np.array(rows, float).T
    ax.errorbar(
        xs, mean, np.array([mean - low, high - mean]), marker="o", capsize=3, lw=1.3, **style
    )
    if center != "mean":
        return
    runs = [(x, row.get(metric)) for x, cell in placed for row in cell.rows]
    ax.plot(*np.array(runs, float).T, ".", color=style["color"], alpha=0.4, ms=8)
    if metric.endswith("_score"):
        key = "held_out_chance" if metric == "held_out_score" else "chance"
        levels = [next((row[key] for row in cell.rows if key in row), None) for _, cell in placed]
        if any(level is not None for level in levels):
            line = ":" if style["ls"] == "-" else "none"
            chance = np.array(levels, float)
            ax.plot(xs, chance, color="0.45", ls=line, marker="_", ms=14, label="chance")


def plot_curves(cells: Sequence[CellResult], column: str, ax: Axes | None) -> Axes:
    histories = [(cell, list(map(read_history, cell.folders))) for cell in cells if cell.folders]
    if column not in (known := dict.fromkeys(name for _, own in histories for name in own[0])):
        raise unknown("column of the history", column, known)
    ax = axes_for(ax, xlabel="generation", ylabel=column.replace("_", " "))
    lowest, highest = np.inf, -np.inf
    for (cell, runs), color in zip(histories, colors_for(len(histories)), strict=True):
        if column in runs[0]:
            curves = [run[column] for run in runs]
            steps, mean, margin = mean_curve(curves)
            marker = "o" if len(steps) <= 30 else None
            ax.plot(steps, mean, color=color, marker=marker, ms=3, label=_written(cell.columns))
            ax.fill_between(steps, mean - margin, mean + margin, color=color, alpha=0.15, lw=0)
            every = np.concatenate(curves)
            lowest, highest = (
                np.fmin.reduce(every, initial=lowest),
                np.fmax.reduce(every, initial=highest),
            )
    if lowest < highest:  # the intervals of few seeds would dwarf the curves
        ax.set_ylim(lowest - 0.08 * (highest - lowest), highest + 0.08 * (highest - lowest))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if len(histories) > 1:
        side_legend(ax)
    return ax
