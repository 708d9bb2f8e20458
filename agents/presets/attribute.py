"""The attribute game. Evolution suits only its small worlds."""

import math
from collections.abc import Mapping
from typing import Any

from agents.networks.network import Activation
from agents.presets.neutral import Preset, whole_episodes
from comm_envs.core.arrays import Array
from comm_envs.core.rollout import Outcome
from comm_envs.games.attribute.config import AttributeConfig

_SAMPLED_TRIALS = 256


class AttributePreset(Preset):
    algorithm = "es"
    ends_when_flawless = True
    config: AttributeConfig

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        is_listed = self.config.pool.can_be_listed
        shared = {
            "generations": 1500,
            "trials": 4 if is_listed else _SAMPLED_TRIALS,
            "validation_trials": 32 if is_listed else 8 * _SAMPLED_TRIALS,
            "validate_every": 20,
        }
        own = {"hidden": 12, "population": 200, "half_life": 500} if algorithm == "es" else {}
        return super().defaults(algorithm, given) | shared | own

    def training_defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults = whole_episodes(self.config.episode_steps) | {"entropy": 0.0}
        if str(given.get("model", "positional")).lower() == "positional":
            rate = 0.14 if self._length_pressure else 0.2
            defaults |= {"model": "positional", "optimizer": "adam", "learning_rate": rate}
        else:
            defaults |= {"anneal": 60, "hidden": 128}
        if self.config.pool.weights is not None:  # rare objects must come up often enough
            defaults |= {"anneal": 16, "updates": 200, "validation_episodes": 8192}
        if self._length_pressure:
            defaults |= {"entropy": round(self._length_pressure, 2), "repeats": 2}
        if self.warm_up_options(0.0):
            defaults["warm_up"] = defaults["anneal"] * 9 // 10
        return defaults

    @property
    def _length_pressure(self) -> float:
        """A symbol must cost a fair part of the cross-entropy that it can save, or none is cut."""
        config = self.config
        return 0.19 * math.log(config.alphabet) if config.stop_symbol and config.length_cost else 0

    def warm_up_options(self, progress: float) -> Mapping[str, Any]:
        pressure = self._length_pressure
        return {"length_cost": pressure} if pressure > self.config.length_cost else {}

    def output_activation(self, role: str, has_answer: bool) -> Activation:
        return "identity"

    def fitness(self, outcome: Outcome, losses: Array | None) -> Array:
        """By the reward, which counts each attribute and the length, where accuracy does not."""
        return outcome.returns if losses is None else outcome.returns - 1 - losses
