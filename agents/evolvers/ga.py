"""The mu-lambda genetic algorithm of Marocco and Nolfi, which the 2012 study tried to repeat."""

import numpy as np

from agents.evolvers.fixed import CoolingSettings, FixedTopologyEvolver
from comm_envs.core.batch import Array
from comm_envs.core.options import option


class GaSettings(CoolingSettings):
    survivors: float = option(0.2, "The share of genomes that is copied on", gt=0, le=1)
    mutation_rate: float = option(0.1, "The share of a copy's parameters that mutate", gt=0, le=1)
    hush_rate: float = option(
        0.0, "The share of copies whose hearing and speech weights go back to 0", ge=0, le=1
    )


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

    def _best_guesses(self, fitness: Array) -> Array:
        """The best two, and the survivors' mean, in which their harmful mutations cancel."""
        survivors = self._survivors(fitness)
        return np.vstack([survivors[:2], survivors.mean(0)])

    def _update(self, vectors: Array, fitness: Array) -> None:
        settings = self.settings
        copies = np.resize(self._survivors(fitness), vectors.shape)
        mutates = self.rng.random(copies.shape) < settings.mutation_rate
        copies[mutates] += self.rng.normal(
            0, settings.sigma * settings.cooling(self.age), mutates.sum()
        )
        if settings.hush_rate:
            # In a mute team hearing weights drift, until any sound would do harm and silence is
            # for good. A hush costs such a team nothing, and lets it start over.
            copies[np.ix_(self.rng.random(len(copies)) < settings.hush_rate, self.on_channel)] = 0
        self.arrays["genomes"] = copies
