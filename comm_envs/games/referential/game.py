"""The referential game as a batch environment."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from comm_envs.core.arrays import Array, Mask
from comm_envs.core.attachments import Attachment
from comm_envs.games.referential import rules
from comm_envs.games.referential.config import ReferentialConfig
from comm_envs.games.referential.pools import LabeledPool
from comm_envs.games.referential.scripted import ScriptedPicker
from comm_envs.games.signaling.game import SignalGame
from comm_envs.objects.sources import description

_NO_ROWS = np.empty(0, np.int32)


class ReferentialGame(SignalGame):
    """A sender sees one object's features, and the receiver must pick that object."""

    Config = ReferentialConfig
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {"scripted": ScriptedPicker}
    viewer = "comm_envs.games.referential.viewer:ReferentialViewer"
    config: ReferentialConfig

    def __init__(self, config: ReferentialConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        self._shown, pool = config.shown, self._pool
        self._kinds = (pool.trained, pool.held_out, _NO_ROWS, _NO_ROWS, _NO_ROWS)
        if isinstance(pool, LabeledPool):
            self._kinds = (
                pool.trained_labels,
                pool.held_out_labels,
                pool.labels,
                pool.rows,
                pool.first,
            )

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        super()._reset(mask, starts)
        if self._shown:
            rules.show_candidates(
                mask,
                self.concepts,
                self._pool.is_held_out,
                *self._kinds,
                self._table,
                self.streams,
                np.zeros(self._shown, np.int32),
                self.answers,
                self.observation_rows[-self._shown * self._table.shape[1] :],
            )

    def chance(self, held_out: bool = False) -> float:
        """A silent receiver does best to pick the likeliest object or label that it sees."""
        pool = self._pool
        if not self._shown:
            return super().chance(held_out)
        shares: Array
        if isinstance(pool, LabeledPool):
            counts = np.bincount(pool.labels[pool.tested_held_out if held_out else pool.trained])
            shares, kinds = counts[counts > 0], len(self._kinds[held_out])
        else:
            shares = np.ones(len(pool.held_out)) if held_out else pool.shares
            kinds = len(shares)
        rivals = min(self._shown, kinds) - 1
        if len(shares) == kinds and not np.ptp(shares):
            return 1 / (rivals + 1)
        # The chance that no distractor is likelier, for the likeliest target, the next, and so on.
        rarer = kinds - 1 - np.arange(len(shares))
        unrivaled = np.prod(
            [(rarer - each).clip(0) / (kinds - 1 - each) for each in range(rivals)], axis=0
        )
        return float((np.sort(shares)[::-1] * unrivaled).sum() / shares.sum())

    def speaker_meanings(self) -> dict[str, dict[str, Array]]:
        config = self.config
        if config.labels is not None:
            return {"sender": {str(config.label): config.labels[self.concepts]}}
        columns = self._table[self.concepts].T
        if isinstance(config.objects, Attachment):
            return {
                "sender": dict(zip(description(config.objects)["columns"], columns, strict=True))
            }
        return {"sender": {f"feature {i}": each.astype(np.int64) for i, each in enumerate(columns)}}
