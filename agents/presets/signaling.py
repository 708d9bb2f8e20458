"""The signaling and referential games: the paper's co-evolution, and graded searches."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.networks.network import Activation
from agents.networks.wiring import Style
from agents.presets.neutral import Preset, whole_episodes
from comm_envs.core.arrays import Array
from comm_envs.core.rollout import Outcome
from comm_envs.games.signaling.config import ChannelConfig, SignalConfig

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
# For objects that are too many to list, or unequally likely.
_SAMPLED = {"generations": 1000, "trials": 128, "common_trials": True, "validate_every": 20}
_SAMPLED_NETWORKS = {
    "population": 128,
    "hidden": 8,
    "initial_spread": 0.1,
    "sigma": 0.05,
    "patience": 0,
}
_EPISODE_BUDGET = 5_000_000


class SignalingPreset(Preset):
    algorithm = "neat"
    # Saturated sigmoids tie in float32, which would turn right answers into wrong ones.
    style = Style(dtype=np.float64, rests_first=True, stretches=False)
    self_connected_outputs = True
    batch_worlds = 16_384
    progress = 0.03
    ends_when_flawless = True
    config: ChannelConfig

    def __init__(self, config: ChannelConfig) -> None:
        super().__init__(config)
        self._cases = len(config.pool.trained) if config.is_listed else 1
        if not config.is_listed:
            self.algorithm = "es"  # NEAT's pairs would be chosen on a small sample each

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        config = self.config
        if not config.is_listed:
            return (_PAPER if algorithm == "neat" else _GRADED | _SAMPLED_NETWORKS) | _SAMPLED
        if algorithm == "neat":
            # The best of 400 pairs on one random trial a concept is only the luckiest.
            validates = config.is_random and str(given.get("stopping")).lower() != "paper"
            return _PAPER | {"validate_every": 10 if validates else 0}
        trials = _GRADED["trials"] if config.is_random else 1
        episodes = _GRADED["population"] * trials * len(config.pool.trained)
        return _GRADED | {"generations": min(max(_EPISODE_BUDGET // episodes, 1000), 10_000)}

    def training_defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        config = self.config
        defaults = whole_episodes(config.window) | {"entropy": 0.0}
        if isinstance(config, SignalConfig) and not len(config.pool.held_out):
            defaults["bumps"] = config.size + 1  # one for each concept, so that none merge
        if config.noise:  # the distances between signals are settled early
            defaults |= {"anneal": 15, "tryouts": 6, "tryout_length": 5}
            defaults["validation_episodes"] = 16_384
        model = "gru" if config.receiver_sees() else "positional"  # candidates must be compared
        if str(given.get("model", model)).lower() == "positional":
            defaults |= {"model": "positional", "optimizer": "adam", "learning_rate": 0.03}
        return defaults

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

    def output_activation(self, role: str, has_answer: bool) -> Activation:
        is_bounded = self.config.amplitude == "limited" and not self.config.alphabet
        return "sigmoid" if role == "sender" and is_bounded else "identity"

    def fitness(self, outcome: Outcome, losses: Array | None) -> Array:
        if losses is None:  # a team's mean is then minus its errors in one pass over the concepts
            return outcome.returns * self._cases
        return -losses
