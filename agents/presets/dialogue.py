"""The dialogue game, where most searches settle for a one-way code."""

from collections.abc import Mapping
from typing import Any

from agents.networks.network import Activation
from agents.presets.neutral import Preset, whole_episodes
from comm_envs.games.dialogue.config import DialogueConfig


class DialoguePreset(Preset):
    algorithm = "cmaes"
    ends_when_flawless = True
    config: DialogueConfig
