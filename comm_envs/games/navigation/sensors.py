"""Sonar and hearing, for both physics back ends."""

import numpy as np

from comm_envs.compiled.draws import Streams, normal, uniform
from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    full_like,
    least_positive,
    load,
    local_lanes,
    maximum,
    minimum,
    sqrt,
    store,
    where,
)
from comm_envs.core.arrays import Array, Mask
from comm_envs.games.navigation.config import HEARING, SONAR
from comm_envs.games.navigation.obstacles import (
    ALONG_X,
    ALONG_Y,
    LENGTH,
    RADIUS,
    START_X,
    START_Y,
    Obstacles,
    from_axis,
)
from comm_envs.games.navigation.world import (
    HEADING,
    MISSED,
    MORE_SAID,
    SAID,
    Rules,
    X,
    Y,
    clip,
    cos_sin,
    features,
    said_row,
)

SONAR_ANGLES = (
    (90, 50), (30, 10), (-10, -30), (-50, -90), (-90, -130), (-150, -170), (170, 150), (130, 90),
)  # fmt: skip
"""The Pioneer 3-DX's rays, in degrees from the heading. Each value averages a pair."""

# The 16 rays lie on 7 lines, and one intersection serves both directions of a line.
_LINE_ANGLES = sorted({angle % 180 for pair in SONAR_ANGLES for angle in pair})
_LINES = len(_LINE_ANGLES)
_RAYS = 2 * _LINES
_COS, _SIN = np.cos(np.radians(_LINE_ANGLES)), np.sin(np.radians(_LINE_ANGLES))
_PAIRS = np.array(
    [[_LINE_ANGLES.index(a % 180) + _LINES * (a < 0) for a in pair] for pair in SONAR_ANGLES]
)
_SONARS, _FIRST_EAR = len(SONAR), HEARING.start

Pose = tuple[Lanes, Lanes, Lanes, Lanes]
"""x, y, and the cosine and sine of the heading."""


@helper
def observe(observations: Array, row: int, first: int, live: Lanes, value: Lanes) -> None:
    store(observations, (row, first), where(live, value, load(observations, (row, first))))


@helper
def _offset(robots: Array, other: int, first: int, pose: Pose) -> tuple[Lanes, Lanes, Lanes]:
    """How far another robot lies ahead and to the left, and the square of its distance."""
    x, y, cos, sin = pose
    dx, dy = load(robots, (other, X, first)) - x, load(robots, (other, Y, first)) - y
    return dx * cos + dy * sin, dy * cos - dx * sin, dx * dx + dy * dy


@helper
def _pose(robots: Array, robot: int, first: int) -> Pose:
    cos, sin = cos_sin(load(robots, (robot, HEADING, first)))
    return load(robots, (robot, X, first)), load(robots, (robot, Y, first)), cos, sin


@helper
def _open_ears(rules: Rules, nearest: Lanes, heard: Lanes, like: Lanes) -> None:
    for quadrant in range(4):
        nearest[quadrant] = full_like(like, rules.hearing_radius**2 * (1 + 1e-7))
        heard[quadrant] = full_like(like, 0.0)


@helper
def _hear(nearest: Lanes, heard: Lanes, offset: tuple[Lanes, Lanes, Lanes], said: Lanes) -> None:
    """Keep what was said in its speaker's quadrant, if nobody nearer has spoken there."""
    ahead, left, squared = offset
    # Signs along the two diagonals give the quadrant, so no angle can wrap around.
    a, b = ahead + left, ahead - left
    within = ((a >= 0) & (b > 0), (a > 0) & (b <= 0), (a <= 0) & (b < 0), (a < 0) & (b >= 0))
    for quadrant in range(4):
        closer = within[quadrant] & (squared < nearest[quadrant])
        nearest[quadrant] = where(closer, squared, nearest[quadrant])
        heard[quadrant] = where(closer, said, heard[quadrant])


@helper
def _listen(rules: Rules, robots: Array, robot: int, first: int, row: int, heard: Lanes) -> None:
    """What a robot hears of one row of the others' quantities, or with -1 their numbers from 1."""
    nearest, pose = local_lanes(4), _pose(robots, robot, first)
    _open_ears(rules, nearest, heard, pose[0])
    for other in range(len(robots)):
        if other != robot:
            said = load(robots, (other, row, first)) if row >= 0 else full_like(pose[0], other + 1)
            _hear(nearest, heard, _offset(robots, other, first, pose), said)
    _drop_missed(rules, robots, robot, first, heard)


@helper
def _drop_missed(rules: Rules, robots: Array, robot: int, first: int, heard: Lanes) -> None:
    for quadrant in range(4 if rules.hearing_dropout else 0):
        is_missed = load(robots, (robot, MISSED + quadrant, first)) > 0.0
        heard[quadrant] = where(is_missed, 0.0, heard[quadrant])


@helper
def draw_misses(rules: Rules, robots: Array, streams: Streams, first: int, live: Mask) -> None:
    for world in range(first, min(first + WIDTH, len(streams))):
        for robot in range(len(robots) if live[world] else 0):
            for row in range(MISSED, MORE_SAID):
                robots[robot, row, world] = uniform(streams, world) < rules.hearing_dropout


@helper
def find_speakers(rules: Rules, robots: Array, speakers: Array, first: int) -> None:
    """Write whom each robot hears into [robots, quadrants, worlds], counting from 1."""
    heard = local_lanes(4)
    for robot in range(len(robots)):
        _listen(rules, robots, robot, first, -1, heard)
        for quadrant in range(4):
            store(speakers, (robot, quadrant, first), heard[quadrant])


