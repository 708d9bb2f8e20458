"""The attribute game. Evolution suits only its small worlds."""

import math
from collections.abc import Mapping
from typing import Any

from agents.networks.network import Activation
from agents.presets.neutral import Preset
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
        defaults = super().training_defaults(given) | {"segment": self.config.episode_steps}
        defaults |= {"discount": 1.0, "gae": 1.0}
        if str(given.get("model", "positional")).lower() != "positional":
            return defaults | {"generations": 60, "hidden": 128, "entropy": 0.0}
        defaults |= {"model": "positional", "optimizer": "adam", "learning_rate": 0.2, "entropy": 0}
        if self.config.pool.weights is not None:  # rare objects must come up often enough
            defaults |= {"generations": 24, "updates": 200, "validation_episodes": 8192}
        if pressure := self._length_pressure:
            warm_up = defaults["generations"] * 9 // 10
            defaults |= {
                "learning_rate": 0.12,
                "entropy": round(0.45 * pressure, 3),
                "repeats": 4,
                "warm_up": warm_up,
            }
        return defaults

    @property
    def _length_pressure(self) -> float:
        """A symbol must cost a fair part of the cross-entropy that it can save, or none is cut."""
        config = self.config
        return 0.12 * math.log(config.alphabet) if config.stop_symbol and config.length_cost else 0

    def warm_up_options(self, progress: float) -> Mapping[str, Any]:
        pressure = self._length_pressure
        return {"length_cost": pressure} if pressure > self.config.length_cost else {}

    def output_activation(self, role: str, has_answer: bool) -> Activation:
        return "identity"

    def fitness(self, outcome: Outcome, losses: Array | None) -> Array:
        """By the reward, which counts each attribute and the length, where accuracy does not."""
        return outcome.returns if losses is None else outcome.returns - 1 - losses
