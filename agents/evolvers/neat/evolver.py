"""NEAT with one population for each role. With two, this is the signaling paper's co-evolution."""

import random
from typing import Any

import numpy as np

from agents.evolvers.base import Evolver
from agents.evolvers.neat.population import NeatPopulation, drawing_from
from agents.evolvers.neat.settings import NeatSettings
from agents.evolvers.neat.variation import SOURCE, TARGET, WEIGHT
from agents.networks.population import BIAS, KEY, Candidates
from agents.task import Task
from comm_envs.core.arrays import Array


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

    def tell(self, fitness: Array) -> None:
        table = fitness.reshape(self._sizes)
        with drawing_from(self._rng):
            for axis, population in enumerate(self._populations.values()):
                best = table.swapaxes(0, axis).reshape(table.shape[axis], -1).max(1)
                population.reproduce(best.tolist(), self._generation)
            if 0 in self._sizes:
                self.restarts += 1
                self._start_anew()
            self._speciate()
        self._generation += 1

    def _speciate(self) -> None:
        for population in self._populations.values():
            population.speciate(self._generation)

    def _start_anew(self) -> None:
        for name, population in self._populations.items():
            population.start_anew()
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
            "random": self._rng.getstate(),
            "populations": {role: each.state() for role, each in self._populations.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._generation, self.restarts = state["generation"], state["restarts"]
        version, words, spare = state["random"]
        self._rng.setstate((version, tuple(words), spare))
        for role, population in self._populations.items():
            population.restore(state["populations"][role])
