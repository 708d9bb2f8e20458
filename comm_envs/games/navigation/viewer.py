"""The arena from above, beside what each robot says."""

import colorsys
import functools
import math
from collections import deque

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.games.navigation.config import SONAR, NavigationConfig
from comm_envs.games.navigation.game import PioneerNavigation
from comm_envs.games.navigation.sonar import SONAR_ANGLES
from comm_envs.rendering.canvas import (
    BAD,
    GOOD,
    INK,
    MUTED,
    PANEL,
    PAPER,
    SERIES,
    Canvas,
    Color,
    blend,
)
from comm_envs.rendering.viewer import Viewer

_MARGIN, _SIDE = 16, 528  # of the arena, in pixels
_PANEL_LEFT, _PANEL_RIGHT = 564, 784
# A trail that does not fade and curves that do not scroll change few pixels, and keep a GIF small.
_TRAIL, _CURVE_STEPS = 40, 200
_LISTED = 4  # robots whose past speech the panel has room for
_AUDIBLE = 0.05


@functools.cache
def _color(robot: int) -> Color:
    """Okabe and Ito's first five, and then hues a golden angle apart, in three shades."""
    if robot < 5:  # their sixth is too like the targets
        return SERIES[robot]
    hue, shade = robot * 0.381966 % 1, (0.45, 0.7, 0.9)[robot % 3]
    red, green, blue = (round(255 * each) for each in colorsys.hsv_to_rgb(hue, 0.75, shade))
    return red, green, blue


