"""Plots of reports or of plain arrays. Each returns the axes that it drew on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from comm_envs.analysis.checks import as_rows
from comm_envs.analysis.constellations import constellation
from comm_envs.core.tables import Tabular
from comm_envs.errors import UsageError, unknown
from comm_envs.evaluation.report import Evaluation

_MOST_LABELS = 12


def axes_for(ax: Axes | None, **labels: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").gca()
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(**labels)
    return ax


def part_of(given: Any, *keys: str) -> Any:
    """What lies under these keys of a report, or of a run's summary. Anything else is that part."""
    if isinstance(given, Mapping) and "generations" in given and "test" in given:
        given = given["test"]
    if not (isinstance(given, Mapping) and "score_name" in given):
        return given
    for key in keys:
        if key not in given:
            raise _missing(key)
        given = given[key]
    return given


def held_by(given: Any, name: str) -> Any:
    """An attribute of a report. Anything else stands for itself."""
    if not isinstance(given, Evaluation):
        return given
    if getattr(given, name) is None:
        raise _missing(name)
    return getattr(given, name)


def _missing(name: str) -> UsageError:
    return UsageError(f"this report has no {name}; analysis.measure adds it where the game has any")


def draw_chance(ax: Axes, level: float | None, name: str = "chance", upright: bool = False) -> None:
    if level is not None:
        (ax.axvline if upright else ax.axhline)(level, color="0.45", ls=":", lw=1.3, label=name)


def colors_for(count: int) -> Any:
    if count <= 10:
        return colormaps["tab10"](np.arange(count))
    return colormaps["viridis"](np.linspace(0, 1, count))


def side_legend(ax: Axes, title: str | None = None, **more: Any) -> None:
    ax.legend(
        title=title,
        **more,
        frameon=False,
        fontsize="small",
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )


