"""An evolution strategy after Salimans et al. (2017): mirrored samples, ranks and Adam."""

import numpy as np

from agents.evolvers.base import CoolingSettings
from agents.evolvers.fixed import FixedSettings, FixedTopologyEvolver
from agents.networks.population import Candidates
from comm_envs.core.arrays import Array
from comm_envs.core.options import option


class EsSettings(CoolingSettings, FixedSettings):
    learning_rate: float = option(0.05, "Adam's first step size", gt=0, le=100)
    sigma_rate: float = option(
        0.05, "How fast sigma shifts from sensitive parameters to idle ones", ge=0, le=1
    )


class EvolutionStrategy(FixedTopologyEvolver):
    """Evolution strategy: follows the gradient that mirrored perturbations estimate."""

    Settings = EsSettings
    settings: EsSettings

    def _begin(self) -> None:
        self.arrays = {"mean": (mean := self.first_vectors(1)[0])}
        self.arrays |= {name: np.zeros_like(mean) for name in ("momentum", "power", "log_scale")}

    def ask(self) -> Candidates:
        return super().ask()._replace(same_episodes=2)

    def _sample(self) -> Array:
        mean, count = self.arrays["mean"], self.settings.population
        draws = self.rng.standard_normal((-(-count // 2), len(mean)))
        self._draws = np.stack([draws, -draws], axis=1).reshape(-1, len(mean))[:count]
        return mean + self.settings.sigma * np.exp(self.arrays["log_scale"]) * self._draws

    def _update(self, vectors: Array, fitness: Array) -> None:
        settings, arrays, steps = self.settings, self.arrays, self.age + 1
        _, groups, ties = np.unique(fitness, return_inverse=True, return_counts=True)
        ranks = (ties.cumsum() - (ties - 1) / 2)[groups]
        utilities = 4 * (ranks - ranks.mean()) / len(ranks) ** 2
        gradient = utilities @ self._draws
        arrays["momentum"] += 0.1 * (gradient - arrays["momentum"])
        arrays["power"] += 0.01 * (gradient**2 - arrays["power"])
        momentum, power = arrays["momentum"] / (1 - 0.9**steps), arrays["power"] / (1 - 0.99**steps)
        rate = settings.learning_rate * settings.cooling(self.age)
        arrays["mean"] += rate * np.exp(arrays["log_scale"]) * momentum / (np.sqrt(power) + 1e-12)
        # Only the sigmas' ratios adapt: on noisy scores their overall size would collapse.
        log_scale = arrays["log_scale"] + settings.sigma_rate * utilities @ self._draws**2
        arrays["log_scale"] = (log_scale - log_scale.mean()).clip(-2.5, 1.0)
