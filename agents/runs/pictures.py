"""The pictures of a team and its run."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from agents.task import make_task
from agents.team import Team
from comm_envs import analysis
from comm_envs.analysis.language import Picture, language_of
from comm_envs.core.arrays import Array
from comm_envs.registry import make_batch


def picture(
    draw: Callable[..., Any], size: tuple[float, float] = (6.4, 3.8), grid: tuple[int, int] = (1, 1)
) -> bytes:
    """A PNG of `draw(axes)`, where `axes` is one, or a flat array for a `grid`."""
    figure = Figure(size, layout="constrained")
    axes = figure.subplots(*grid, squeeze=False).ravel()
    draw(axes[0] if grid == (1, 1) else axes)
    png = io.BytesIO()
    figure.savefig(png, dpi=120)
    return png.getvalue()


def fitness_picture(history: Mapping[str, Array]) -> Picture:
    curves = {
        name.removesuffix("_fitness"): history[name] for name in history if "_fitness" in name
    }
    return Picture(
        "fitness", "Fitness by generation.", lambda ax: analysis.plot_fitness(curves, ax)
    )


def networks_picture(team: Team) -> Picture:
    wirings, count = make_task(team.env_id, **team.options).wirings, len(team.networks)

    def draw(axes: Any) -> None:
        for ax, (role, network) in zip(np.ravel(axes), team.networks.items(), strict=True):
            edges = [(link.source, link.target, link.weight) for link in network.connections]
            analysis.plot_network(edges, *wirings[role].names(), ax).set_title(role)

    caption = "Blue excites and red inhibits."
    return Picture("networks", caption, draw, (2 + 4.5 * count, 4.4), (1, count))


def run_pictures(team: Team, history: Mapping[str, Array]) -> dict[str, bytes]:
    """The pictures in a run folder."""
    portrait = language_of(make_batch(team.env_id, 1, **team.options), team).portrait()
    shown = fitness_picture(history), portrait or networks_picture(team)._replace(name="network")
    return {f"{each.name}.png": picture(each.draw, each.size, each.grid) for each in shown}
