"""An evolution strategy after Salimans et al. (2017): mirrored samples, ranks and Adam."""

import numpy as np
from scipy.stats import rankdata

from agents.evolvers.fixed import FixedSettings, FixedTopologyEvolver
from comm_envs.core.batch import Array
from comm_envs.core.options import option


class EsSettings(FixedSettings):
    learning_rate: float = option(0.05, "Adam's first step size", gt=0, le=100)
    half_life: int = option(1000, "Generations until the step size has halved", ge=1)
    weight_decay: float = option(0.0, "Pull toward 0, relative to the step size", ge=0, le=1)


class EvolutionStrategy(FixedTopologyEvolver):
    """Evolution strategy: follows the gradient that mirrored perturbations estimate."""

    Settings = EsSettings
    settings: EsSettings

    def _begin(self) -> None:
        mean = self.first_vectors(1)[0]
        self.arrays = {"mean": mean, "momentum": np.zeros_like(mean), "power": np.zeros_like(mean)}

    def _sample(self) -> Array:
        mean, count = self.arrays["mean"], self.settings.population
        steps = self.rng.normal(0, self.settings.sigma, (-(-count // 2), len(mean)))
        return mean + np.concatenate([steps, -steps])[:count]

    def _update(self, vectors: Array, fitness: Array) -> None:
        settings, arrays, steps = self.settings, self.arrays, self.age + 1
        ranks = rankdata(fitness)
        gradient = (ranks - ranks.mean()) @ (vectors - arrays["mean"]) / len(ranks) ** 2
        arrays["momentum"] += 0.1 * (gradient - arrays["momentum"])
        arrays["power"] += 0.01 * (gradient**2 - arrays["power"])
        momentum, power = arrays["momentum"] / (1 - 0.9**steps), arrays["power"] / (1 - 0.99**steps)
        direction = momentum / (np.sqrt(power) + 1e-12) - settings.weight_decay * arrays["mean"]
        arrays["mean"] += settings.learning_rate / (1 + self.age / settings.half_life) * direction
