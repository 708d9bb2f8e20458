"""The few strokes that viewers draw with."""

import functools
import importlib.util
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.rendering.library import load_pygame

Color = tuple[int, int, int]
Point = Sequence[float] | Array

PAPER: Color = (255, 255, 255)
PANEL: Color = (246, 247, 249)
RULE: Color = (214, 218, 224)
MUTED: Color = (110, 118, 130)
INK: Color = (30, 36, 46)
GOOD: Color = (0, 140, 100)
BAD: Color = (200, 60, 40)
# Okabe and Ito's colors, which color-blind readers can tell apart.
SERIES: tuple[Color, ...] = (
    (0, 114, 178), (213, 94, 0), (204, 121, 167), (230, 159, 0), (86, 180, 233), (0, 158, 115),
)  # fmt: skip


def blend(color: Color, toward: Color, share: float) -> Color:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(color, toward, strict=True))
    return red, green, blue


def palette() -> list[int]:
    """Colors that cover what viewers draw. One palette for all frames keeps a GIF small."""
    colors = [PAPER, RULE]
    for color in (INK, MUTED, GOOD, BAD, *SERIES):
        colors += [blend(color, PANEL, step / 6) for step in range(7)]
    cube = itertools.product((0, 85, 170, 255), repeat=3)
    return [channel for color in (*colors, *cube) for channel in color]


@functools.lru_cache(maxsize=2048)
def _lettering(text: str, size: int, color: Color, bold: bool) -> Any:
    pygame = load_pygame()
    if not pygame.font.get_init():
        pygame.font.init()
    # matplotlib's font looks the same everywhere; finding it does not import matplotlib.
    spec = importlib.util.find_spec("matplotlib")
    fonts = Path(str(spec and spec.origin)).parent / "mpl-data/fonts/ttf"
    font = pygame.font.Font(fonts / f"DejaVuSans{'-Bold' if bold else ''}.ttf", size)
    return font.render(text, True, color)


class Canvas:
    """A picture that a viewer paints on.

    Args:
        size: `(width, height)`, in pixels.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.surface = load_pygame().Surface(size)
        self.surface.fill(PAPER)

    def text(
        self,
        text: str,
        at: Point,
        size: int = 14,
        color: Color = INK,
        anchor: str = "center",
        bold: bool = False,
    ) -> None:
        """Write a line of text.

        Args:
            text: What to write.
            at: `(x, y)`, in pixels from the top left.
            size: The font's size.
            color: `(red, green, blue)`, each from 0 to 255.
            anchor: The point of the text that lies there, as pygame's `Rect` names it.
            bold: Whether it is bold.
        """
        image = _lettering(text, size, color, bold)
        self.surface.blit(image, image.get_rect(**{anchor: (round(at[0]), round(at[1]))}))

    def box(self, rect: Sequence[float], color: Color, width: int = 0, corner: int = 6) -> None:
        """Draw a rectangle.

        Args:
            rect: `(left, top, width, height)`.
            color: `(red, green, blue)`, each from 0 to 255.
            width: The outline's width in pixels; 0 fills the shape.
            corner: The radius of its corners.
        """
        load_pygame().draw.rect(self.surface, color, rect, width, border_radius=corner)

    def disc(self, at: Point, radius: float, color: Color, width: int = 0) -> None:
        """Draw a circle.

        Args:
            at: `(x, y)`, in pixels from the top left.
            radius: In pixels.
            color: `(red, green, blue)`, each from 0 to 255.
            width: The outline's width in pixels; 0 fills the shape.
        """
        load_pygame().draw.aacircle(self.surface, color, tuple(at), max(radius, 1), width)

    def line(self, start: Point, end: Point, color: Color, width: int = 1) -> None:
        """Draw a line.

        Args:
            start: `(x, y)`, in pixels from the top left.
            end: Its other end.
            color: `(red, green, blue)`, each from 0 to 255.
            width: In pixels.
        """
        load_pygame().draw.aaline(self.surface, color, tuple(start), tuple(end), width)

    def path(self, points: Array, color: Color, width: int = 1) -> None:
        """Draw lines from each point to the next.

        Args:
            points: `[points, 2]`.
            color: `(red, green, blue)`, each from 0 to 255.
            width: In pixels.
        """
        draw_line = load_pygame().draw.aaline
        for start, end in itertools.pairwise(points.tolist()):
            draw_line(self.surface, color, start, end, width)

    def arrow_head(self, tip: Array, direction: Array, length: float, color: Color) -> None:
        back, side = (
            tip - direction * length,
            np.array([-direction[1], direction[0]]) * length / 2.4,
        )
        self.polygon([tip, back + side, back - side], color)

    def polygon(self, points: Sequence[Point], color: Color) -> None:
        """Fill a polygon.

        Args:
            points: `[corners, 2]`.
            color: `(red, green, blue)`, each from 0 to 255.
        """
        corners = list(map(tuple, points))
        load_pygame().draw.polygon(self.surface, color, corners)
        load_pygame().draw.aalines(self.surface, color, True, corners)

    def pixels(self) -> Array:
        width, height = self.surface.get_size()
        data = bytearray(load_pygame().image.tobytes(self.surface, "RGB"))
        return np.frombuffer(data, np.uint8).reshape(height, width, 3)
