"""The referential game as a batch environment."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from comm_envs.core.arrays import Array, Mask
from comm_envs.games.referential.config import ReferentialConfig
from comm_envs.games.referential.rules import show_candidates
from comm_envs.games.referential.scripted import ScriptedPicker
from comm_envs.games.signaling.game import SignalGame


class ReferentialGame(SignalGame):
    """A sender sees one object's binary features, and the receiver must pick that object."""

    Config = ReferentialConfig
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {"scripted": ScriptedPicker}
    viewer = "comm_envs.games.referential.viewer:ReferentialViewer"
    config: ReferentialConfig

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        super()._reset(mask, starts)
        if shown := self.config.shown:
            show_candidates(
                mask,
                self.concepts,
                self._drawn,
                self._held_out,
                self._table,
                self.streams,
                np.zeros(shown, np.int32),
                self.answers,
                self.observation_rows[-shown * self.config.width :],
            )

    def speaker_meanings(self) -> dict[str, dict[str, Array]]:
        columns = self._table[self.concepts].T.astype(np.int64)
        return {"sender": {f"feature {i}": column for i, column in enumerate(columns)}}
