"""The pictures of a team and its run."""

import io
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from agents.runs.run import COUNTS
from agents.task import make_task
from agents.team import Team
from comm_envs import analysis
from comm_envs.analysis.language import Picture, language_of
from comm_envs.analysis.network_plots import is_drawn_as_graph
from comm_envs.analysis.plots import axes_for
from comm_envs.core.arrays import Array
from comm_envs.registry import make_batch


def picture(
    draw: Callable[..., Any], size: tuple[float, float] = (6.4, 3.8), grid: tuple[int, int] = (1, 1)
) -> Figure:
    """A figure of `draw(axes)`, where `axes` is one, or a flat array for a `grid`."""
    figure = Figure(size, dpi=120, layout="constrained")
    axes = figure.subplots(*grid, squeeze=False).ravel()
    draw(axes[0] if grid == (1, 1) else axes)
    return figure


def image(figure: Figure, kind: str = "png") -> bytes:
    file = io.BytesIO()
    if kind == "png":
        FigureCanvasAgg(figure).print_png(file)  # savefig would draw it twice
    else:
        with rc_context({"pdf.fonttype": 42}):  # many publishers refuse the default, Type 3 fonts
            figure.savefig(file, format=kind)
    return file.getvalue()


def history_pictures(history: Mapping[str, Array]) -> Iterator[Picture]:
    yield Picture(
        "fitness",
        "Fitness by generation, on the back end that the run learned on.",
        lambda ax: analysis.plot_fitness(history, ax),
    )
    measures = {
        name: values
        for name, values in history.items()
        if "_fitness" not in name and name not in COUNTS and not np.isnan(values).all()
    }

    def draw(axes: Any) -> None:
        for ax, (name, values) in zip(np.ravel(axes), measures.items(), strict=True):
            ax.plot(
                values,
                marker="o" if len(values) <= 30 or np.isnan(values).any() else None,
                ms=3,
                lw=1.3,
            )
            axes_for(ax, xlabel="generation").set_title(name.replace("_", " "), size=10)
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))

    if count := len(measures):
        caption = "Measures of the language by generation, each on a small sample."
        yield Picture("language", caption, draw, (0.6 + 2.7 * count, 2.8), (1, count))


def networks_picture(team: Team) -> Picture:
    wirings, count = make_task(team.env_id, **team.options).wirings, len(team.networks)
    edges = {
        role: [(link.source, link.target, link.weight) for link in network.connections]
        for role, network in team.networks.items()
    }

    def draw(axes: Any) -> None:
        for ax, role in zip(np.ravel(axes), edges, strict=True):
            analysis.plot_network(edges[role], *wirings[role].names(), ax).set_title(role)

    caption = "Blue excites and red inhibits."
    if all(
        is_drawn_as_graph(edges[role], n.inputs, n.outputs) for role, n in team.networks.items()
    ):
        return Picture("networks", caption, draw, (2 + 4.5 * count, 4.4), (1, count))
    return Picture("networks", caption, draw, (8, 5 * count), (count, 1))


def run_pictures(team: Team, history: Mapping[str, Array]) -> dict[str, bytes]:
    """The pictures in a run folder."""
    portrait = language_of(make_batch(team.env_id, 1, **team.options), team).portrait()
    if portrait is None and team.networks:
        portrait = networks_picture(team)._replace(name="network")
    shown = [*history_pictures(history), *filter(None, [portrait])]
    return {f"{each.name}.png": image(picture(each.draw, each.size, each.grid)) for each in shown}
