"""The concept, the growing waveform and the guess."""

from typing import ClassVar

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.games.signaling.config import ChannelConfig
from comm_envs.games.signaling.game import SignalGame
from comm_envs.rendering.canvas import (
    BAD,
    GOOD,
    INK,
    MUTED,
    PANEL,
    PAPER,
    RULE,
    SERIES,
    Canvas,
    Color,
    blend,
)
from comm_envs.rendering.symbols import draw_symbols
from comm_envs.rendering.viewer import Viewer

SENDER, RECEIVER = 88, 712  # the panels' centers
_LEFT, _RIGHT, _TOP, _BOTTOM = 236, 604, 96, 280
_MOST_SYMBOLS = 1000


def _fitting_size(number: object) -> int:
    return min(52, 180 // len(str(number)))


class SignalViewer(Viewer):
    size: ClassVar[tuple[int, int]] = (800, 336)
    fps = 4
    config: ChannelConfig
    title, subject, arriving = "Signaling game", "concept", "heard"

    def _note(self, batch: SignalGame) -> None:
        world = self.world
        if self.steps == 0:
            self._concept, self._answer = int(batch.concepts[world]), int(batch.answers[world])
            self._sent: list[Array] = []
            self._heard: list[Array] = []
            return
        speech, heard = batch.contract.channels["sender to receiver"]
        guess = batch.contract.acted_field("receiver.guess")
        self._sent.append(speech.read(batch.actions["sender"][world, 0]).astype(float))
        self._heard.append(heard.read(batch.observations["receiver"][world, 0]).astype(float))
        self._guess = round(guess.read(batch.actions["receiver"][world, 0]).item())

    def _draw(self, canvas: Canvas) -> None:
        canvas.text(self.title, (16, 24), 17, INK, "midleft", True)
        canvas.text(f"step {self.steps} / {self.config.window}", (784, 24), 14, MUTED, "midright")
        for center, title in ((SENDER, "sender"), (RECEIVER, "receiver")):
            canvas.box((center - 72, 48, 144, 272), PANEL)
            canvas.text(title, (center, 70), 14, MUTED)
        canvas.text(self.subject, (SENDER, 116), 14)
        canvas.text(
            str(self._concept), (SENDER, 164), _fitting_size(self._concept), SERIES[0], bold=True
        )
        color = (GOOD if self.success else BAD) if self.finished else MUTED
        canvas.text("guess" if self.finished else "guess so far", (RECEIVER, 116), 14)
        guess = self._guess if self.steps else "?"
        canvas.text(str(guess), (RECEIVER, 164), _fitting_size(guess), color, bold=True)
        if self.finished:
            verdict = "right" if self.success else f"wrong: it was {self._answer}"
            canvas.text(verdict, (RECEIVER, 300), 14, color, bold=True)
        self._draw_seen(canvas, color)
        if self.config.alphabet:
            self._draw_symbols(canvas)
        else:
            self._draw_waveform(canvas)

    def _draw_symbols(self, canvas: Canvas) -> None:
        config = self.config
        messages = (
            {"sent": self._sent, "heard": self._heard} if config.noise else {"symbols": self._sent}
        )
        pitch, room = 224 / len(messages), config.window * config.channels
        for place, (title, steps) in enumerate(messages.items()):
            canvas.text(title, (400, 70 + place * pitch), 14, MUTED)
            symbols = np.ravel(steps).astype(int).tolist()[:_MOST_SYMBOLS]
            draw_symbols(
                canvas,
                (176, 92 + place * pitch, 448, pitch - 40),
                symbols,
                min(room, _MOST_SYMBOLS),
            )

    def _draw_seen(self, canvas: Canvas, guess_color: Color) -> None:
        feature = self.config.feature_table()[self._concept, 0]
        canvas.text(f"sees {feature:.3g}", (SENDER, 224), 14, MUTED)

    def _draw_waveform(self, canvas: Canvas) -> None:
        config = self.config
        sent, heard = (
            np.reshape(rows, (-1, config.channels)) for rows in (self._sent, self._heard)
        )
        low, high = (
            heard.min(initial=sent.min(initial=0.0)),
            heard.max(initial=sent.max(initial=1.0)),
        )
        xs = np.linspace(_LEFT, _RIGHT, config.window)

        def height(values: Array) -> Array:
            return _BOTTOM - (values - low) / (high - low) * (_BOTTOM - _TOP)

        is_disturbed = config.largest_disturbance > 0
        legend = "signal" + f": sent (filled) and {self.arriving} (open)" * is_disturbed
        canvas.text(legend, ((_LEFT + _RIGHT) / 2, 70), 14, MUTED)
        decade = 10 ** np.floor(np.log10((high - low) / 2))
        pitch = next(decade * k for k in (1, 2, 5, 10) if high - low <= 4 * decade * k)
        levels = np.arange(np.ceil(low / pitch), np.floor(high / pitch) + 1) * pitch + 0.0
        for level, y in zip(levels, height(levels), strict=True):
            canvas.line((_LEFT - 8, y), (_RIGHT + 8, y), RULE)
            canvas.text(f"{level:.3g}", (_LEFT - 14, y), 12, MUTED, "midright")
        for step in range(0, config.window, -(-config.window // 10)):
            canvas.text(str(step + 1), (xs[step], _BOTTOM + 22), 12, MUTED)
        radius = 5 if config.window <= 30 else 2
        for channel in range(config.channels):
            color = SERIES[channel % len(SERIES)]
            points = np.column_stack(
                [xs[: len(sent)] + 4 * min(channel, 3), height(sent[:, channel])]
            )
            canvas.path(points, color, 2)
            for point, y in zip(points, height(heard[:, channel]), strict=True):
                if is_disturbed:
                    canvas.line(point, (point[0], y), blend(color, PAPER, 0.6))
                    canvas.disc((point[0], y), radius, PAPER)
                    canvas.disc((point[0], y), radius, color, 1)
                canvas.disc(point, radius, color)
