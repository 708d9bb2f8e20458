"""The object, the growing message and the guess."""

from comm_envs.games.attribute.config import STOP, AttributeConfig
from comm_envs.games.attribute.game import AttributeGame
from comm_envs.rendering.canvas import BAD, GOOD, INK, MUTED, PANEL, Canvas, Color
from comm_envs.rendering.symbols import draw_attributes, draw_symbols
from comm_envs.rendering.viewer import Viewer

_SENDER, _RECEIVER, _PANEL_WIDTH = 16, 584, 200
_MESSAGE = (236, 96, 328, 200)


class AttributeViewer(Viewer):
    size = (800, 336)
    fps = 2
    config: AttributeConfig

    def _note(self, batch: AttributeGame) -> None:
        world = self.world
        if self.steps == 0:
            self._object = self.config.world.codes[batch.objects[world]].tolist()
            self._is_held_out = bool(self.config.pool.is_held_out[batch.objects[world]])
            self._sent: list[int] = []
            self._heard: list[int] = []
            return
        if batch.lengths[world] > len(self._sent):
            self._sent.append(int(batch.actions["sender"][world, 0, 0]))
        if (seen := batch.observations["receiver"][world, 0]).any():
            self._heard.append(int(seen.argmax()))
        self._guess = batch.actions["receiver"][world, 0].astype(int).tolist()

    def _draw(self, canvas: Canvas) -> None:
        config = self.config
        canvas.text("Attribute game", (16, 24), 17, INK, "midleft", True)
        canvas.text(f"step {self.steps} / {config.episode_steps}", (784, 24), 14, MUTED, "midright")
        seen = "sender sees" + " (held out)" * self._is_held_out
        guessed = "receiver's guess" + " so far" * (not self.finished)
        for left, title in ((_SENDER, seen), (_RECEIVER, guessed)):
            canvas.box((left, 48, _PANEL_WIDTH, 272), PANEL)
            canvas.text(title, (left + _PANEL_WIDTH / 2, 70), 14, MUTED)
        self._draw_values(canvas, _SENDER, self._object, [INK] * len(self._object))
        if self.steps:
            pairs = zip(self._guess, self._object, strict=True)
            colors = [(GOOD if a == b else BAD) if self.finished else MUTED for a, b in pairs]
            self._draw_values(canvas, _RECEIVER, self._guess, colors)
        if self.finished:
            verdict, color = ("right", GOOD) if self.success else ("wrong", BAD)
            canvas.text(verdict, (_RECEIVER + _PANEL_WIDTH / 2, 302), 14, color, bold=True)
        left, top, width, height = _MESSAGE
        messages = (
            {"sent": self._sent, "heard": self._heard} if config.noise else {"message": self._sent}
        )
        pitch, stop = (height + 24) / len(messages), STOP if config.stop_symbol else None
        for place, (title, symbols) in enumerate(messages.items()):
            y = top + place * pitch
            canvas.text(title, (left + width / 2, y - 26), 14, MUTED)
            draw_symbols(canvas, (left, y, width, pitch - 44), symbols, config.message_length, stop)

    def _draw_values(
        self, canvas: Canvas, left: int, codes: list[int], colors: list[Color]
    ) -> None:
        world = self.config.world
        values = [own[code] for own, code in zip(world.values, codes, strict=True)]
        draw_attributes(
            canvas, (left + 12, 88, _PANEL_WIDTH - 24, 200), world.names, values, colors
        )
