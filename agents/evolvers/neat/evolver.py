"""NEAT with one population for each role. With two, this is the signaling paper's co-evolution."""

import random
from typing import Any

import numpy as np

from agents.evolvers.base import Evolver
from agents.evolvers.neat.aids import apply_aids
from agents.evolvers.neat.population import NeatPopulation, drawing_from
from agents.evolvers.neat.settings import NeatSettings
from agents.evolvers.neat.variation import SOURCE, TARGET, WEIGHT
from agents.networks.population import BIAS, KEY, Candidates
from agents.task import Task
from comm_envs.core.arrays import Array


def _best_along(table: Array, axis: int) -> Array:
    """Each genome's fitness with its best partners."""
    return table.swapaxes(0, axis).reshape(table.shape[axis], -1).max(1)


class Neat(Evolver):
    """NEAT: evolves topologies. Each genome meets all partners and keeps its best score."""

    Settings = NeatSettings
    settings: NeatSettings

    def __init__(self, task: Task, settings: NeatSettings, seed: int) -> None:
        super().__init__(task, settings, seed)
        self._rng = random.Random(seed)
        self._generation = 0
        self._populations = {
            role: NeatPopulation(wiring, settings.population, settings.neat[role], self._rng)
            for role, wiring in task.wirings.items()
        }
        with drawing_from(self._rng):
            self._start_anew()
            self._speciate()

    @property
    def _sizes(self) -> list[int]:
        return [len(population.genomes) for population in self._populations.values()]

    def ask(self) -> Candidates:
        packed = {
            role: population.genes.population(population.genome_config, self.settings.dt)
            for role, population in self._populations.items()
        }
        teams = np.indices(self._sizes).reshape(len(packed), -1)
        return Candidates(packed, dict(zip(packed, teams, strict=True)))

    def contenders(self, asked: Candidates, fitness: Array) -> Candidates:
        """With `blend`, also the best genome with its species' mean weights, as in the GA."""
        best = super().contenders(asked, fitness)
        if not self.settings.blend:
            return best
        table, blended = fitness.reshape(self._sizes), {}
        for axis, (role, population) in enumerate(self._populations.items()):
            genes = population.genes.blend(population.best_kin(_best_along(table, axis)))
            blended[role] = genes.population(population.genome_config, self.settings.dt).network(0)
        return Candidates.of([*map(best.networks, range(2)), blended])

    def tell(self, fitness: Array) -> None:
        table = fitness.reshape(self._sizes)
        cooling = self.settings.cooling(self.age)
        self.age += 1
        with drawing_from(self._rng):
            for axis, (role, population) in enumerate(self._populations.items()):
                population.reproduce(_best_along(table, axis).tolist(), self._generation, cooling)
                self._aid(role, cooling)
            if 0 in self._sizes:
                self.restarts, self.age = self.restarts + 1, 0
                self._start_anew()
            self._speciate()
        self._generation += 1

    def _aid(self, role: str, cooling: float) -> None:
        settings, population = self.settings, self._populations[role]
        if population.genomes and (settings.linkage or settings.prune_rate or settings.decay):
            wiring, rng = self.task.wirings[role], np.random.default_rng(self._rng.getrandbits(64))
            genes, is_child = population.genes, population.is_child
            apply_aids(genes, is_child, wiring, settings, settings.neat[role], cooling, rng)

    def _speciate(self) -> None:
        for population in self._populations.values():
            population.speciate(self._generation)

    def _start_anew(self) -> None:
        for name, population in self._populations.items():
            population.start_anew(self.settings.shared_hidden)
            if self.settings.quiet_start:
                wiring = self.task.wirings[name]
                _, nodes, _, links = population.genes
                hears = np.isin(-1 - links[:, SOURCE], wiring.heard_inputs)
                links[hears | np.isin(links[:, TARGET], wiring.speech_outputs), WEIGHT] = 0.0
                nodes[np.isin(nodes[:, KEY], wiring.speech_outputs), BIAS] = 0.0

    def state(self) -> dict[str, Any]:
        return {
            "generation": self._generation,
            "restarts": self.restarts,
            "age": self.age,
            "random": self._rng.getstate(),
            "populations": {role: each.state() for role, each in self._populations.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._generation, self.restarts = state["generation"], state["restarts"]
        self.age = state.get("age", 0)  # older runs had nothing that depended on it
        version, words, spare = state["random"]
        self._rng.setstate((version, tuple(words), spare))
        for role, population in self._populations.items():
            population.restore(state["populations"][role])
