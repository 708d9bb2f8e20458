"""Whole resets and steps, put together from the rules, a block of worlds at a time."""

from typing import Any

from comm_envs.compiled.draws import Streams
from comm_envs.compiled.jit import kernel
from comm_envs.compiled.lanes import WIDTH, any_lane, full_like, load, store
from comm_envs.core.arrays import TERMINATED, TRUNCATED, Array, Mask
from comm_envs.games.navigation.crowds import Crowd, before_moving, find_neighbors
from comm_envs.games.navigation.hearing import draw_misses, find_speakers
from comm_envs.games.navigation.layouts import draw_layout
from comm_envs.games.navigation.motion import drive, meeting_reach, move_discs, shake_wheels
from comm_envs.games.navigation.obstacles import Obstacles
from comm_envs.games.navigation.reward import occupy, settle
from comm_envs.games.navigation.sensors import add_noise, sense, sensed_reaches
from comm_envs.games.navigation.world import said_row, unpack

# What a call of `advance` does. The pymunk back end moves the robots between DRIVE and SETTLE.
DRIVE, MOVE, SENSE, SETTLE = 1, 2, 4, 8


@kernel
def place(
    packed_rules: tuple[Any, ...],
    obstacles: Obstacles,
    mask: Mask,
    given: tuple[bool, bool],
    tries: int,
    robots: Array,
    targets: Array,
    steps: Array,
    streams: Streams,
) -> bool:
    """Lay out the masked worlds, and tell whether there was room."""
    rules = unpack(packed_rules)
    for world in range(len(mask)):
        if mask[world]:
            if not draw_layout(rules, obstacles, robots, targets, given, tries, streams, world):
                return False
            steps[world] = 0
            for robot in range(len(robots)):
                for channel in range(int(rules.channels)):
                    robots[robot, said_row(channel), world] = 0.0
    return True


@kernel
def advance(
    first_block: int,
    last_block: int,
    crowd: Crowd,
    phases: int,
    packed_rules: tuple[Any, ...],
    obstacles: Obstacles,
    actions: Array,
    robots: Array,
    targets: Array,
    steps: Array,
    streams: Streams,
    playing: Mask,
    observations: Array,
    rewards: Array,
    flags: Mask,
) -> None:
    """Run some phases of a step in the worlds that are `playing`, which DRIVE sets."""
    rules = unpack(packed_rules)
    sensed, leeway = sensed_reaches(rules), 1.25 * rules.max_speed * rules.time_step
    for first in range(first_block * WIDTH, last_block * WIDTH, WIDTH):
        if phases & DRIVE:
            over = load(flags, (TERMINATED, first)) | load(flags, (TRUNCATED, first))
            store(playing, first, ~over)
        live = load(playing, first)
        if not any_lane(live):
            if phases & SETTLE:
                for row in range(len(rewards)):
                    store(rewards, (row, first), full_like(load(rewards, (row, first)), 0.0))
            continue
        if phases & DRIVE:
            if rules.motor_noise:
                shake_wheels(rules, actions, robots, streams, first, playing)
            drive(rules, actions, robots, first, live)
        pairs = 0
        if phases & MOVE:
            meeting, pairs = before_moving(
                crowd, robots, first, meeting_reach(rules), max(sensed), leeway
            )
            move_discs(rules, obstacles, crowd, meeting, robots, first, live)
        if phases & SENSE:
            if rules.hearing_dropout:
                draw_misses(rules, robots, streams, first, playing)
            find_neighbors(crowd, robots, first, sensed, pairs, leeway)
            sense(rules, obstacles, crowd, robots, observations, first, live)
            add_noise(rules, observations, streams, first, playing)
            inside, excess = occupy(rules, robots, targets, observations, first, live)
            if phases & SETTLE:
                settle(rules, robots, targets, inside, excess, steps, rewards, flags, first, live)


@kernel
def listen(
    first_block: int,
    last_block: int,
    crowd: Crowd,
    packed_rules: tuple[Any, ...],
    robots: Array,
    speakers: Array,
) -> None:
    rules = unpack(packed_rules)
    for first in range(first_block * WIDTH, last_block * WIDTH, WIDTH):
        find_neighbors(crowd, robots, first, sensed_reaches(rules), 0, 0.0)
        find_speakers(rules, crowd, robots, speakers, first)
