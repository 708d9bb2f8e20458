"""The signaling game as a batch environment."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from comm_envs.compiled.channel import Line
from comm_envs.core.arrays import Array, Mask
from comm_envs.core.config import GameConfig
from comm_envs.games.guessing import GuessingGame
from comm_envs.games.signaling import rules
from comm_envs.games.signaling.config import ChannelConfig, SignalConfig
from comm_envs.games.signaling.scripted import ScriptedPair
from comm_envs.objects.pools import checked_numbers


class SignalGame(GuessingGame):
    """A sender sees one of several concepts and has one window of samples to get it across."""

    Config: ClassVar[type[GameConfig]] = SignalConfig
    default_seat = "receiver_0"
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {"scripted": ScriptedPair}
    start_names = ("concept",)
    viewer = "comm_envs.games.signaling.viewer:SignalViewer"
    language_analysis = "comm_envs.games.signaling.language:SignalLanguage"
    baseline_preset = "agents.presets.signaling:SignalingPreset"
    config: ChannelConfig

    def __init__(self, config: ChannelConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        self._pool = config.pool
        self._progress = np.zeros((4, self.num_worlds), np.int32)
        sender, receiver = self.roles["sender"], self.roles["receiver"]
        line = Line(
            first_action=0,
            first_heard=sender.observation_size,
            channels=config.channels,
            alphabet=config.alphabet or 0,
            symbol_scores=sender.action_size // config.channels,
            low=config.sample_range[0],
            high=config.sample_range[1],
            noise=config.noise,
        )
        self._line = tuple(line)  # numba takes a plain tuple much faster than a named one
        self._rules = self._line, config.window, receiver.action_size

    @functools.cached_property
    def _table(self) -> Array:
        return self.config.feature_table()

    def __getstate__(self) -> dict[str, Any]:
        """A copy finds a user's table through its options, and does not hold it twice."""
        return {name: value for name, value in vars(self).items() if name != "_table"}

    @property
    def concepts(self) -> Array:
        return self._progress[rules.CONCEPT]

    @property
    def answers(self) -> Array:
        """The right guess in each world: the concept, or its place among the candidates."""
        return self._progress[rules.ANSWER]

    @property
    def guesses(self) -> Array:
        """The guess that was scored, in each finished world."""
        return self._progress[rules.GUESS]

    @property
    def steps_taken(self) -> Array:
        return self._progress[rules.STEPS]

    def scores(self, returns: Array) -> Array:
        return returns + 1.0

    def chance(self, held_out: bool = False) -> float:
        pool = self._pool
        return 1 / len(pool.tested_held_out) if held_out else float(pool.shares.max())

    def speaker_meanings(self) -> dict[str, dict[str, Array]]:
        return {"sender": {"concept": self._table[self.concepts, 0]}}

    def right_answers(self) -> dict[str, Array]:
        return {"receiver.guess": self.answers}

    def test_starts(self) -> dict[str, Array]:
        return {"concept": self._pool.trained} if self.config.is_listed else {}

    def held_out_starts(self) -> dict[str, Array]:
        return {"concept": self._pool.tested_held_out} if len(self._pool.held_out) else {}

    def _check_starts(self, starts: Mapping[str, Any]) -> dict[str, Any]:
        concepts = self._per_world("concept", starts["concept"], ())
        return {"concept": checked_numbers("concept", concepts, self._pool.count)}

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        if starts:
            np.copyto(self.concepts, starts["concept"], where=mask)
        else:
            self._pool.draw(self.streams, mask, self.concepts)
        rules.start_episodes(self._line, mask, self._table, self._progress, self.observation_rows)

    def _step(self) -> None:
        rules.step_episodes(
            *self._rules,
            self.action_rows,
            self.streams,
            self._progress,
            self.observation_rows,
            self.reward_row,
            self.flag_rows,
        )
