"""Several short searches, of which the best goes on."""

from typing import Any

import numpy as np

from agents.evolvers.base import Evolver, EvolverSettings
from agents.networks.population import Candidates
from agents.task import Task
from comm_envs.core.arrays import Array


class Tryouts(Evolver):
    """A search settles early on a way to move and to talk, and seldom leaves it for a better."""

    def __init__(
        self, kind: type[Evolver], task: Task, settings: EvolverSettings, seed: int
    ) -> None:
        super().__init__(task, settings, seed)
        self._kind = kind
        self._generation = 0
        self._levels = [0.0] * settings.tryouts
        self._leader: dict[str, Any] | None = None
        """The state in which the best tryout ended, until it goes on."""
        self._search = self._begin()

    def _finished(self) -> int:
        return min(self._generation // self.settings.tryout_length, self.settings.tryouts)

    def _begin(self) -> Evolver:
        """The search that this generation belongs to, at its start."""
        number = self._finished()
        if number == self.settings.tryouts:
            number = int(np.argmax(self._levels))
        seed = np.random.SeedSequence((self.seed, number)).generate_state(1).item()
        return self._kind(self.task, self.settings, seed)

    @property
    def maturity(self) -> float:
        return self._search.maturity

    def ask(self) -> Candidates:
        return self._search.ask()

    def contenders(self, asked: Candidates, fitness: Array) -> Candidates:
        return self._search.contenders(asked, fitness)

    def tell(self, fitness: Array) -> None:
        number, length = self._finished(), self.settings.tryout_length
        self._search.tell(fitness)
        self._generation += 1
        if number < self.settings.tryouts:
            # Judged over its last quarter, since one generation's fitness is noisy.
            if -self._generation % length < length / 4:
                self._levels[number] += float(np.quantile(fitness, 0.8))
            if self._finished() > number:
                self._end_tryout(number)
        self.restarts = self._search.restarts

    def _end_tryout(self, number: int) -> None:
        if np.argmax(self._levels[: number + 1]) == number:
            self._leader = self._search.state()
        self._search = self._begin()
        if self._leader and number + 1 == self.settings.tryouts:
            self._search.restore(self._leader)
            self._leader = None

    def state(self) -> dict[str, Any]:
        return {
            "generation": self._generation,
            "levels": self._levels[:],
            "leader": self._leader,
            "search": self._search.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._generation, self._levels = state["generation"], list(state["levels"])
        self._leader = state["leader"]
        self._search = self._begin()
        self._search.restore(state["search"])
        self.restarts = self._search.restarts
