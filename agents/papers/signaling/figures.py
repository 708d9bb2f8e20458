"""Our versions of the paper's figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from agents.papers.signaling.experiments import SETTINGS
from agents.papers.signaling.results import name
from agents.runs.folder import read_history, read_spec
from agents.runs.pictures import picture
from agents.runs.run import Run
from agents.team import Team
from comm_envs import analysis
from comm_envs.core.arrays import Array


def signals_of(team: Team) -> Array:
    return analysis.concept_signals(team.env_id, team, **team.options)[..., 0]


def convergence(rows: list[dict[str, Any]]) -> Figure:
    def draw(ax: Any) -> None:
        for index, setting in enumerate(SETTINGS):
            own = [row for row in rows if row["setting"] == name(setting)]
            sizes, color = [row["vocabulary"] for row in own], f"C{index}"
            ax.plot(sizes, [row["mean"] for row in own], "o-", color=color, label=name(setting))
            published = np.array([row["paper_mean"] for row in own], float)
            ax.plot(sizes, published, "x--", color=color, alpha=0.7)
        ax.plot([], "o-", color="0.3", label="ours")
        ax.plot([], "x--", color="0.3", label="paper")
        ax.set_yscale("symlog", linthresh=1)
        ax.set(xlabel="vocabulary size", ylabel="mean generations to converge", ylim=(-0.1, 15_000))
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))

    return picture(draw, (8.6, 4.4))


def trends(cells: dict[str, list[Path]]) -> Figure:
    def draw(axes: Any) -> None:
        for ax, (title, runs) in zip(axes, cells.items(), strict=True):
            curves = [read_history(run)["champion_fitness"] for run in runs]
            if curves:
                longest = max(map(len, curves))
                padded = [np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves]
                analysis.plot_fitness({title: padded}, ax).set(title=title, ylim=(None, 0.1))

    rows = len(cells) // 2
    return picture(draw, (9, 2.8 * rows), (rows, 2))


def champions(run_folder: Path) -> list[tuple[str, Array]]:
    """Each successive champion's signals, by running the run again."""
    run, found = Run(read_spec(run_folder)), []
    while not run.finished:
        run.step()
        if run.champion.generation == run.generations - 1:
            title = f"generation {run.champion.generation}: fitness {run.champion.fitness:.3g}"
            found.append((title, signals_of(run.team())))
    return found


def stages(steps: Sequence[tuple[str, Array]]) -> Figure:
    """Signals above their constellations."""

    def draw(axes: Any) -> None:
        for above, below, (title, signals) in zip(*axes.reshape(2, -1), steps, strict=True):
            analysis.plot_signals(signals, above, legend=False).set_title(title, fontsize="medium")
            analysis.plot_constellation(analysis.constellation(signals).points, below)

    return picture(draw, (3.2 * len(steps), 5.2), (2, len(steps)))
