"""A robot's senses together, for both physics back ends."""

from comm_envs.compiled.draws import Streams, normal
from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import (
    WIDTH,
    Lanes,
    load,
    local_lanes,
)
from comm_envs.core.arrays import Array, Mask
from comm_envs.games.navigation.config import SONAR
from comm_envs.games.navigation.crowds import Crowd
from comm_envs.games.navigation.hearing import listen
from comm_envs.games.navigation.obstacles import (
    Obstacles,
)
from comm_envs.games.navigation.sonar import RAYS, cast_rays, write_sonar
from comm_envs.games.navigation.world import (
    FIRST_EAR,
    Rules,
    features,
    observe,
    pose_of,
    said_row,
)

_SONARS = len(SONAR)


@helper
def sensed_reaches(rules: Rules) -> tuple[float, float]:
    """The distances between centers past which a robot misses another, BY_SONAR and BY_EAR."""
    return 2 * rules.robot_radius + rules.sonar_range, rules.hearing_radius


@helper
def sense(
    rules: Rules,
    obstacles: Obstacles,
    crowd: Crowd,
    robots: Array,
    observations: Array,
    first: int,
    live: Lanes,
) -> None:
    """Write the sonar, the hearing and each robot's own speech in the live worlds."""
    ranges, heard, channels = local_lanes(RAYS), local_lanes(4), int(rules.channels)
    for robot in range(len(robots)):
        pose, row = pose_of(robots, robot, first), robot * features(rules)
        cast_rays(rules, obstacles, crowd, robots, robot, first, pose, ranges)
        write_sonar(rules, ranges, observations, row, first, live)
        row += FIRST_EAR
        for channel in range(channels):
            listen(rules, crowd, robots, robot, first, pose, said_row(channel), heard)
            for quadrant in range(4):
                observe(observations, row + 4 * channel + quadrant, first, live, heard[quadrant])
        for channel in range(channels if rules.hear_self else 0):
            said = load(robots, (robot, said_row(channel), first))
            observe(observations, row + 4 * channels + channel, first, live, said)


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
            sigma += rules.hearing_noise * (0 <= feature - FIRST_EAR < 4 * rules.channels)
            if sigma > 0:
                noisy = observations[row, world] + sigma * normal(streams, world)
                observations[row, world] = min(max(noisy, 0.0), 1.0)
