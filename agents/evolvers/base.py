"""The evolver contract."""

from typing import Any, ClassVar, Literal

import numpy as np

from agents.networks.population import Candidates
from agents.task import Task
from comm_envs.core.arrays import Array
from comm_envs.core.options import Options, option

MAX_POPULATION = 10_000
MAX_TRIALS = 100_000


class EvolverSettings(Options):
    trials: int = option(
        64, "Episodes a team plays each generation (per concept, if any)", ge=1, le=MAX_TRIALS
    )
    common_trials: bool = option(True, "Whether all teams of a generation meet the same episodes")
    graded: bool = option(True, "In games with answers: score how far off a guess is")
    success_bonus: float = option(0.0, "Fitness added for each solved episode", ge=0, le=1000)
    validate_every: int = option(
        10, "Generations between validations; 0 chooses the champion by training fitness", ge=0
    )
    validation_trials: int = option(1024, "Like trials, for validation", ge=1, le=MAX_TRIALS)
    stopping: Literal["confirmed", "paper"] = option(
        "confirmed", "Whether a team without errors must pass 1,000 episodes to end a run early"
    )
    opponents: int = option(
        4,
        "In games with sides: the present opponent and past ones, each met in every trial",
        ge=1,
        le=32,
    )
    speech_by_position: bool = False  # set only in runs of formats 1 and 2
    population: int = option(100, "Genomes in each population", ge=4, le=MAX_POPULATION)
    quiet_start: bool = option(False, "Start with all hearing and speech weights at 0")
    warm_up: int = option(
        0, "Generations in which a random start trains on the game's curriculum", ge=0
    )
    tryouts: int = option(1, "Searches that are begun, of which the best goes on", ge=1, le=1000)
    tryout_length: int = option(300, "Generations that each of several tryouts gets", ge=1)

    def check_size(self, task: Task) -> None:
        """Refuse a search that would not fit into memory, or whose checkpoint would not open."""

    def completed(self, task: Task) -> "EvolverSettings":
        """These settings with all that depends on the game filled in and checked."""
        return self


class CoolingSettings(EvolverSettings):
    half_life: int | None = option(
        None, "Generations until mutations or steps are half as large; none keeps them", ge=1
    )

    def cooling(self, age: int) -> float:
        return 1 / (1 + age / self.half_life) if self.half_life else 1.0


class AidSettings(CoolingSettings):
    linkage: float = option(
        0.0,
        "How strongly a neuron's hearing weights, or the weights into all motors, vary together",
        ge=0,
        le=1,
    )
    decay: float = option(0.0, "The share by which parameters shrink in a generation", ge=0, le=1)


class MutationSettings(AidSettings):
    prune_rate: float = option(0.0, "The share of a copy's parameters that go to 0", ge=0, le=1)


class Evolver:
    """ask/tell over teams of networks. All its randomness comes from `seed`."""

    Settings: ClassVar[type[EvolverSettings]]

    def __init__(self, task: Task, settings: Any, seed: int) -> None:
        self.task, self.settings, self.seed = task, settings, seed
        self.restarts = 0
        self.age = 0
        """Generations since the last restart."""

    @property
    def maturity(self) -> float:
        """How much of its warm-up the search has behind it, from 0 to 1."""
        return self.age / self.settings.warm_up if self.age < self.settings.warm_up else 1.0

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
