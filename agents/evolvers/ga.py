"""The mu-lambda genetic algorithm of Marocco and Nolfi, which the 2012 study tried to repeat."""

import numpy as np

from agents.evolvers.fixed import FixedSettings, FixedTopologyEvolver
from comm_envs.core.batch import Array
from comm_envs.core.options import option


class GaSettings(FixedSettings):
    survivors: float = option(0.2, "The share of genomes that is copied on", gt=0, le=1)
    mutation_rate: float = option(0.1, "The share of a copy's parameters that mutate", gt=0, le=1)
    crossover: float = option(
        0.0, "The share of a copy's parameters taken from a second survivor", ge=0, le=0.5
    )


class GeneticAlgorithm(FixedTopologyEvolver):
    """Mu-lambda GA: mutated copies of the best genomes replace the whole population."""

    Settings = GaSettings
    settings: GaSettings

    def _begin(self) -> None:
        self.arrays = {"genomes": self.first_vectors(self.settings.population)}

    def _sample(self) -> Array:
        return self.arrays["genomes"]

    def _update(self, vectors: Array, fitness: Array) -> None:
        settings = self.settings
        best = np.argsort(-fitness, kind="stable")[
            : max(1, round(settings.survivors * len(fitness)))
        ]
        copies = vectors[np.resize(best, len(vectors))]
        if settings.crossover:
            mates = vectors[self.rng.choice(best, len(vectors))]
            copies = np.where(self.rng.random(copies.shape) < settings.crossover, mates, copies)
        mutates = self.rng.random(copies.shape) < settings.mutation_rate
        copies[mutates] += self.rng.normal(0, settings.sigma, mutates.sum())
        self.arrays["genomes"] = copies
