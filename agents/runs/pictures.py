"""The pictures of a team and its run."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from agents.tasks import make_task
from agents.tasks.signaling import SignalingTask
from agents.team import Team
from comm_envs import analysis
from comm_envs.analysis.codes import symbols_or_samples
from comm_envs.core.batch import Array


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


def fitness_picture(history: Mapping[str, Array]) -> bytes:
    curves = {name: history[f"{name}_fitness"] for name in ("mean", "best", "champion")}
    return picture(lambda ax: analysis.plot_fitness(curves, ax))


def signals_picture(team: Team) -> bytes:
    signals = analysis.concept_signals(team.env_id, team, **team.options)
    signals = symbols_or_samples(signals, team.options["alphabet"])
    label = "symbol" if team.options["alphabet"] else "amplitude"
    return picture(lambda ax: analysis.plot_signals(signals, ax).set_ylabel(label))


def networks_picture(team: Team) -> bytes:
    task = make_task(team.env_id, **team.options)

    def draw(axes: Any) -> None:
        for ax, (role, network) in zip(np.ravel(axes), team.networks.items(), strict=True):
            edges = [(link.source, link.target, link.weight) for link in network.connections]
            analysis.plot_network(edges, *task.feature_names(role), ax).set_title(role)

    return picture(draw, (4 + 2.5 * len(team.networks), 4.4), (1, len(team.networks)))


def run_pictures(team: Team, history: Mapping[str, Array]) -> dict[str, bytes]:
    """The pictures in a run folder."""
    pictures = {"fitness.png": fitness_picture(history)}
    if isinstance(make_task(team.env_id, **team.options), SignalingTask):
        pictures["signals.png"] = signals_picture(team)
    else:
        pictures["network.png"] = networks_picture(team)
    return pictures
