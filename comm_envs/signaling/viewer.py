"""The concept, the growing waveform and the guess."""

import numpy as np

from comm_envs.core.batch import Array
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
    blend,
)
from comm_envs.rendering.viewer import Viewer
from comm_envs.signaling.config import ChannelConfig, ReferentialConfig
from comm_envs.signaling.game import SignalGame

_SENDER, _RECEIVER = 88, 712  # the panels' centers
_LEFT, _RIGHT, _TOP, _BOTTOM = 236, 604, 96, 280


class SignalViewer(Viewer):
    size = (800, 336)
    fps = 4
    config: ChannelConfig

    def _note(self, batch: SignalGame) -> None:
        config, world = self.config, self.world
        seen = batch.observations["receiver"][world, 0]
        if self.steps == 0:
            self._concept, self._answer = int(batch.concepts[world]), int(batch.answers[world])
            self._candidates = (
                seen[config.heard_size :].reshape(config.shown, -1).copy() if config.shown else None
            )
            self._sent: list[Array] = []
            self._heard: list[Array] = []
            return
        sent, heard = batch.actions["sender"][world, 0], seen[: config.heard_size]
        if config.alphabet:
            heard = heard.reshape(config.channels, -1).argmax(1)
            sent = (
                sent.reshape(config.channels, -1).argmax(1) if config.continuous_actions else sent
            )
        else:
            sent = sent.clip(*config.sample_range)
        self._sent.append(sent.astype(float))
        self._heard.append(heard.astype(float))
        guess = batch.actions["receiver"][world, 0]
        self._guess = int(
            guess.argmax() if len(guess) > 1 else np.rint(guess[0].clip(-1, config.answers))
        )

    def _draw(self, canvas: Canvas) -> None:
        config = self.config
        is_object = isinstance(config, ReferentialConfig)
        table = config.feature_table()
        canvas.text(
            "Referential game" if is_object else "Signaling game",
            (16, 24),
            17,
            INK,
            "midleft",
            True,
        )
        canvas.text(f"step {self.steps} / {config.window}", (784, 24), 14, MUTED, "midright")
        for center, title in ((_SENDER, "sender"), (_RECEIVER, "receiver")):
            canvas.box((center - 72, 48, 144, 272), PANEL)
            canvas.text(title, (center, 70), 14, MUTED)
        canvas.text("object" if is_object else "concept", (_SENDER, 116), 14)
        canvas.text(str(self._concept), (_SENDER, 164), 52, SERIES[0], bold=True)
        if is_object:
            _draw_bits(canvas, table[self._concept], _SENDER, 224)
        else:
            canvas.text(f"sees {table[self._concept, 0]:.3g}", (_SENDER, 224), 14, MUTED)
        self._draw_guess(canvas, table if is_object else None)
        self._draw_waveform(canvas)

    def _draw_guess(self, canvas: Canvas, table: Array | None) -> None:
        color = (GOOD if self.success else BAD) if self.finished else MUTED
        canvas.text("guess" if self.finished else "guess so far", (_RECEIVER, 116), 14)
        canvas.text(str(self._guess) if self.steps else "?", (_RECEIVER, 164), 52, color, bold=True)
        if self._candidates is not None:
            for place, bits in enumerate(self._candidates[:4]):
                is_picked = self.steps > 0 and place == self._guess
                canvas.text(
                    str(place),
                    (_RECEIVER - 60, 208 + 20 * place),
                    12,
                    color if is_picked else RULE,
                    bold=True,
                )
                _draw_bits(canvas, bits, _RECEIVER + 6, 208 + 20 * place)
        elif table is not None and self.steps and 0 <= self._guess < len(table):
            _draw_bits(canvas, table[self._guess], _RECEIVER, 224)
        if self.finished:
            verdict = "right" if self.success else f"wrong: it was {self._answer}"
            canvas.text(verdict, (_RECEIVER, 300), 14, color, bold=True)

    def _draw_waveform(self, canvas: Canvas) -> None:
        config = self.config
        sent, heard = (
            np.reshape(rows, (-1, config.channels)) for rows in (self._sent, self._heard)
        )
        top = config.alphabet - 1 if config.alphabet else 1.0
        low, high = (
            heard.min(initial=sent.min(initial=0.0)),
            heard.max(initial=sent.max(initial=top)),
        )
        xs = np.linspace(_LEFT, _RIGHT, config.window)

        def height(values: Array) -> Array:
            return _BOTTOM - (values - low) / (high - low) * (_BOTTOM - _TOP)

        title = "symbols" if config.alphabet else "signal"
        legend = f"{title}: sent (filled) and heard (open)" if config.noise else title
        canvas.text(legend, ((_LEFT + _RIGHT) / 2, 70), 14, MUTED)
        decade = 10 ** np.floor(np.log10((high - low) / 2))
        pitch = next(decade * k for k in (1, 2, 5, 10) if high - low <= 4 * decade * k)
        pitch = np.ceil(pitch) if config.alphabet else pitch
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
                if config.noise:
                    canvas.line(point, (point[0], y), blend(color, PAPER, 0.6))
                    canvas.disc((point[0], y), radius, PAPER)
                    canvas.disc((point[0], y), radius, color, 1)
                canvas.disc(point, radius, color)


def _draw_bits(canvas: Canvas, bits: Array, center: float, y: float) -> None:
    pitch = min(20, 108 / len(bits))
    for place, bit in enumerate(bits):
        rect = (center + pitch * (place - len(bits) / 2 + 0.1), y - 8, max(1, pitch * 0.8), 16)
        canvas.box(rect, INK if bit else PAPER, corner=3)
        canvas.box(rect, INK, 1, corner=3)
