"""The signaling game's picture, with the jammed waveform and the budget that is left."""

from comm_envs.games.jamming.config import JammedConfig
from comm_envs.games.jamming.game import JammedSignalGame
from comm_envs.games.signaling.viewer import SignalViewer
from comm_envs.rendering.canvas import BAD, INK, MUTED, PANEL, Canvas

_BAR = (236, 336, 368, 16)


class JammedViewer(SignalViewer):
    size = (800, 372)
    config: JammedConfig
    title, arriving = "Jammed signaling game", "jammed"

    def _note(self, batch: JammedSignalGame) -> None:  # type: ignore[override]
        super()._note(batch)
        self._left = float(batch.budgets[self.world])

    def _draw(self, canvas: Canvas) -> None:
        super()._draw(canvas)
        (left, top, width, height), budget = _BAR, self.config.jam_budget
        canvas.text("jammer's budget", (left - 14, top + height / 2), 14, MUTED, "midright")
        canvas.box(_BAR, PANEL, corner=4)
        if self._left:
            canvas.box((left, top, width * self._left / budget, height), BAD, corner=4)
        text = f"{self._left:.2f} of {budget:g} left"
        canvas.text(text, (left + width + 14, top + height / 2), 14, INK, "midleft")
