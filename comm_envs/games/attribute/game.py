"""The attribute game as a batch environment."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from comm_envs.core.arrays import Array, Mask
from comm_envs.games.attribute import rules
from comm_envs.games.attribute.config import AttributeConfig
from comm_envs.games.attribute.scripted import CompositionalCode, HolisticCode
from comm_envs.games.guessing import GuessingGame
from comm_envs.objects.pools import checked_numbers


class AttributeGame(GuessingGame):
    """A sender describes an object in symbols, and the receiver must name all its attributes."""

    Config = AttributeConfig
    default_seat = "receiver_0"
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {
        "compositional": CompositionalCode,
        "holistic": HolisticCode,
    }
    start_names = ("object",)
    viewer = "comm_envs.games.attribute.viewer:AttributeViewer"
    language_analysis = "comm_envs.games.attribute.language:AttributeLanguage"
    baseline_preset = "agents.presets.attribute:AttributePreset"
    config: AttributeConfig

    def __init__(self, config: AttributeConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        self._world, self._pool = config.world, config.pool
        self._first_rows = np.cumsum([0, *self._world.sizes[:-1]])
        self._progress = np.zeros((6, self.num_worlds), np.int32)
        self._rules = tuple(rules.Rules(*(getattr(config, name) for name in rules.Rules._fields)))

    @property
    def objects(self) -> Array:
        """Each world's object, by its number."""
        return self._progress[rules.OBJECT]

    @property
    def lengths(self) -> Array:
        """How many symbols each world's sender has paid for, a stop symbol included."""
        return self._progress[rules.LENGTH]

    def _check_starts(self, starts: Mapping[str, Any]) -> dict[str, Any]:
        objects = self._per_world("object", starts["object"], ())
        return {"object": checked_numbers("object", objects, self._pool.count)}

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        if starts:
            np.copyto(self.objects, starts["object"], where=mask)
        else:
            self._pool.draw(self.streams, mask, self.objects)
        rules.start_episodes(
            mask, self._world.codes, self._first_rows, self._progress, self.observation_rows
        )

    def _step(self) -> None:
        rules.step_episodes(
            self._rules,
            self._world.codes,
            self.action_rows,
            self.streams,
            self._progress,
            self.observation_rows,
            self.reward_row,
            self.flag_rows,
        )

    @property
    def steps_taken(self) -> Array:
        return self._progress[rules.STEPS]

    def chance(self, held_out: bool = False) -> float:
        return 1 / len(self._pool.tested_held_out) if held_out else float(self._pool.shares.max())

    def speaker_meanings(self) -> dict[str, dict[str, Array]]:
        return {
            "sender": dict(zip(self._world.names, self._world.codes[self.objects].T, strict=True))
        }

    def right_answers(self) -> dict[str, Array]:
        return {"receiver.guess": self._world.codes[self.objects]}

    def channel_routes(self) -> dict[str, Array]:
        is_heard = self._progress[rules.HEARD] != rules.SILENCE
        return {"receiver.heard": is_heard[:, None, None].astype(np.int32) - 1}

    def test_starts(self) -> dict[str, Array]:
        return {"object": self._pool.trained} if self._pool.can_be_listed else {}

    def held_out_starts(self) -> dict[str, Array]:
        return {"object": self._pool.tested_held_out} if len(self._pool.held_out) else {}
