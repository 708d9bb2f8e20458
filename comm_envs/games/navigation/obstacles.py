"""Walls with round ends, and posts: rows of (x1, y1, x2, y2, radius), the same in every world."""

import math
from typing import Any

import numpy as np

from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import Lanes, maximum, sqrt, where
from comm_envs.core.arrays import Array
from comm_envs.games.navigation.config import NavigationConfig
from comm_envs.games.navigation.world import clip

# Columns as kernels take them: one end, the unit vector to the other, and two lengths.
START_X, START_Y, ALONG_X, ALONG_Y, LENGTH, RADIUS = range(6)
_PASSES = 2  # over all obstacles, for a disc in a corner between two
_DEEPEST = 0.96  # of a disc's radius: how near its center may come to a surface


Obstacles = Array | None
"""None if there are none, for which numba compiles kernels of their own without this code."""


def obstacle_table(config: NavigationConfig) -> Obstacles:
    rows = []
    for x, y, far_x, far_y, radius in config.obstacles:
        angle = math.atan2(far_y - y, far_x - x)
        length = math.hypot(far_x - x, far_y - y)
        rows.append((x, y, math.cos(angle), math.sin(angle), length, radius))
    return np.array(rows, np.float32) if rows else None


def gaps(obstacles: Array, places: Array) -> Array:
    """[..., obstacles]: how far each of [..., (x, y)] places lies from each surface."""
    offsets = places[..., None, :] - obstacles[:, START_X : START_Y + 1]
    directions = obstacles[:, ALONG_X : ALONG_Y + 1]
    along = (offsets * directions).sum(-1).clip(0, obstacles[:, LENGTH])
    return np.linalg.norm(offsets - along[..., None] * directions, axis=-1) - obstacles[:, RADIUS]


@helper
def _away(obstacle: Array, dx: Any, dy: Any, along: Any) -> tuple[Any, Any]:
    return dx - along * obstacle[ALONG_X], dy - along * obstacle[ALONG_Y]


@helper
def from_axis(obstacle: Array, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """The way to a point from the nearest one on an obstacle's center line."""
    dx, dy = x - obstacle[START_X], y - obstacle[START_Y]
    along = dx * obstacle[ALONG_X] + dy * obstacle[ALONG_Y]
    return _away(obstacle, dx, dy, clip(along, 0.0, obstacle[LENGTH]))


@helper
def is_free(obstacles: Obstacles, x: float, y: float, radius: float) -> bool:
    """Whether one disc touches no obstacle."""
    if obstacles is None:
        return True
    for row in range(len(obstacles)):
        obstacle = obstacles[row]
        dx, dy = x - obstacle[START_X], y - obstacle[START_Y]
        along = dx * obstacle[ALONG_X] + dy * obstacle[ALONG_Y]
        dx, dy = _away(obstacle, dx, dy, min(max(along, 0.0), obstacle[LENGTH]))
        if dx * dx + dy * dy < (radius + obstacle[RADIUS]) ** 2:
            return False
    return True


@helper
def slide(
    obstacles: Array, body: float, arena_size: float, x: Lanes, y: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """A disc's place once obstacles have pushed it out, and whether it is then clear of them."""
    for _ in range(_PASSES):
        for row in range(len(obstacles)):
            dx, dy = from_axis(obstacles[row], x, y)
            distance = sqrt(maximum(dx * dx + dy * dy, 1e-12))
            push = (body + obstacles[row, RADIUS]) / distance - 1.0
            push = where(push > 0.0, push, 0.0)
            x = clip(x + dx * push, body, arena_size - body)
            y = clip(y + dy * push, body, arena_size - body)
    is_clear = x >= 0.0
    for row in range(len(obstacles)):
        dx, dy = from_axis(obstacles[row], x, y)
        least = _DEEPEST * body + obstacles[row, RADIUS]
        is_clear = is_clear & (dx * dx + dy * dy >= least * least)
    return x, y, is_clear
