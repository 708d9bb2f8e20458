"""The attribute game. Evolution suits only its small worlds."""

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

    def output_activation(self, role: str, has_answer: bool) -> Activation:
        return "identity"

    def fitness(self, outcome: Outcome, losses: Array | None) -> Array:
        """By the reward, which counts each attribute and the length, where accuracy does not."""
        return outcome.returns if losses is None else outcome.returns - 1 - losses
