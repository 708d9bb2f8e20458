"""The dialogue game, where most searches settle for a one-way code, so that many are begun."""

from collections.abc import Mapping
from typing import Any

from agents.presets.neutral import Preset, whole_episodes
from comm_envs.games.dialogue.config import DialogueConfig


class DialoguePreset(Preset):
    algorithm = "cmaes"
    ends_when_flawless = True
    config: DialogueConfig

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        own = {"generations": 600, "sigma": 1.0} if algorithm == "cmaes" else {}
        if algorithm == "neat":  # every questioner meets every answerer
            own = {"population": 30}
        return super().defaults(algorithm, given) | own

    def training_defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Large steps and weight decay keep a code open to change. A bonus for entropy would make
        the questions random, and the answerer would learn to ignore them."""
        schedule = {"anneal": 10, "tryouts": 32, "tryout_length": 10}
        steps = {"learning_rate": 0.03, "weight_decay": 0.25, "entropy": 0.0}
        return whole_episodes(self.config.episode_steps) | schedule | steps
