"""What robots hear: the nearest speaker in each quadrant."""

from comm_envs.compiled.draws import Streams, uniform
from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import (
    WIDTH,
    Lanes,
    full_like,
    load,
    local_lanes,
    store,
    where,
)
from comm_envs.core.arrays import Array, Mask
from comm_envs.games.navigation.crowds import BY_EAR, Crowd, neighbor, neighbors
from comm_envs.games.navigation.world import (
    MISSED,
    MORE_SAID,
    Offset,
    Pose,
    Rules,
    offset_of,
    pose_of,
)


@helper
def _hear(nearest: Lanes, heard: Lanes, offset: Offset, said: Lanes) -> None:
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
def listen(
    rules: Rules,
    crowd: Crowd,
    robots: Array,
    robot: int,
    first: int,
    pose: Pose,
    row: int,
    heard: Lanes,
) -> None:
    """What a robot hears of one row of the others' quantities, or with -1 their numbers from 1."""
    nearest = local_lanes(4)
    for quadrant in range(4):
        nearest[quadrant] = full_like(pose[0], rules.hearing_radius**2 * (1 + 1e-7))
        heard[quadrant] = full_like(pose[0], 0.0)
    for number in range(neighbors(crowd, BY_EAR, robots, robot)):
        other = neighbor(crowd, BY_EAR, robot, number)
        said = load(robots, (other, row, first)) if row >= 0 else full_like(pose[0], other + 1)
        _hear(nearest, heard, offset_of(robots, other, first, pose), said)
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
def find_speakers(rules: Rules, crowd: Crowd, robots: Array, speakers: Array, first: int) -> None:
    """Write whom each robot hears into [robots, quadrants, worlds], counting from 1."""
    heard = local_lanes(4)
    for robot in range(len(robots)):
        listen(rules, crowd, robots, robot, first, pose_of(robots, robot, first), -1, heard)
        for quadrant in range(4):
            store(speakers, (robot, quadrant, first), heard[quadrant])
