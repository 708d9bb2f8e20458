"""The signaling game's picture, with the features of the object and of the candidates."""

import math
from collections.abc import Sequence

from comm_envs.core.arrays import Array
from comm_envs.games.referential.config import ReferentialConfig
from comm_envs.games.signaling.game import SignalGame
from comm_envs.games.signaling.viewer import RECEIVER, SENDER, SignalViewer
from comm_envs.rendering.canvas import INK, MUTED, PANEL, PAPER, Canvas, Color, blend

_LONGEST_ROW, _MOST_SHOWN = 12, 64


class ReferentialViewer(SignalViewer):
    size = (800, 476)
    config: ReferentialConfig
    title, subject = "Referential game", "object"

    def _note(self, batch: SignalGame) -> None:
        super()._note(batch)
        seen = batch.observations["receiver"][self.world, 0, self.config.heard_size :]
        self._candidates = seen.reshape(-1, self.config.width).copy()

    def _draw_seen(self, canvas: Canvas, guess_color: Color) -> None:
        table, bounds = self.config.feature_table(), self.config.feature_range
        _draw_features(canvas, table[self._concept], bounds, (SENDER - 54, 204, 108, 84))
        choices = self._candidates if len(self._candidates) else table
        if self.steps and 0 <= self._guess < len(choices):
            _draw_features(canvas, choices[self._guess], bounds, (RECEIVER - 54, 204, 108, 84))
        title = "candidates" if len(self._candidates) else "objects"
        if len(choices) > _MOST_SHOWN:
            title = f"the first {_MOST_SHOWN} of {len(choices):,} {title}"
        canvas.box((16, 332, 768, 128), PANEL)
        canvas.text(title, (400, 346), 14, MUTED)
        self._draw_choices(canvas, choices[:_MOST_SHOWN], guess_color)

    def _draw_choices(self, canvas: Canvas, choices: Array, guess_color: Color) -> None:
        count, features = choices.shape
        shape = features + 2 if features <= _LONGEST_ROW else 1.7  # a cell's width over its height
        across = max(range(1, count + 1), key=lambda n: min(752 / n / shape, 96 / -(-count // n)))
        height = 96 / -(-count // across)
        width = min(752 / across, max(shape * min(height, 26), 1.7 * height))
        for place, own in enumerate(choices):
            x, y = 400 + (place % across - across / 2) * width, 360 + place // across * height
            if self.steps and place == self._guess:
                canvas.box((x, y, width, height), guess_color, 2, corner=4)
            canvas.text(str(place), (x + 11, y + height / 2), 10, MUTED)
            room = min(width - 24, 18 * features)
            tall = min(height - 6, min(room / features, 18) if features <= _LONGEST_ROW else room)
            rect = x + 20, y + (height - tall) / 2, room, tall
            _draw_features(canvas, own, self.config.feature_range, rect)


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