@helper
def hear_more(rules: Rules, robots: Array, observations: Array, first: int, live: Lanes) -> None:
    """Write the channels after the first, and each robot's own speech."""
    heard, channels = local_lanes(4), int(rules.channels)
    for robot in range(len(robots)):
        row = robot * features(rules) + _FIRST_EAR
        for channel in range(1, channels):
            _listen(rules, robots, robot, first, said_row(channel), heard)
            for quadrant in range(4):
                observe(observations, row + 4 * channel + quadrant, first, live, heard[quadrant])
        for channel in range(channels if rules.hear_self else 0):
            said = load(robots, (robot, said_row(channel), first))
            observe(observations, row + 4 * channels + channel, first, live, said)


@helper
def _meet_disc(ranges: Lanes, offset: tuple[Lanes, Lanes, Lanes], radius: float) -> None:
    ahead, left, squared = offset
    for line in range(_LINES):
        along = ahead * _COS[line] + left * _SIN[line]
        half_chord = sqrt(along * along - (squared - radius * radius))  # NaN for a miss
        ranges[line] = least_positive(along - half_chord, ranges[line])
        ranges[_LINES + line] = least_positive(-along - half_chord, ranges[_LINES + line])


@helper
def _meet_obstacle(ranges: Lanes, obstacle: Array, pose: Pose) -> None:
    """A ray meets one of the round ends first, or else the straight side that faces the robot."""
    x, y, cos, sin = pose
    ux, uy, length, radius = (
        obstacle[ALONG_X],
        obstacle[ALONG_Y],
        obstacle[LENGTH],
        obstacle[RADIUS],
    )
    for end in (0.0, 1.0):
        dx, dy = (
            obstacle[START_X] + end * length * ux - x,
            obstacle[START_Y] + end * length * uy - y,
        )
        _meet_disc(ranges, (dx * cos + dy * sin, dy * cos - dx * sin, dx * dx + dy * dy), radius)
    dx, dy = x - obstacle[START_X], y - obstacle[START_Y]
    along, across = dx * ux + dy * uy, dy * ux - dx * uy
    to_side = where(across > 0.0, radius - across, -across - radius)
    heading_along, heading_across = cos * ux + sin * uy, sin * ux - cos * uy
    for line in range(_LINES):
        distance = to_side / (heading_across * _COS[line] + heading_along * _SIN[line])
        place = along + distance * (heading_along * _COS[line] - heading_across * _SIN[line])
        hits = (place >= 0.0) & (place <= length) & (abs(across) > radius)
        ranges[line] = least_positive(where(hits, distance, -1.0), ranges[line])
        back = _LINES + line
        ranges[back] = least_positive(where(hits, -distance, -1.0), ranges[back])


@helper
def sense(
    rules: Rules, obstacles: Obstacles, robots: Array, observations: Array, first: int, live: Lanes
) -> None:
    """Write the sonar and the first channel's hearing in the live worlds."""
    ranges, nearest, heard = local_lanes(_RAYS), local_lanes(4), local_lanes(4)
    body, reach = rules.robot_radius, rules.robot_radius + rules.sonar_range
    for robot in range(len(robots)):
        x, y, cos, sin = pose = _pose(robots, robot, first)
        for line in range(_LINES):
            per_x = 1.0 / (cos * _COS[line] - sin * _SIN[line])
            per_y = 1.0 / (sin * _COS[line] + cos * _SIN[line])
            west, east = -x * per_x, (rules.arena_size - x) * per_x
            south, north = -y * per_y, (rules.arena_size - y) * per_y
            ranges[line] = minimum(maximum(west, east), maximum(south, north))
            ranges[_LINES + line] = -maximum(minimum(west, east), minimum(south, north))
        _open_ears(rules, nearest, heard, x)
        for other in range(len(robots)):
            if other == robot:
                continue
            offset = _offset(robots, other, first, pose)
            _hear(nearest, heard, offset, load(robots, (other, SAID, first)))
            if any_lane(offset[2] < (reach + body) ** 2 * 1.001):
                _meet_disc(ranges, offset, body)
        _drop_missed(rules, robots, robot, first, heard)
        if obstacles is not None:
            for each in range(len(obstacles)):
                dx, dy = from_axis(obstacles[each], x, y)
                if any_lane(dx * dx + dy * dy < (reach + obstacles[each, RADIUS]) ** 2 * 1.001):
                    _meet_obstacle(ranges, obstacles[each], pose)
        for ray in range(_RAYS):
            ranges[ray] = clip((reach - ranges[ray]) * (1 / rules.sonar_range), 0.0, 1.0)
        row = robot * features(rules)
        for sonar in range(_SONARS):
            mean = (ranges[_PAIRS[sonar, 0]] + ranges[_PAIRS[sonar, 1]]) * 0.5
            observe(observations, row + sonar, first, live, mean)
        for quadrant in range(4):
            observe(observations, row + _FIRST_EAR + quadrant, first, live, heard[quadrant])


@helper
def add_noise(rules: Rules, observations: Array, streams: Streams, first: int, live: Mask) -> None:
    if rules.sensor_noise == 0 and rules.hearing_noise == 0:
        return
    for world in range(first, min(first + WIDTH, len(streams))):
        if not live[world]:
            continue
        for row in range(len(observations)):
            feature = row % features(rules)
            sigma = rules.sensor_noise * (feature < _SONARS)
            sigma += rules.hearing_noise * (0 <= feature - _FIRST_EAR < 4 * rules.channels)
            if sigma > 0:
                noisy = observations[row, world] + sigma * normal(streams, world)
                observations[row, world] = min(max(noisy, 0.0), 1.0)
