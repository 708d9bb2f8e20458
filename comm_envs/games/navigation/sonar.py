"""The sonar's rays, and how far each gets."""

import numpy as np

from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import (
    Lanes,
    any_lane,
    least_positive,
    maximum,
    minimum,
    sqrt,
    where,
)
from comm_envs.core.arrays import Array
from comm_envs.games.navigation.config import SONAR
from comm_envs.games.navigation.crowds import BY_SONAR, Crowd, neighbor, neighbors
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
    Offset,
    Pose,
    Rules,
    clip,
    observe,
    offset_of,
)

SONAR_ANGLES = (
    (90, 50), (30, 10), (-10, -30), (-50, -90), (-90, -130), (-150, -170), (170, 150), (130, 90),
)  # fmt: skip
"""The Pioneer 3-DX's rays, in degrees from the heading. Each value averages a pair."""

# The 16 rays lie on 7 lines, and one intersection serves both directions of a line.
_LINE_ANGLES = sorted({angle % 180 for pair in SONAR_ANGLES for angle in pair})
_LINES = len(_LINE_ANGLES)
RAYS = 2 * _LINES
_COS, _SIN = np.cos(np.radians(_LINE_ANGLES)), np.sin(np.radians(_LINE_ANGLES))
_PAIRS = np.array(
    [[_LINE_ANGLES.index(a % 180) + _LINES * (a < 0) for a in pair] for pair in SONAR_ANGLES]
)
_SONARS = len(SONAR)


@helper
def _meet_walls(rules: Rules, ranges: Lanes, pose: Pose) -> None:
    """Begin each ray's range with its distance to the arena's walls."""
    x, y, cos, sin = pose
    for line in range(_LINES):
        per_x = 1.0 / (cos * _COS[line] - sin * _SIN[line])
        per_y = 1.0 / (sin * _COS[line] + cos * _SIN[line])
        west, east = -x * per_x, (rules.arena_size - x) * per_x
        south, north = -y * per_y, (rules.arena_size - y) * per_y
        ranges[line] = minimum(maximum(west, east), maximum(south, north))
        ranges[_LINES + line] = -maximum(minimum(west, east), minimum(south, north))


@helper
def _meet_disc(ranges: Lanes, offset: Offset, radius: float) -> None:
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
def cast_rays(
    rules: Rules,
    obstacles: Obstacles,
    crowd: Crowd,
    robots: Array,
    robot: int,
    first: int,
    pose: Pose,
    ranges: Lanes,
) -> None:
    """Find how far from a robot's center each of its rays meets something."""
    body, reach = rules.robot_radius, rules.robot_radius + rules.sonar_range
    _meet_walls(rules, ranges, pose)
    for number in range(neighbors(crowd, BY_SONAR, robots, robot)):
        offset = offset_of(robots, neighbor(crowd, BY_SONAR, robot, number), first, pose)
        if any_lane(offset[2] < (reach + body) ** 2 * 1.001):
            _meet_disc(ranges, offset, body)
    if obstacles is not None:
        for each in range(len(obstacles)):
            dx, dy = from_axis(obstacles[each], pose[0], pose[1])
            if any_lane(dx * dx + dy * dy < (reach + obstacles[each, RADIUS]) ** 2 * 1.001):
                _meet_obstacle(ranges, obstacles[each], pose)


@helper
def write_sonar(
    rules: Rules, ranges: Lanes, observations: Array, row: int, first: int, live: Lanes
) -> None:
    reach = rules.robot_radius + rules.sonar_range
    for ray in range(RAYS):
        ranges[ray] = clip((reach - ranges[ray]) * (1 / rules.sonar_range), 0.0, 1.0)
    for sonar in range(_SONARS):
        mean = (ranges[_PAIRS[sonar, 0]] + ranges[_PAIRS[sonar, 1]]) * 0.5
        observe(observations, row + sonar, first, live, mean)
