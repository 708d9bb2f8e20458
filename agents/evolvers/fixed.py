"""What evolvers of fixed topologies share: vectors in place of teams, and restarts."""

import math
import os
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from agents.evolvers.base import Evolver, EvolverSettings
from agents.networks.network import Network, Update
from agents.networks.population import Candidates
from agents.networks.topology import Topology
from agents.task import Task
from agents.team import load
from comm_envs.core.arrays import Array
from comm_envs.core.options import option
from comm_envs.errors import UsageError

_MAX_NUMBERS = 100_000_000  # that a search may hold at once: 800 MB


class FixedSettings(EvolverSettings):
    hidden: tuple[Annotated[int, Field(ge=0, le=256)], ...] = option(
        (3,),
        "Hidden neurons a network; restarts cycle through a list",
        min_length=1,
        max_length=100,
    )
    update: Update = option("in_order", "Whether neurons update in order, or all together")
    initial_spread: float = option(0.5, "Sigma of the first parameters", ge=0, le=100)
    sigma: float = option(0.2, "Sigma of a mutation, or of the first search steps", gt=0, le=100)
    patience: int = option(0, "Restart after this many generations of no progress; 0 never", ge=0)
    start_from: dict[str, Network] | None = option(
        None, "A saved team to go on from; hidden is raised to its size if need be"
    )

    @field_validator("start_from", mode="before")
    @classmethod
    def _as_networks(cls, team: Any) -> Any:
        """The run's config keeps the networks themselves, so that it needs no other file."""
        if not isinstance(team, str | os.PathLike):
            return team
        if not (networks := load(team).networks):
            raise UsageError("start_from names a trained team, which only train can go on from")
        return networks

    @field_validator("hidden", mode="before")
    @classmethod
    def _as_list(cls, hidden: Any) -> Any:
        return [hidden] if isinstance(hidden, int | float) else hidden

    def numbers_held(self, parameters: int) -> int:
        return 2 * self.population * parameters  # as vectors, and as networks

    def _sizes(self) -> tuple[int, ...]:
        start = (self.start_from or {}).values()
        least = max((len(each.neurons) - each.outputs for each in start), default=0)
        return tuple(max(size, least) for size in self.hidden)

    def check_size(self, task: Task) -> None:
        hidden, wirings = max(self._sizes()), task.wirings.values()
        parameters = sum((w.inputs + hidden + 3) * (w.outputs + hidden) for w in wirings)
        if self.numbers_held(parameters) > _MAX_NUMBERS or parameters > 200_000:
            raise UsageError(
                f"about {parameters:,} parameters with a population of {self.population} are more "
                "than this algorithm takes; lower hidden or population"
            )

    def completed(self, task: Task) -> "FixedSettings":
        start, sizes = self.start_from or {}, self._sizes()
        if start and start.keys() != task.wirings.keys():
            raise UsageError("start_from names a team of another game")
        for role, network in start.items():  # so that a misfit fails now, and not at a restart
            topology = self.topology(task, role, max(sizes))
            topology.embed(network, np.zeros((1, topology.size)))
        return self.model_copy(update={"hidden": sizes})

    def topology(self, task: Task, role: str, hidden: int) -> Topology:
        activation, loops = task.output_activation(role), task.preset.self_connected_outputs
        return Topology(task.wirings[role], hidden, activation, loops, self.update)


class FixedTopologyEvolver(Evolver):
    """A subclass searches over vectors with `_begin`, `_sample` and `_update`.

    It keeps its state as arrays in `self.arrays`, which checkpoints hold.
    """

    Settings: ClassVar[type[EvolverSettings]] = FixedSettings

    def __init__(self, task: Task, settings: Any, seed: int) -> None:
        super().__init__(task, settings, seed)
        self.rng = np.random.default_rng(seed)
        self.arrays: dict[str, Array] = {}
        self._start()

    def _begin(self) -> None:
        raise NotImplementedError

    def _sample(self) -> Array:
        """This generation's vectors, as [population, parameters]."""
        raise NotImplementedError

    def _update(self, vectors: Array, fitness: Array) -> None:
        raise NotImplementedError

    def _build_topologies(self) -> None:
        task, sizes = self.task, self.settings.hidden
        hidden = sizes[self.restarts % len(sizes)]
        self.topologies = {
            role: self.settings.topology(task, role, hidden) for role in task.wirings
        }
        self.on_channel = np.concatenate([each.on_channel for each in self.topologies.values()])

    def _start(self) -> None:
        self._build_topologies()
        self.age = 0
        self._recent: list[float] = []
        self._to_beat = -math.inf
        self._begin()

    @property
    def maturity(self) -> float:
        return 1.0 if self.settings.start_from else super().maturity

    def first_vectors(self, count: int) -> Array:
        vectors = self.rng.normal(0, self.settings.initial_spread, (count, len(self.on_channel)))
        # To a random network signals are a disturbance, which evolution would silence for good.
        vectors[:, self.on_channel & self.settings.quiet_start] = 0
        if self.settings.start_from:
            for role, part in self.parts(vectors).items():
                self.topologies[role].embed(self.settings.start_from[role], part)
        return vectors

    def parts(self, vectors: Array) -> dict[str, Array]:
        """Each role's columns, as views."""
        ends = np.cumsum([topology.size for topology in self.topologies.values()])
        return dict(zip(self.topologies, np.split(vectors, ends[:-1], axis=1), strict=True))

    def teams(self, vectors: Array) -> Candidates:
        parts = self.parts(vectors)
        populations = {role: self.topologies[role].population(parts[role]) for role in parts}
        return Candidates(populations, dict.fromkeys(populations, np.arange(len(vectors))))

    def ask(self) -> Candidates:
        self._asked = self._sample()
        return self.teams(self._asked)

    def contenders(self, asked: Candidates, fitness: Array) -> Candidates:
        if "mean" in self.arrays:  # the center of a search is better than its samples
            return self.teams(self.arrays["mean"][None])
        return super().contenders(asked, fitness)

    def tell(self, fitness: Array) -> None:
        self._update(self._asked, fitness)
        self.age += 1
        if self.settings.patience and self._is_stuck(float(np.median(fitness))):
            self.restart()

    def restart(self) -> None:
        self.restarts += 1
        self._start()

    def _is_stuck(self, fitness: float) -> bool:
        """Compare spans of generations, since one generation's fitness is noisy."""
        self._recent.append(fitness)
        if len(self._recent) < self.settings.patience:
            return False
        level, self._recent = float(np.median(self._recent)), []
        stuck, self._to_beat = level < self._to_beat, level + self.task.preset.progress * abs(level)
        return stuck

    def state(self) -> dict[str, Any]:
        return {
            "restarts": self.restarts,
            "age": self.age,
            "recent": self._recent[:],
            "to_beat": repr(self._to_beat),  # JSON has no infinity
            "random": self.rng.bit_generator.state,
            "arrays": {name: np.asarray(array).tolist() for name, array in self.arrays.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.restarts = state["restarts"]
        self._start()
        self.age, self._recent = state["age"], list(state["recent"])
        self._to_beat = float(state["to_beat"])
        self.rng.bit_generator.state = state["random"]
        self.arrays = {name: np.array(values) for name, values in state["arrays"].items()}
