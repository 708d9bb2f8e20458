"""The signaling and referential games, as tasks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.networks.network import Activation
from agents.networks.policy import NetworkPolicy, Wiring
from agents.tasks.task import Task, Training
from comm_envs.core.batch import Array
from comm_envs.core.rollout import Outcome
from comm_envs.errors import UsageError
from comm_envs.signaling.config import ChannelConfig, SignalConfig
from comm_envs.signaling.game import SignalGame

_PAPER = {
    "generations": 10_000,
    "population": 20,
    "trials": 1,
    "common_trials": False,
    "graded": False,
}
_GRADED: dict[str, Any] = {
    "population": 48,
    "trials": 16,
    "validate_every": 20,
    "validation_trials": 1024,
    "hidden": (0, 3),
    "initial_spread": 0.7,
    "patience": 60,
}
_EPISODE_BUDGET = 5_000_000
_MAX_TEAM_EPISODES = 1_000_000
_CONFIRMING_EPISODES = 1000
_HUGE = 1e100
_MISS_SCALE = 3.0  # much lower, and a search gives up on hard concepts to perfect the rest
_SAFE_LOSS = 0.001


class SignalingTask(Task):
    default_algorithm = "neat"
    batch_worlds = 16_384
    progress = 0.03
    self_connected_outputs = True
    config: ChannelConfig

    def _wirings(self) -> dict[str, Wiring]:
        config = self.config
        choices = {
            "sender": config.alphabet or 0,
            "receiver": config.answers if config.decoding == "classification" else 0,
        }
        # Saturated sigmoids tie in float32, which would turn right answers into wrong ones.
        return {
            name: Wiring(role, np.float64, True, False, choices[name] * config.continuous_actions)
            for name, role in config.roles().items()
        }

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        if algorithm == "neat":
            # The best of 400 pairs on one random trial a concept is only the luckiest.
            validates = self.config.is_random and str(given.get("stopping")).lower() != "paper"
            return _PAPER | {"validate_every": 10 if validates else 0}
        episodes = _GRADED["population"] * self.trials(_GRADED["trials"])[1]
        return _GRADED | {"generations": min(max(_EPISODE_BUDGET // episodes, 1000), 10_000)}

    def neat_defaults(self, role: str) -> dict[str, Any]:
        config = self.config
        squashes = {
            "sender": config.amplitude == "limited" or config.alphabet,
            "receiver": config.decoding == "classification",
        }
        # The authors' files keep one species alive in this setting alone.
        keeps_one = isinstance(config, SignalConfig) and not any(squashes.values())
        return {
            "activation_default": "sigmoid" if squashes[role] else "identity",
            "species_elitism": int(keeps_one),
        }

    def output_activation(self, role: str) -> Activation:
        is_bounded = self.config.amplitude == "limited" and not self.config.alphabet
        return "sigmoid" if role == "sender" and is_bounded else "identity"

    def is_perfect(self, fitness: float, solved: float, training: Training) -> bool:
        # A graded run goes on until its answers have a margin, which is what generalizes.
        return solved == 1 and (
            not training.graded or fitness - training.success_bonus > -_SAFE_LOSS
        )

    def confirmation(self, training: Training) -> Training | None:
        needed = -(-_CONFIRMING_EPISODES // len(self.config.drawn))
        played = training.validation_trials if training.validate_every else training.trials
        if training.stopping == "paper" or not self.config.is_random or played >= needed:
            return None
        return training.model_copy(update={"validation_trials": needed})

    def is_solved(self, selection_solved: float, test_solved: float) -> bool:
        return selection_solved == 1

    def trials(self, trials: int) -> tuple[dict[str, Array], int]:
        repeats = trials if self.config.is_random else 1
        if repeats * len(self.config.drawn) > _MAX_TEAM_EPISODES:
            raise UsageError(
                f"{trials:,} trials of each concept make over {_MAX_TEAM_EPISODES:,} episodes; "
                "lower trials or validation_trials"
            )
        concepts = np.tile(self.config.drawn, repeats)
        return {"concept": concepts}, len(concepts)

    def _fitness(
        self, env: SignalGame, policy: NetworkPolicy, outcome: Outcome, training: Training
    ) -> Array:
        if not training.graded:
            # Scaled so that a team's mean is minus its errors in one pass over the concepts.
            return outcome.returns * len(self.config.drawn)
        outputs = np.nan_to_num(policy.outputs("receiver")[:, 0], nan=-_HUGE).clip(-_HUGE, _HUGE)
        if self.config.decoding == "regression":
            return -_regression_loss(outputs[:, 0] - env.answers)
        return -_classification_loss(outputs, env.answers)


def _regression_loss(misses: Array) -> Array:
    """Squared near the answer and logarithmic far from it, so that no episode drowns the rest."""
    return (2 * _MISS_SCALE) ** 2 * np.log1p((misses / _MISS_SCALE) ** 2)  # 1 at a miss of 0.5


def _classification_loss(scores: Array, answers: Array) -> Array:
    """Cross-entropy, likewise tamed."""
    scores = scores - scores.max(1, keepdims=True)
    return np.log1p(np.log(np.exp(scores).sum(1)) - scores[np.arange(len(scores)), answers])
