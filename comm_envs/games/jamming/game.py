"""The jammed signaling game as a batch environment."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from comm_envs.core.arrays import Mask
from comm_envs.games.jamming import rules
from comm_envs.games.jamming.config import JammedConfig
from comm_envs.games.jamming.scripted import JAMMERS, JammedTeam, LevelsTeam
from comm_envs.games.signaling.game import SignalGame


class JammedSignalGame(SignalGame):
    """A sender must get a concept across while a jammer, within its budget, bends the signal."""

    Config = JammedConfig
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {
        **{name: functools.partial(JammedTeam, jammer=jammer) for name, jammer in JAMMERS.items()},
        "levels": LevelsTeam,
    }
    viewer = "comm_envs.games.jamming.viewer:JammedViewer"
    language_analysis = "comm_envs.games.jamming.language:JammedLanguage"
    baseline_preset = "agents.presets.jamming:JammingPreset"
    config: JammedConfig

    def __init__(self, config: JammedConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        self.budgets, self._scratch = np.zeros((2, self.num_worlds))
        """What each world's jammer may still add, as a Euclidean norm."""
        self._most = config.jam_budget

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        super()._reset(mask, starts)
        seen = self.observation_rows[1 + self.config.channels :]
        rules.start_episodes(mask, self._most, self.budgets, seen)

    def _step(self) -> None:
        was_finished = self.terminated.copy()
        super()._step()
        rules.jam(
            was_finished,
            self._most,
            self.action_rows,
            self.budgets,
            self._scratch,
            self.observation_rows,
            self.reward_rows,
        )