def plot_signals(signals: Any, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Draw each concept's waveform. Channels differ in their line style.

    Args:
        signals: A report of `measure`, or `[concepts, samples]`, or `[concepts, samples,
            channels]`.
        ax: The axes to draw on. The default is a new figure.
        legend: Whether to name the concepts.
    """
    ax = axes_for(ax, xlabel="sample", ylabel="amplitude")
    array = np.atleast_3d(held_by(signals, "signals"))
    marker = "o" if array.shape[1] <= 30 else None
    for concept, (signal, color) in enumerate(zip(array, colors_for(len(array)), strict=True)):
        for channel, samples in enumerate(signal.T):
            style, label = ("-", "--", ":", "-.")[channel % 4], None if channel else concept
            ax.plot(
                range(1, len(samples) + 1),
                samples,
                style,
                color=color,
                marker=marker,
                ms=3,
                label=label,
            )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if legend and len(array) <= _MOST_LABELS:
        side_legend(ax, "concept")
    return ax


def plot_constellation(points: Any, ax: Axes | None = None) -> Axes:
    """Draw the first two dimensions of a constellation.

    Args:
        points: A report of `measure`, or `[signals, dimension]`.
        ax: The axes to draw on. The default is a new figure.
    """
    if isinstance(points, Evaluation):
        points = constellation(held_by(points, "signals")).points
    ax = axes_for(ax, xlabel=r"$\varphi_1$", ylabel=r"$\varphi_2$")
    x, y = np.pad(np.asarray(points), ((0, 0), (0, 2)))[:, :2].T
    ax.axhline(0, color="0.85", zorder=0)
    ax.scatter(x, y, c=colors_for(len(x)), s=50)
    for concept in range(len(x) if len(x) <= _MOST_LABELS else 0):
        ax.annotate(
            str(concept), (x[concept], y[concept]), (0, 7), textcoords="offset points", ha="center"
        )
    ax.margins(0.15)
    ax.set_aspect("equal", "datalim")
    return ax


def plot_fitness(curves: Any, ax: Axes | None = None) -> Axes:
    """Draw fitness against the generation.

    Args:
        curves: A run, its summary or its history. Or else curves by name, each `[generations]`, or
            `[runs, generations]` for a mean and one standard deviation.
        ax: The axes to draw on. The default is a new figure.
    """
    columns = dict(curves.to_frame() if isinstance(curves, Tabular) else curves)
    if "champion_fitness" in columns and "generation" in columns:  # a run's history
        suffix = "_fitness"
        columns = {k.removesuffix(suffix): v for k, v in columns.items() if k.endswith(suffix)}
    ax, curves = axes_for(ax, xlabel="generation", ylabel="fitness"), columns
    for name, curve in curves.items():
        runs = as_rows(name, np.atleast_2d(curve))
        mean, spread, steps = runs.mean(0), runs.std(0), np.arange(runs.shape[1])
        (line,) = ax.plot(mean, label=name, lw=1.3, marker="o" if len(mean) <= 30 else None, ms=3)
        if len(runs) > 1:
            ax.fill_between(
                steps, mean - spread, mean + spread, color=line.get_color(), alpha=0.18, lw=0
            )
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if len(curves) > 1:
        side_legend(ax)
    return ax


def plot_clusters(
    points: ArrayLike,
    labels: ArrayLike,
    groups: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a t-SNE map, with a color for each cluster and gray for noise.

    Args:
        points: `[systems, 2]`.
        labels: `[systems]`: each system's cluster.
        groups: A name for each system, which picks its marker.
        ax: The axes to draw on. The default is a new figure.
    """
    ax, points, labels = axes_for(ax), np.asarray(points), np.asarray(labels)
    colors = np.vstack([colors_for(labels.max() + 1), (0.75, 0.75, 0.75, 1)])[labels]
    names = np.array([""] * len(labels) if groups is None else groups)
    for index, name in enumerate(dict.fromkeys(names)):
        marker = "os^Dv<>P"[index % 8]
        xs, ys = points[names == name].T
        ax.scatter(xs, ys, c=colors[names == name], marker=marker, alpha=0.85)
        ax.scatter([], [], c="0.3", marker=marker, label=name)
    for label in range(labels.max() + 1):
        at = np.median(points[labels == label], axis=0)
        ax.annotate(str(label), (at[0], at[1]), (10, 10), textcoords="offset points", weight="bold")
    ax.set(xticks=[], yticks=[])
    if groups is not None:
        side_legend(ax)
    return ax


def plot_conditions(conditions: Any, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the score under each condition, with its 95% interval.

    Args:
        conditions: A report, a run's summary, a report's `held_out`, or just the `conditions`.
        name: The label of the axis. The default is the name of the game's score.
        ax: The axes to draw on. The default is a new figure.
    """
    report = part_of(conditions)
    conditions = report.get("conditions", report)
    ax = axes_for(ax, xlabel=name or report.get("score_name", "score"))
    mean, low, high = np.array(
        [list(each["score"].values()) for each in conditions.values()], float
    ).T
    ax.axvline(mean[0], color="0.85")
    ax.errorbar(
        mean, list(conditions), xerr=np.array([mean - low, high - mean]), fmt="o", capsize=3
    )
    ax.invert_yaxis()
    if (chance := report.get("chance")) is not None:
        draw_chance(ax, chance, upright=True)
        ax.legend(frameon=False, fontsize="small", loc="lower left", bbox_to_anchor=(0, 1))
    return ax


def plot_noise_curve(curve: Any, ax: Axes | None = None) -> Axes:
    """Draw the score against the channel's noise, with its 95% interval and the chance level.

    Where a game has no chance level, a report's deafened score takes its place.

    Args:
        curve: A report of `measure`, or the result of `noise_curve`.
        ax: The axes to draw on. The default is a new figure.
    """
    report, curve = curve, part_of(curve, "noise_curve")
    name, sigmas = next(key for key in curve if key != "sigma"), curve["sigma"]
    ax = axes_for(ax, xlabel="noise in the channel", ylabel=name)
    (line,) = ax.plot(sigmas, curve[name], "o-", label="this team")
    if "low" in curve:
        low, high = (np.array(curve[end], float) for end in ("low", "high"))
        ax.fill_between(sigmas, low, high, color=line.get_color(), alpha=0.2, lw=0)
    if "ideal" in curve:
        ax.plot(sigmas, curve["ideal"], "--", label="ideal receiver")
    draw_chance(ax, chance := next(iter(curve.get("chance", ())), None))
    if chance is None and (deafened := report.get("conditions", {}).get("deafened")):
        draw_chance(ax, deafened["score"]["mean"], "deafened")
    ax.legend(frameon=False)
    return ax


def plot_speech(says: Any, ax: Axes | None = None) -> Axes:
    """Draw the median and the quartiles of robots' speech in each situation.

    Args:
        says: A report of `measure`, or the `says` of its lexicon.
        ax: The axes to draw on. The default is a new figure.
    """
    says = part_of(says, "lexicon", "says")
    ax = axes_for(ax, xlabel="speech: median and quartiles")
    low, median, high = (np.array([row[key] for row in says]) for key in ("low", "median", "high"))
    names = [f"{row['situation']} ({row['share']:.0%})" for row in says]
    ax.errorbar(median, names, xerr=np.array([median - low, high - median]), fmt="o", capsize=3)
    ax.set_xlim(-0.05, 1.05)
    ax.invert_yaxis()
    return ax


def plot_responses(
    responses: Any,
    quantity: str = "turn",
    listener: str = "searching",
    ax: Axes | None = None,
) -> Axes:
    """Draw how a listening robot drives, against the level that it hears from each side.

    Args:
        responses: A report of `measure`, or the `responses` of its lexicon.
        quantity: `"turn"` or `"speed"`.
        listener: `"searching"` or `"on a target"`.
        ax: The axes to draw on. The default is a new figure.
    """
    responses = part_of(responses, "lexicon", "responses")
    if listener not in (listeners := dict.fromkeys(row["listener"] for row in responses)):
        raise unknown("listener", listener, listeners)
    ax = axes_for(ax, xlabel="level heard", ylabel="left turn" if quantity == "turn" else quantity)
    for side in dict.fromkeys(row["side"] for row in responses):
        rows = [row for row in responses if (row["side"], row["listener"]) == (side, listener)]
        ax.plot([row["level"] for row in rows], [row[quantity] for row in rows], "o-", label=side)
    side_legend(ax, "from")
    return ax
