"""The evolver contract."""

from typing import Any, ClassVar

import numpy as np

from agents.networks.population import Candidates
from agents.tasks.task import Task, Training
from comm_envs.core.batch import Array
from comm_envs.core.options import option

MAX_POPULATION = 10_000


class EvolverSettings(Training):
    population: int = option(100, "Genomes in each population", ge=4, le=MAX_POPULATION)
    quiet_start: bool = option(False, "Start with all hearing and speech weights at 0")

    def completed(self, task: Task) -> "EvolverSettings":
        """These settings with all that depends on the game filled in and checked."""
        return self


class Evolver:
    """ask/tell over teams of networks. All its randomness comes from `seed`."""

    Settings: ClassVar[type[EvolverSettings]]

    def __init__(self, task: Task, settings: Any, seed: int) -> None:
        self.task, self.settings, self.seed = task, settings, seed
        self.restarts = 0

    def ask(self) -> Candidates:
        """The teams of this generation."""
        raise NotImplementedError

    def tell(self, fitness: Array) -> None:
        """Take each team's fitness, higher being better, and move on a generation."""
        raise NotImplementedError

    def contenders(self, asked: Candidates, fitness: Array) -> Candidates:
        """The teams of this generation that are worth validating."""
        return asked.select(np.argsort(-fitness, kind="stable")[:4])

    def state(self) -> dict[str, Any]:
        """All that `restore` needs between generations, as JSON values. Changes nothing."""
        raise NotImplementedError

    def restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError
