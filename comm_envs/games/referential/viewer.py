"""The signaling game's picture, with the features of the object and of the candidates."""

from comm_envs.core.arrays import Array
from comm_envs.games.referential.config import ReferentialConfig
from comm_envs.games.signaling.game import SignalGame
from comm_envs.games.signaling.viewer import RECEIVER, SENDER, SignalViewer
from comm_envs.rendering.canvas import INK, PAPER, RULE, Canvas, Color


class ReferentialViewer(SignalViewer):
    config: ReferentialConfig
    title, subject = "Referential game", "object"

    def _note(self, batch: SignalGame) -> None:
        super()._note(batch)
        seen = batch.observations["receiver"][self.world, 0, self.config.heard_size :]
        self._candidates = seen.reshape(-1, self.config.width).copy()

    def _draw_seen(self, canvas: Canvas, guess_color: Color) -> None:
        table = self.config.feature_table()
        _draw_bits(canvas, table[self._concept], SENDER, 224)
        for place, bits in enumerate(self._candidates[:4]):
            color = guess_color if self.steps and place == self._guess else RULE
            canvas.text(str(place), (RECEIVER - 60, 208 + 20 * place), 12, color, bold=True)
            _draw_bits(canvas, bits, RECEIVER + 6, 208 + 20 * place)
        if not self.config.shown and self.steps and 0 <= self._guess < len(table):
            _draw_bits(canvas, table[self._guess], RECEIVER, 224)


def _draw_bits(canvas: Canvas, bits: Array, center: float, y: float) -> None:
    pitch = min(20, 108 / len(bits))
    for place, bit in enumerate(bits):
        rect = (center + pitch * (place - len(bits) / 2 + 0.1), y - 8, max(1, pitch * 0.8), 16)
        canvas.box(rect, INK if bit else PAPER, corner=3)
        canvas.box(rect, INK, 1, corner=3)
