"""CMA-ES, from the cmaes library."""

from typing import Any

import numpy as np

from agents.evolvers.base import AidSettings
from agents.evolvers.fixed import FixedSettings, FixedTopologyEvolver
from comm_envs.core.arrays import Array

# The library's own way to save an optimizer is pickle, so checkpoints hold these attributes.
_ADAPTED = ("mean", "sigma", "C", "p_sigma", "pc", "g")
_BOUND = 1e12  # the library fails past 1e32, where a flat fitness can lead it


class CmaSettings(AidSettings, FixedSettings):
    def numbers_held(self, parameters: int) -> int:
        return self.population * parameters**2


class CmaEs(FixedTopologyEvolver):
    """CMA-ES: adapts a full Gaussian over the parameters. Best for small networks."""

    Settings = CmaSettings
    settings: CmaSettings

    def _begin(self) -> None:
        from cmaes import CMA  # not above, since it loads half of SciPy

        settings, mean = self.settings, self.first_vectors(1)[0]
        covariance = np.eye(len(mean))
        for role, places in self.parts(np.arange(len(mean))[None]).items():
            for ears in places[0, self.topologies[role].ears]:
                covariance[np.ix_(ears, ears)] += settings.linkage
        self._cma = CMA(mean, settings.sigma, population_size=settings.population, cov=covariance)
        self._expose()

    def _expose(self) -> None:
        self.arrays = {name: getattr(self._cma, f"_{name}") for name in _ADAPTED}

    def _sample(self) -> Array:
        # `ask` would multiply two matrices for every sample, and use a generator of its own.
        axes, lengths = self._cma._eigen_decomposition()
        draws = self.rng.standard_normal((self.settings.population, len(lengths)))
        return self._cma.mean + self._cma._sigma * (draws * lengths) @ axes.T

    def _update(self, vectors: Array, fitness: Array) -> None:
        settings, cooling = self.settings, self.settings.cooling(self.age)
        self._cma.tell(list(zip(vectors, -fitness, strict=True)))
        self._cma._mean *= 1 - settings.decay * cooling**2
        if settings.half_life:  # on noisy scores, an adapted step size swings widely
            self._cma._sigma = settings.sigma * cooling
        self._expose()
        if not 1 / _BOUND < np.ptp(vectors, axis=0).max() < _BOUND:
            self.restart()

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        for name, value in self.arrays.items():
            setattr(self._cma, f"_{name}", value if value.ndim else value.item())