class NavigationViewer(Viewer):
    size = (800, 560)
    config: NavigationConfig

    def _note(self, batch: PioneerNavigation) -> None:
        world = self.world
        if self.steps == 0:
            self._targets = batch.targets[world].astype(float)
            self._trail: deque[Array] = deque(maxlen=_TRAIL)
            self._speech: list[Array] = []
        self._robots = batch.robots[world].astype(float)
        self._sonar = batch.observations["robot"][world][:, SONAR]
        self._heard_from = batch.channel_routes()["robot.heard"][world].copy()
        self._trail.append(self._robots[:, :2])
        if len(self._speech) > _CURVE_STEPS:
            self._speech.clear()
        self._speech.append(batch.speeches[world].astype(float))

    @property
    def _scale(self) -> float:
        return _SIDE / self.config.arena_size

    def _pixels(self, places: Array) -> Array:
        return places * (self._scale, -self._scale) + (_MARGIN, _MARGIN + _SIDE)

    def _draw(self, canvas: Canvas) -> None:
        arena = (_MARGIN, _MARGIN, _SIDE, _SIDE)
        canvas.box(arena, PANEL, corner=0)
        canvas.surface.set_clip(arena)
        counts = self._draw_targets(canvas)
        trails = self._pixels(np.array(self._trail))
        for robot, trail in enumerate(trails.swapaxes(0, 1)):
            has_moved = np.diff(trail, axis=0, prepend=np.nan).any(1)
            canvas.path(trail[has_moved], blend(_color(robot), PANEL, 0.67), 2)
        self._draw_obstacles(canvas)
        self._draw_sonar(canvas)
        self._draw_hearing(canvas)
        self._draw_robots(canvas)
        for at, label, color in counts:
            canvas.text(label, at, 14, color, bold=True)
        canvas.surface.set_clip(None)
        canvas.box((_MARGIN - 3, _MARGIN - 3, _SIDE + 6, _SIDE + 6), INK, 3, corner=2)
        self._draw_panel(canvas)

    def _draw_targets(self, canvas: Canvas) -> list[tuple[Array, str, Color]]:
        config, labels = self.config, []
        room, radius = config.n_robots // config.n_targets, config.target_radius * self._scale
        for target in self._targets:
            count = (np.hypot(*(self._robots[:, :2] - target).T) <= config.target_radius).sum()
            color, center = BAD if count > room else GOOD, self._pixels(target)
            canvas.disc(center, radius, blend(color, PANEL, 4 / 6 if count >= room else 5 / 6))
            canvas.disc(center, radius, blend(color, PANEL, 0.3), 2)
            inward = 1 if target[1] > config.arena_size / 2 else -1
            labels.append(
                (center + np.array([0, inward * (radius + 13)]), f"{count} / {room}", color)
            )
        return labels

    def _draw_obstacles(self, canvas: Canvas) -> None:
        for *ends, radius in self.config.obstacles:
            start, end = self._pixels(np.reshape(ends, (2, 2)))
            size, angle = max(radius * self._scale, 1.5), math.atan2(*(end - start)[::-1])
            aside = size * np.array([-math.sin(angle), math.cos(angle)])
            canvas.polygon([start + aside, end + aside, end - aside, start - aside], MUTED)
            canvas.disc(start, size, MUTED)
            canvas.disc(end, size, MUTED)

    def _draw_sonar(self, canvas: Canvas) -> None:
        """Both rays of a pair are drawn as long as the one value that they give, if it is not 0."""
        config = self.config
        angles = self._robots[:, 2, None] + np.radians(SONAR_ANGLES).ravel()
        rays = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        values = self._sonar.repeat(2, 1)
        reach = config.robot_radius + (1 - values) * config.sonar_range
        for robot, center in enumerate(self._robots[:, :2]):
            start, ends = (
                self._pixels(center),
                self._pixels(center + rays[robot] * reach[robot, :, None]),
            )
            for end, value in zip(ends.tolist(), values[robot], strict=True):
                if value > 0:
                    canvas.line(start, end, blend(MUTED, PANEL, 0.5))

    def _draw_hearing(self, canvas: Canvas) -> None:
        """An arrow from each speaker to those who hear it, as heavy as the speech is loud."""
        places, body = self._robots[:, :2], self.config.robot_radius * self._scale
        for listener, speakers in enumerate(self._heard_from):
            for speaker in speakers[speakers >= 0].tolist():
                said = self._speech[-1][speaker].max()
                start, end = self._pixels(places[[speaker, listener]])
                along = (end - start) / np.hypot(*(end - start))
                aside = np.array([-along[1], along[0]]) * 5  # so that a reply has its own lane
                if said > _AUDIBLE:
                    color, tip = (
                        blend(_color(speaker), PANEL, 0.5 - 0.5 * said),
                        end + aside - along * body,
                    )
                    canvas.line(start + aside, tip - along * 8, color, 1 + round(2 * said))
                    canvas.arrow_head(tip, along, 12, color)

    def _draw_robots(self, canvas: Canvas) -> None:
        body = self.config.robot_radius * self._scale
        for robot, (*place, heading) in enumerate(self._robots):
            center, color, said = (
                self._pixels(np.array(place)),
                _color(robot),
                self._speech[-1][robot].max(),
            )
            if said > _AUDIBLE:
                canvas.disc(center, body * (1.1 + 0.4 * said), blend(color, PANEL, 0.5), 2)
            canvas.disc(center, body, color)
            facing = np.array([np.cos(heading), -np.sin(heading)])
            canvas.arrow_head(center + facing * body * 0.9, facing, body * 0.48, PAPER)
            if body > 12:
                canvas.text(str(robot), center - facing * body * 0.2, 13, PAPER, bold=True)

    def _draw_panel(self, canvas: Canvas) -> None:
        left, right, config = _PANEL_LEFT, _PANEL_RIGHT, self.config
        canvas.text("Pioneer navigation", (left, 26), 17, INK, "midleft", True)
        paid = config.max_cycles if self.finished else self.steps  # a cut-off pays for the rest
        rows = {
            "step": f"{self.steps} / {config.max_cycles}",
            "fitness": f"{self.earned / paid:.3f}" if paid else "-",
        }
        for line, (name, value) in enumerate(rows.items()):
            canvas.text(name, (left, 60 + 24 * line), 14, MUTED, "midleft")
            canvas.text(value, (right, 60 + 24 * line), 14, INK, "midright")
        if self.finished:
            verdict = ("solved", GOOD) if self.success else ("not solved", BAD)
            canvas.text(verdict[0], (right, 108), 14, verdict[1], "midright", True)
        if config.n_robots <= _LISTED:
            self._draw_speech_curves(canvas)
        else:
            self._draw_speech_bars(canvas)
        for line, (name, color) in enumerate(
            (("hears", INK), ("trail", blend(INK, PAPER, 0.6)), ("sonar", blend(MUTED, PANEL, 0.5)))
        ):
            y = 482 + 24 * line
            canvas.line((left, y), (left + 28, y), color, 1 if name == "sonar" else 2)
            canvas.text(
                {"hears": "speaker to listener", "sonar": "sonar echo"}.get(name, name),
                (left + 44, y),
                13,
                MUTED,
                "midleft",
            )
        canvas.arrow_head(np.array([left + 34, 482]), np.array([1, 0]), 11, INK)

    def _draw_speech_curves(self, canvas: Canvas) -> None:
        """Each further channel is paler."""
        left, right, speech = _PANEL_LEFT, _PANEL_RIGHT, np.array(self._speech)
        steps = min(self.config.max_cycles, _CURVE_STEPS)
        xs = np.linspace(left + 4, right - 4, steps + 1)[: len(speech)]
        for robot, now in enumerate(speech[-1]):
            top, color = 150 + 82 * robot, _color(robot)
            canvas.text(f"robot {robot} says", (left, top - 12), 13, color, "midleft", True)
            levels = "  ".join(f"{level:.2f}" for level in now[:3])
            canvas.text(levels, (right, top - 12), 13, INK, "midright")
            canvas.box((left, top, right - left, 48), PANEL, corner=4)
            for channel, said in reversed(list(enumerate(speech[:, robot].T))):
                shade = blend(color, PANEL, channel / len(now))
                ys = np.rint(top + 43 - 38 * said)
                is_corner = np.diff(ys, 2, prepend=np.nan, append=np.nan) != 0
                canvas.path(np.column_stack([xs, ys])[is_corner], shade, 2)

    def _draw_speech_bars(self, canvas: Canvas) -> None:
        """A cell for each robot, with a bar for each channel."""
        canvas.text("what each robot says", (_PANEL_LEFT, 138), 13, INK, "midleft", True)
        speech = self._speech[-1]
        across = math.ceil(math.sqrt(len(speech) / 6))
        width = (_PANEL_RIGHT - _PANEL_LEFT) / across
        height = min(40, 304 / math.ceil(len(speech) / across))
        label = 26 if height >= 14 and width >= 60 else 0
        for robot, said in enumerate(speech):
            x, y = _PANEL_LEFT + robot % across * width, 152 + robot // across * height
            room, pitch, color = width - label - 4, (height - 3) / len(said), _color(robot)
            if label:
                canvas.text(str(robot), (x, y + height / 2 - 2), 12, color, "midleft", True)
            canvas.box((x + label, y, room, height - 3), PANEL, corner=0)
            for channel, level in enumerate(said):
                bar = (x + label, y + channel * pitch, 2 + (room - 2) * level, max(pitch - 1, 1))
                canvas.box(bar, color, corner=0)
