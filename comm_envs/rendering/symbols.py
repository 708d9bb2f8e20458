"""Messages of symbols and lists of attributes, as any game's viewer may draw them."""

import math
from collections.abc import Sequence

from comm_envs.rendering.canvas import INK, MUTED, PANEL, PAPER, RULE, SERIES, Canvas, Color, blend

_LARGEST_TILE = 56
_MOST_ATTRIBUTES = 9


def draw_symbols(
    canvas: Canvas,
    rect: Sequence[float],
    symbols: Sequence[int],
    room: int,
    stop: int | None = None,
) -> None:
    """A tile for each of `room` symbols, in rows that fit the rectangle. Unused ones are empty."""
    left, top, width, height = rect
    pitch = next(
        (
            size
            for size in range(_LARGEST_TILE, 3, -1)
            if (width // size) * (height // size) >= room
        ),
        3,
    )
    across = min(room, int(width // pitch))
    left += (width - across * pitch) / 2
    for place in range(room):
        x, y = left + place % across * pitch, top + place // across * pitch
        tile = (x + 1, y + 1, pitch - 2, pitch - 2)
        if place >= len(symbols):
            canvas.box(tile, RULE, 1, corner=4)
            continue
        symbol = symbols[place]
        color = PANEL if symbol == stop else blend(SERIES[symbol % len(SERIES)], PAPER, 0.55)
        canvas.box(tile, color, corner=4)
        text = "stop" if symbol == stop else str(symbol)
        if pitch >= 14:
            canvas.text(
                text,
                (x + pitch / 2, y + pitch / 2),
                math.ceil(pitch / max(2.4, 0.85 * len(text))),
                INK,
            )


def draw_attributes(
    canvas: Canvas,
    rect: Sequence[float],
    names: Sequence[str],
    values: Sequence[str],
    colors: Sequence[Color],
) -> None:
    """A line for each attribute, with its name on the left and its value on the right."""
    left, top, width, height = rect
    shown = len(names) if len(names) <= _MOST_ATTRIBUTES else _MOST_ATTRIBUTES - 1
    pitch = min(40, height / min(len(names), _MOST_ATTRIBUTES))
    for line in range(shown):
        y = top + (line + 0.5) * pitch
        canvas.text(_clipped(names[line], 12), (left, y), 13, MUTED, "midleft")
        canvas.text(
            _clipped(values[line], 9), (left + width, y), 15, colors[line], "midright", True
        )
    if shown < len(names):
        canvas.text(
            f"and {len(names) - shown} more",
            (left, top + (shown + 0.5) * pitch),
            13,
            MUTED,
            "midleft",
        )


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
