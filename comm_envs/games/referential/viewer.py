"""The signaling game's picture, with the features of the object and of the candidates."""

import math
from collections.abc import Sequence

from comm_envs.core.arrays import Array
from comm_envs.games.referential.config import ReferentialConfig
from comm_envs.games.signaling.game import SignalGame
from comm_envs.games.signaling.viewer import RECEIVER, SENDER, SignalViewer
from comm_envs.rendering.canvas import INK, PAPER, Canvas, Color, blend

_LONGEST_ROW = 12


class ReferentialViewer(SignalViewer):
    config: ReferentialConfig
    title, subject = "Referential game", "object"

    def _note(self, batch: SignalGame) -> None:
        super()._note(batch)
        seen = batch.observations["receiver"][self.world, 0, self.config.heard_size :]
        self._candidates = seen.reshape(-1, self.config.width).copy()

    def _draw_seen(self, canvas: Canvas, guess_color: Color) -> None:
        table, bounds = self.config.feature_table(), self.config.feature_range
        _draw_features(canvas, table[self._concept], bounds, (SENDER - 54, 204, 108, 84))
        shown = self._candidates
        if not len(shown) and self.steps and 0 <= self._guess < len(table):
            _draw_features(canvas, table[self._guess], bounds, (RECEIVER - 54, 204, 108, 84))
        if len(shown):
            # Rows of a few features lie one above the other, and squares side by side.
            is_row = shown.shape[1] <= _LONGEST_ROW
            across = -(-len(shown) // 4) if is_row else math.ceil(math.sqrt(1.5 * len(shown)))
            width, height = 136 / across, 92 / -(-len(shown) // across)
        for place, features in enumerate(shown):
            x, y = RECEIVER - 68 + place % across * width, 196 + place // across * height
            if self.steps and place == self._guess:
                canvas.box(
                    (x, y, width, min(height, 24) if is_row else min(height, width)),
                    guess_color,
                    2,
                    corner=4,
                )
            _draw_features(canvas, features, bounds, (x + 4, y + 4, width - 8, height - 8))


def _draw_features(
    canvas: Canvas, features: Array, bounds: tuple[float, float], rect: Sequence[float]
) -> None:
    """A cell for each feature, darker for more. Many make a square, as in an image."""
    (left, top, width, height), (low, high) = rect, bounds
    is_row = len(features) <= _LONGEST_ROW
    across = len(features) if is_row else math.ceil(math.sqrt(len(features)))
    pitch = max(0.2, min(18, width / across, height / -(-len(features) // across)))
    left += (width - across * pitch) / 2
    for place, value in enumerate(features.tolist()):
        x, y = left + place % across * pitch, top + place // across * pitch
        color = blend(PAPER, INK, (value - low) / (high - low))
        if is_row and pitch > 5:
            canvas.box((x + 1, y, pitch - 2, pitch - 2), color, corner=3)
            canvas.box((x + 1, y, pitch - 2, pitch - 2), INK, 1, corner=3)
        else:
            canvas.box((x, y, math.ceil(pitch), math.ceil(pitch)), color, corner=0)
