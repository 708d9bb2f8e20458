"""Looking up the finished runs of the signaling study."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agents.papers.signaling.experiments import Setting
from agents.runs.folder import read_summary
from agents.studies.cells import Cell
from agents.studies.jobs import Runner
from agents.team import load
from comm_envs import analysis
from comm_envs.core.arrays import Array


def name(setting: Setting) -> str:
    return ", ".join(setting)


class Results:
    def __init__(self, runner: Runner, cells: Iterable[Cell]) -> None:
        self._runner, self._cells = runner, list(cells)

    def runs(self, experiment: str, setting: Setting, **labels: Any) -> list[Path]:
        """The run folders of one cell; none if it was not run."""
        labels |= {"experiment": experiment, "decoding": setting[0], "amplitude": setting[1]}
        cells = (cell for cell in self._cells if cell.labels == labels)
        return [folder for cell in cells for folder in cell.folders(self._runner)]


def converged(runs: Iterable[Path]) -> list[Path]:
    return [run for run in runs if read_summary(run)["solved"]]


def generations(runs: Iterable[Path]) -> list[int]:
    """Counted as the authors do: from 0, and as the whole budget for a run that gave up."""
    summaries = map(read_summary, runs)
    return [summary["generations"] - summary["solved"] for summary in summaries]


def accuracies(run: Path, episodes: int = 1000) -> Array:
    """The champion's test accuracy on each concept, held-out ones included."""
    team = load(run)
    return analysis.concept_accuracies(team.env_id, team, episodes, **team.options)
