"""Wheels to velocities, for both back ends, and the compiled back end's discs."""

import math

from comm_envs.compiled.draws import Streams, normal
from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    full_like,
    load,
    maximum,
    sqrt,
    store,
    where,
)
from comm_envs.core.arrays import Array, Mask
from comm_envs.games.navigation.config import LEFT, RIGHT, SPEECH
from comm_envs.games.navigation.crowds import Crowd, close_pair, were_within
from comm_envs.games.navigation.obstacles import Obstacles, slide
from comm_envs.games.navigation.world import (
    HEADING,
    LAST_X,
    LAST_Y,
    VX,
    VY,
    WHEELS,
    Rules,
    X,
    Y,
    clip,
    cos_sin,
    said_row,
    wrap,
)

_SUBSTEP_RADII = 0.5  # the furthest that a disc moves before overlaps are resolved
_PASSES = 8  # at most, to resolve a chain of overlaps
_SETTLED = 0.96  # of the touching distance: a closer pair asks for another pass


@helper
def _first_action(rules: Rules, robot: int) -> int:
    return robot * int(SPEECH + rules.channels)


@helper
def shake_wheels(
    rules: Rules, actions: Array, robots: Array, streams: Streams, first: int, live: Mask
) -> None:
    """Draw the motor noise. The noisy wheels go into `robots`: the actions are the caller's."""
    for world in range(first, min(first + WIDTH, len(streams))):
        if not live[world]:
            continue
        for robot in range(len(robots)):
            for wheel in (LEFT, RIGHT):
                told = min(max(actions[_first_action(rules, robot) + wheel, world], -1.0), 1.0)
                noisy = told + rules.motor_noise * normal(streams, world)
                robots[robot, WHEELS + wheel, world] = noisy


@helper
def _wheel(rules: Rules, actions: Array, robots: Array, robot: int, side: int, first: int) -> Lanes:
    if rules.motor_noise:
        return clip(load(robots, (robot, WHEELS + side, first)), -1.0, 1.0)
    return clip(load(actions, (_first_action(rules, robot) + side, first)), -1.0, 1.0)


@helper
def drive(rules: Rules, actions: Array, robots: Array, first: int, live: Lanes) -> None:
    """Turn and speak, and set the velocity along the heading halfway through the turn."""
    for robot in range(len(robots)):
        left = _wheel(rules, actions, robots, robot, LEFT, first)
        right = _wheel(rules, actions, robots, robot, RIGHT, first)
        for channel in range(int(rules.channels)):
            told = load(actions, (_first_action(rules, robot) + SPEECH + channel, first))
            speech = full_like(told, 1.0) if rules.beacon else clip(told, 0.0, 1.0)
            said = robot, said_row(channel), first
            store(robots, said, where(live, speech, load(robots, said)))
        speed = where(live, (left + right) * (0.5 * rules.max_speed), 0.0)
        turn = (right - left) * (0.5 * rules.max_turn_rate * rules.time_step)
        heading = load(robots, (robot, HEADING, first))
        cos, sin = cos_sin(wrap(heading + turn * 0.5))
        store(robots, (robot, VX, first), speed * cos)
        store(robots, (robot, VY, first), speed * sin)
        store(robots, (robot, HEADING, first), where(live, wrap(heading + turn), heading))
        if rules.stall_limit:
            store(robots, (robot, LAST_X, first), load(robots, (robot, X, first)))
            store(robots, (robot, LAST_Y, first), load(robots, (robot, Y, first)))


@helper
def _shift(
    rules: Rules,
    obstacles: Obstacles,
    robots: Array,
    robot: int,
    first: int,
    step: tuple[Lanes, Lanes],
    on: Lanes,
) -> None:
    """Move a disc in the lanes that are `on`, up to the walls and along obstacles.

    One that would be wedged into an obstacle stays where it was, so none can pass through.
    """
    low, high = rules.robot_radius, rules.arena_size - rules.robot_radius
    x, y = load(robots, (robot, X, first)), load(robots, (robot, Y, first))
    to_x, to_y = clip(x + step[0], low, high), clip(y + step[1], low, high)
    if obstacles is not None:
        to_x, to_y, is_clear = slide(obstacles, rules.robot_radius, rules.arena_size, to_x, to_y)
        on = on & is_clear
    store(robots, (robot, X, first), where(on, to_x, x))
    store(robots, (robot, Y, first), where(on, to_y, y))


@helper
def meeting_reach(rules: Rules) -> float:
    """Robots that start a step further apart meet in it only if a crush throws them together."""
    return 3 * rules.robot_radius + 2 * rules.max_speed * rules.time_step


@helper
def _push_apart(
    rules: Rules,
    obstacles: Obstacles,
    crowd: Crowd,
    robots: Array,
    pair: tuple[int, int],
    first: int,
    resolving: Lanes,
) -> Lanes:
    """Resolve a pair's overlap, and tell where it was deep enough to ask for another pass."""
    (robot, other), touching = pair, 2 * rules.robot_radius
    dx = load(robots, (robot, X, first)) - load(robots, (other, X, first))
    dy = load(robots, (robot, Y, first)) - load(robots, (other, Y, first))
    squared = dx * dx + dy * dy
    overlap = resolving & (squared < touching * touching)
    if not any_lane(overlap):
        return overlap
    if crowd is not None:  # or it would matter whether another world had listed this pair
        overlap = overlap & were_within(crowd, pair, meeting_reach(rules))
    push = (0.5 * touching) / sqrt(maximum(squared, 1e-12)) - 0.5
    _shift(rules, obstacles, robots, robot, first, (dx * push, dy * push), overlap)
    _shift(rules, obstacles, robots, other, first, (-dx * push, -dy * push), overlap)
    return overlap & (squared < (_SETTLED * touching) ** 2)


@helper
def move_discs(
    rules: Rules,
    obstacles: Obstacles,
    crowd: Crowd,
    pairs: int,
    robots: Array,
    first: int,
    live: Lanes,
) -> None:
    """Move frictionless discs of equal mass, and push overlapping ones apart."""
    substeps = math.ceil(rules.max_speed * rules.time_step / (_SUBSTEP_RADII * rules.robot_radius))
    dt = rules.time_step / substeps
    for _ in range(substeps):
        for robot in range(len(robots)):
            vx, vy = load(robots, (robot, VX, first)), load(robots, (robot, VY, first))
            _shift(rules, obstacles, robots, robot, first, (vx * dt, vy * dt), live)
        unsettled = live  # by lane, so that one world's crowd never costs another a pass
        for _ in range(_PASSES):
            resolving, unsettled = unsettled, live & ~live
            if crowd is None:
                for robot in range(1, len(robots)):
                    for other in range(robot):
                        deep = _push_apart(
                            rules, obstacles, crowd, robots, (robot, other), first, resolving
                        )
                        unsettled = unsettled | deep
            else:
                for number in range(pairs):
                    pair = close_pair(crowd, number)
                    deep = _push_apart(rules, obstacles, crowd, robots, pair, first, resolving)
                    unsettled = unsettled | deep
            if not any_lane(unsettled):
                break
