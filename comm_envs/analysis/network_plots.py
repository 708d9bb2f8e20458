"""Drawing a network: as a graph while that stays legible, and otherwise as a matrix."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from comm_envs.analysis.plots import axes_for

Edge = tuple[int, int, float]
_MOST_ARROWS, _MOST_IN_A_COLUMN = 60, 16
_MOST_CELLS_ACROSS, _MOST_LABELS = 200, 40


def is_drawn_as_graph(edges: Sequence[Edge], inputs: int, outputs: int) -> bool:
    rows = max(inputs, outputs, len(_hidden(edges, outputs)))
    return len(edges) <= _MOST_ARROWS and rows <= _MOST_IN_A_COLUMN


def _hidden(edges: Sequence[Edge], outputs: int) -> list[int]:
    return sorted({key for edge in edges for key in edge[:2] if key >= outputs})


def plot_network(
    edges: Iterable[Edge], inputs: Sequence[str], outputs: Sequence[str], ax: Axes | None = None
) -> Axes:
    """Draw a network, in which blue links excite and red ones inhibit.

    A small network is a graph, where a ring is a neuron's link to itself. A large one is a matrix
    of weights, with at most the 200 sources and the 200 targets that have the strongest links.

    Args:
        edges: A `(source, target, weight)` for each link. Inputs have the keys -1, -2 and so on,
            and outputs have 0, 1 and so on.
        inputs: The names of the inputs.
        outputs: The names of the outputs.
        ax: The axes to draw on. The default is a new figure.
    """
    ax, edges = axes_for(ax), list(edges)
    draw = _draw_graph if is_drawn_as_graph(edges, len(inputs), len(outputs)) else _draw_matrix
    draw(ax, edges, inputs, _hidden(edges, len(outputs)), outputs)
    return ax


def _draw_graph(
    ax: Axes, edges: list[Edge], inputs: Sequence[str], hidden: list[int], outputs: Sequence[str]
) -> None:
    places = {}
    for x, keys in enumerate((range(-1, -1 - len(inputs), -1), hidden, range(len(outputs)))):
        for row, key in enumerate(keys):
            places[key] = (x + (0.12 * (-1) ** row if x == 1 else 0), -(row + 0.5) / len(keys))
    strongest = max((abs(weight) for *_, weight in edges), default=0) or 1
    for source, target, weight in sorted(edges, key=lambda edge: abs(edge[2])):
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


def _draw_matrix(
    ax: Axes, edges: list[Edge], inputs: Sequence[str], hidden: list[int], outputs: Sequence[str]
) -> None:
    neurons = {key: f"hidden {number}" for number, key in enumerate(hidden, 1)}
    neurons |= dict(enumerate(outputs))
    names = {-1 - row: name for row, name in enumerate(inputs)} | neurons
    columns = _strongest(names, [(source, weight) for source, _, weight in edges])
    rows = _strongest(neurons, [(target, weight) for _, target, weight in edges])
    weights = np.zeros((len(rows), len(columns)))
    for source, target, weight in edges:
        if source in columns and target in rows:
            weights[rows[target], columns[source]] = weight
    strongest = abs(weights).max() or 1
    image = ax.imshow(weights, "RdBu", vmin=-strongest, vmax=strongest, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="weight")
    for axis, places, turn in ((ax.xaxis, columns, 90), (ax.yaxis, rows, 0)):
        keys = list(places)[:: -(-len(places) // _MOST_LABELS)]
        labels = [names[key] for key in keys]
        axis.set_ticks([places[key] for key in keys], labels, size=7, rotation=turn)
    ax.set(xlabel="from", ylabel="to")


def _strongest(keys: Iterable[int], links: list[tuple[int, float]]) -> dict[int, int]:
    """A place for each of the keys that are shown, in their order."""
    strengths: dict[int, float] = defaultdict(float)
    for key, weight in links:
        strengths[key] += abs(weight)
    kept = set(sorted(keys, key=lambda key: -strengths[key])[:_MOST_CELLS_ACROSS])
    return {key: place for place, key in enumerate(key for key in keys if key in kept)}
