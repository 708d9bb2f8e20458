"""The mu-lambda genetic algorithm of Marocco and Nolfi, which the 2012 study tried to repeat."""

import numpy as np

from agents.evolvers.base import MutationSettings
from agents.evolvers.fixed import FixedSettings, FixedTopologyEvolver
from agents.networks.population import Candidates
from comm_envs.core.arrays import Array
from comm_envs.core.options import option


class GaSettings(MutationSettings, FixedSettings):
    survivors: float = option(0.2, "The share of genomes that is copied on", gt=0, le=1)
    mutation_rate: float = option(0.1, "The share of a copy's parameters that mutate", gt=0, le=1)
    hush_rate: float = option(
        0.0, "The share of copies whose hearing and speech weights go back to 0", ge=0, le=1
    )

    def numbers_held(self, parameters: int) -> int:
        return 2 * super().numbers_held(parameters)  # checkpoints hold every genome too


class GeneticAlgorithm(FixedTopologyEvolver):
    """Mu-lambda GA: mutated copies of the best genomes replace the whole population."""

    Settings = GaSettings
    settings: GaSettings

    def _begin(self) -> None:
        self.arrays = {"genomes": self.first_vectors(self.settings.population)}

    def _sample(self) -> Array:
        return self.arrays["genomes"]

    def _survivors(self, fitness: Array) -> Array:
        count = max(1, round(self.settings.survivors * len(fitness)))
        return self.arrays["genomes"][np.argsort(-fitness, kind="stable")[:count]]

    def contenders(self, asked: Candidates, fitness: Array) -> Candidates:
        """The best two, and the survivors' mean, in which their harmful mutations cancel."""
        survivors = self._survivors(fitness)
        return self.teams(np.vstack([survivors[:2], survivors.mean(0)]))

    def _update(self, vectors: Array, fitness: Array) -> None:
        settings = self.settings
        copies = np.resize(self._survivors(fitness), vectors.shape)
        cooling = settings.cooling(self.age)
        copies += self._mutations(copies.shape, settings.sigma * cooling)
        # Weights that do nothing would drift until they saturate their neurons.
        copies *= 1 - settings.decay * cooling**2
        if settings.prune_rate:
            copies[self.rng.random(copies.shape) < settings.prune_rate * cooling**2] = 0
        if settings.hush_rate:
            # In a mute team hearing weights drift, until any sound would do harm and silence is
            # for good. A hush costs such a team nothing, and lets it start over.
            copies[np.ix_(self.rng.random(len(copies)) < settings.hush_rate, self.on_channel)] = 0
        self.arrays["genomes"] = copies

    def _mutations(self, shape: tuple[int, ...], sigma: float) -> Array:
        steps, mutates = np.zeros(shape), self.rng.random(shape) < self.settings.mutation_rate
        steps[mutates] = self.rng.normal(0, sigma, mutates.sum())
        if self.settings.linkage:
            # "Go quiet on hearing anyone" and "turn, at the same speed" become single mutations.
            for role, part in self.parts(steps).items():
                ears, motors = self.topologies[role].ears, self.topologies[role].motors
                self._share(part, ears, 1.0)
                self._share(part, motors, self.rng.choice((-1, 1), (len(part), *motors.shape)))
        return steps

    def _share(self, steps: Array, groups: Array, signs: Array | float) -> None:
        """In some groups of parameters, let all take the steps of each."""
        if groups.size:
            apart = steps[:, groups]
            linked = self.rng.random((len(steps), len(groups), 1)) < self.settings.linkage
            steps[:, groups] = np.where(linked, apart.sum(2, keepdims=True) * signs, apart)
