"""Plots of plain arrays. Each draws on `ax`, or on a new pyplot figure, and returns the axes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from comm_envs.analysis.checks import as_rows

_MOST_LABELS = 12


def axes_for(ax: Axes | None, **labels: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").gca()
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(**labels)
    return ax


def _colors(count: int) -> Any:
    if count <= 10:
        return colormaps["tab10"](np.arange(count))
    return colormaps["viridis"](np.linspace(0, 1, count))


def _side_legend(ax: Axes, title: str | None = None) -> None:
    ax.legend(title=title, frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))


def plot_signals(signals: ArrayLike, ax: Axes | None = None, legend: bool = True) -> Axes:
    """[concepts, samples] or [concepts, samples, channels]; channels differ in line style."""
    ax = axes_for(ax, xlabel="sample", ylabel="amplitude")
    array = np.atleast_3d(signals)
    marker = "o" if array.shape[1] <= 30 else None
    for concept, (signal, color) in enumerate(zip(array, _colors(len(array)), strict=True)):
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
        _side_legend(ax, "concept")
    return ax


def plot_constellation(points: ArrayLike, ax: Axes | None = None) -> Axes:
    """The first two dimensions of a constellation's `points`."""
    ax = axes_for(ax, xlabel=r"$\varphi_1$", ylabel=r"$\varphi_2$")
    x, y = np.pad(np.asarray(points), ((0, 0), (0, 2)))[:, :2].T
    ax.axhline(0, color="0.85", zorder=0)
    ax.scatter(x, y, c=_colors(len(x)), s=50)
    for concept in range(len(x) if len(x) <= _MOST_LABELS else 0):
        ax.annotate(
            str(concept), (x[concept], y[concept]), (0, 7), textcoords="offset points", ha="center"
        )
    ax.margins(0.15)
    ax.set_aspect("equal", "datalim")
    return ax


def plot_fitness(curves: Mapping[str, ArrayLike], ax: Axes | None = None) -> Axes:
    """Named [generations] curves, or [runs, generations] ones as a mean and one sigma."""
    ax = axes_for(ax, xlabel="generation", ylabel="fitness")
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
        _side_legend(ax)
    return ax


def plot_network(
    edges: Iterable[tuple[int, int, float]],
    inputs: Sequence[str],
    outputs: Sequence[str],
    ax: Axes | None = None,
) -> Axes:
    """(source, target, weight) edges. Inputs have the keys -1, -2, ... and outputs 0, 1, ...

    Blue edges excite and red ones inhibit; a ring is a neuron's link to itself.
    """
    ax, edges = axes_for(ax), list(edges)
    hidden = sorted({key for *ends, _ in edges for key in ends if key >= len(outputs)})
    places = {}
    for x, keys in enumerate((range(-1, -1 - len(inputs), -1), hidden, range(len(outputs)))):
        for row, key in enumerate(keys):
            places[key] = (x + (0.12 * (-1) ** row if x == 1 else 0), -(row + 0.5) / len(keys))
    strongest = max((abs(weight) for *_, weight in edges), default=0) or 1
    for source, target, weight in sorted(edges, key=lambda edge: abs(edge[2]))[-500:]:
        color, share = "tab:blue" if weight > 0 else "tab:red", abs(weight) / strongest
        style: dict[str, Any] = {"lw": 0.3 + 2.2 * share, "alpha": 0.25 + 0.7 * share}
        if source == target:
            ax.scatter(*places[source], s=520, facecolors="none", edgecolors=color, **style)
        else:
            ends = places[source], places[target]
            style |= {"arrowstyle": "-|>", "mutation_scale": 9, "connectionstyle": "arc3,rad=0.08"}
            ax.add_patch(FancyArrowPatch(*ends, shrinkA=7, shrinkB=7, color=color, **style))
    xs, ys = np.transpose(list(places.values()))
    ax.scatter(xs, ys, s=170, c="white", edgecolors="0.2", zorder=3)
    for row, name in enumerate(inputs):
        ax.text(-0.12, places[-1 - row][1], name, ha="right", va="center", fontsize="small")
    for row, name in enumerate(outputs):
        ax.text(2.16, places[row][1], name, va="center", fontsize="small")
    ax.set(xlim=(-0.8, 2.7), ylim=(-1.03, 0.03))
    ax.set_axis_off()
    return ax


def plot_clusters(
    points: ArrayLike,
    labels: ArrayLike,
    groups: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A t-SNE map: colored by cluster, gray for noise, with a marker for each group."""
    ax, points, labels = axes_for(ax), np.asarray(points), np.asarray(labels)
    colors = np.vstack([_colors(labels.max() + 1), (0.75, 0.75, 0.75, 1)])[labels]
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
        _side_legend(ax)
    return ax


def plot_conditions(
    conditions: Mapping[str, Any], name: str = "score", ax: Axes | None = None
) -> Axes:
    """The `conditions` of an evaluation: each score with its confidence interval."""
    ax = axes_for(ax, xlabel=name)
    mean, low, high = np.array(
        [list(each["score"].values()) for each in conditions.values()], float
    ).T
    ax.axvline(mean[0], color="0.85")
    ax.errorbar(mean, list(conditions), xerr=(mean - low, high - mean), fmt="o", capsize=3)
    ax.invert_yaxis()
    return ax


def plot_noise_curve(curve: Mapping[str, Sequence[float]], ax: Axes | None = None) -> Axes:
    """Scores against the curve's `sigma`."""
    names = [name for name in curve if name != "sigma"]
    ax = axes_for(ax, xlabel="noise in the channel", ylabel=names[0])
    for name in names:
        style, label = ("--", "ideal receiver") if name == "ideal" else ("o-", "this team")
        ax.plot(curve["sigma"], curve[name], style, label=label)
    ax.legend(frameon=False)
    return ax


def plot_speech(says: Sequence[Mapping[str, Any]], ax: Axes | None = None) -> Axes:
    """A lexicon's `says`: the median and quartiles of speech in each situation."""
    ax = axes_for(ax, xlabel="speech: median and quartiles")
    low, median, high = (np.array([row[key] for row in says]) for key in ("low", "median", "high"))
    names = [f"{row['situation']} ({row['share']:.0%})" for row in says]
    ax.errorbar(median, names, xerr=(median - low, high - median), fmt="o", capsize=3)
    ax.set_xlim(-0.05, 1.05)
    ax.invert_yaxis()
    return ax


def plot_responses(
    responses: Sequence[Mapping[str, Any]],
    quantity: str = "turn",
    listener: str = "searching",
    ax: Axes | None = None,
) -> Axes:
    """A lexicon's `responses`: a listener's "turn" or "speed" against the level that it hears."""
    ax = axes_for(ax, xlabel="level heard", ylabel="left turn" if quantity == "turn" else quantity)
    for side in dict.fromkeys(row["side"] for row in responses):
        rows = [row for row in responses if (row["side"], row["listener"]) == (side, listener)]
        ax.plot([row["level"] for row in rows], [row[quantity] for row in rows], "o-", label=side)
    _side_legend(ax, "from")
    return ax
