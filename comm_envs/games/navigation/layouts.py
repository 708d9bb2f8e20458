"""Where targets and robots start: drawn at random, or given and checked."""

import math

import numpy as np

from comm_envs.compiled.draws import Streams, uniform
from comm_envs.compiled.jit import helper
from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError
from comm_envs.games.navigation.obstacles import Obstacles, gaps, is_free
from comm_envs.games.navigation.world import HEADING, Rules, X, Y

_PLACE_TRIES = 1000
_TOLERANCE = 1e-5  # in m, so that a layout that only touches survives rounding


@helper
def _is_clear(discs: Array, count: int, world: int, x: float, y: float, distance: float) -> bool:
    for disc in range(count):
        if (discs[disc, X, world] - x) ** 2 + (discs[disc, Y, world] - y) ** 2 < distance**2:
            return False
    return True


@helper
def _scatter(
    rules: Rules,
    obstacles: Obstacles,
    discs: Array,
    radius: float,
    others: Array,
    placed: int,
    streams: Streams,
    world: int,
) -> bool:
    """Place discs apart from each other and from the first `placed` discs of the other kind."""
    span, apart = rules.arena_size - 2 * radius, rules.robot_radius + rules.target_radius
    for disc in range(len(discs)):
        for _ in range(_PLACE_TRIES):
            x, y = radius + span * uniform(streams, world), radius + span * uniform(streams, world)
            if (
                _is_clear(discs, disc, world, x, y, 2 * radius)
                and _is_clear(others, placed, world, x, y, apart)
                and is_free(obstacles, x, y, radius)
            ):
                discs[disc, X, world], discs[disc, Y, world] = x, y
                break
        else:
            return False
    return True


@helper
def draw_layout(
    rules: Rules,
    obstacles: Obstacles,
    robots: Array,
    targets: Array,
    given: tuple[bool, bool],
    tries: int,
    streams: Streams,
    world: int,
) -> bool:
    """Draw whichever of (robots, targets) is not `given`, and tell whether there was room."""
    has_robots, has_targets = given
    for _ in range(tries):
        if not has_targets and not _scatter(
            rules,
            obstacles,
            targets,
            rules.target_radius,
            robots,
            len(robots) * has_robots,
            streams,
            world,
        ):
            continue
        if has_robots:
            return True
        if _scatter(
            rules, obstacles, robots, rules.robot_radius, targets, len(targets), streams, world
        ):
            for robot in range(len(robots)):
                robots[robot, HEADING, world] = (2 * uniform(streams, world) - 1) * math.pi
            return True
    return False


def check_discs(
    kind: str, discs: Array, radius: float, arena_size: float, obstacles: Obstacles
) -> None:
    """Refuse [worlds, discs, (x, y, ...)] that are not finite, cross a wall or overlap anything."""
    if not np.isfinite(discs).all():
        raise UsageError(f"the {kind}s of a layout must be finite numbers")
    places = discs[..., :2].astype(np.float64)
    outside = (np.abs(places - arena_size / 2) > arena_size / 2 - radius + _TOLERANCE).any((0, 2))
    if outside.any():
        raise UsageError(f"{kind} {outside.argmax()} does not lie wholly inside the arena")
    if obstacles is not None:
        for disc in range(discs.shape[1]):
            nearest = gaps(obstacles, np.unique(places[:, disc], axis=0)).min(0)
            if nearest.min() < radius - _TOLERANCE:
                raise UsageError(f"{kind} {disc} overlaps obstacle {nearest.argmin()}")
    for disc in range(1, discs.shape[1]):
        apart = np.linalg.norm(places[:, :disc] - places[:, disc, None], axis=2).min(0)
        if apart.min() < 2 * radius - _TOLERANCE:
            raise UsageError(f"{kind}s {apart.argmin()} and {disc} overlap")
