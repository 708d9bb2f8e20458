"""How the compiled code holds a batch of arenas.

`robots` is [robots, quantities, worlds] and `targets` is [targets, (X, Y), worlds]. Helpers that
take `first` work on the block of `WIDTH` worlds that starts there.
"""

import math
from typing import Any, NamedTuple

from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import Lanes, load, maximum, minimum, rint, store, where
from comm_envs.core.arrays import Array
from comm_envs.games.navigation.config import HEARING, NavigationConfig

X, Y, HEADING, SAID, VX, VY, LAST_X, LAST_Y, MISSED = range(9)
WHEELS = VX  # noisy wheels wait in the velocity's two rows, until it is computed from them
MORE_SAID = MISSED + len(HEARING)  # MISSED has a row for each quadrant, and this for each channel
FIRST_EAR = HEARING.start

Pose = tuple[Lanes, Lanes, Lanes, Lanes]
"""x, y, and the cosine and sine of the heading."""
Offset = tuple[Lanes, Lanes, Lanes]
"""How far something lies ahead and to the left, and the square of its distance."""


def quantities(config: NavigationConfig) -> int:
    return MORE_SAID + config.channels - 1


class Rules(NamedTuple):
    """The options as kernels take them. All are floats, which numba passes fastest."""

    arena_size: float
    target_radius: float
    robot_radius: float
    sonar_range: float
    hearing_radius: float
    time_step: float
    max_speed: float
    max_turn_rate: float
    max_cycles: float
    stall_limit: float
    sensor_noise: float
    hearing_noise: float
    crowding_penalty: float
    local_ratio: float
    channels: float
    hear_self: float
    hearing_dropout: float
    motor_noise: float
    beacon: float


_USUAL = (1.0, 0.0, 0.0, 0.0, 0.0)  # the values of the last rules
_RULES = len(Rules._fields)
_ALWAYS_PACKED = _RULES - len(_USUAL)


def pack(config: NavigationConfig) -> tuple[float, ...]:
    """The usual values are left out, so that kernels are compiled with them as constants."""
    values = tuple(float(getattr(config, name) or 0) for name in Rules._fields)
    return values[:_ALWAYS_PACKED] if values[_ALWAYS_PACKED:] == _USUAL else values


@helper
def unpack(packed: Any) -> Rules:
    return Rules(*(packed + _USUAL)[:_RULES])


@helper
def features(rules: Rules) -> int:
    """Of one robot's observation."""
    return int(FIRST_EAR + (4 + rules.hear_self) * rules.channels)


@helper
def said_row(channel: int) -> int:
    return MORE_SAID + channel - 1 if channel else SAID


@helper
def clip(value: Lanes, low: float, high: float) -> Lanes:
    return minimum(maximum(value, low), high)


@helper
def wrap(angle: Lanes) -> Lanes:
    """The same direction, in [-pi, pi]."""
    return angle - rint(angle * (0.5 / math.pi)) * (2 * math.pi)


@helper
def cos_sin(angle: Lanes) -> tuple[Lanes, Lanes]:
    """For an angle in [-pi, pi], by Taylor series at half of it, since libm has no lanes."""
    half = angle * 0.5
    q = half * half
    sin = ((((q * (-1 / 39916800) + 1 / 362880) * q - 1 / 5040) * q + 1 / 120) * q - 1 / 6) * q
    cos = (((q * (1 / 479001600) - 1 / 3628800) * q + 1 / 40320) * q - 1 / 720) * q + 1 / 24
    sin, cos = sin * half + half, (cos * q - 0.5) * q + 1.0
    return 1.0 - sin * sin * 2.0, sin * cos * 2.0


@helper
def observe(observations: Array, row: int, first: int, live: Lanes, value: Lanes) -> None:
    store(observations, (row, first), where(live, value, load(observations, (row, first))))


@helper
def place_of(discs: Array, disc: int, first: int) -> tuple[Lanes, Lanes]:
    return load(discs, (disc, X, first)), load(discs, (disc, Y, first))


@helper
def offset_of(robots: Array, other: int, first: int, pose: Pose) -> Offset:
    x, y, cos, sin = pose
    dx, dy = load(robots, (other, X, first)) - x, load(robots, (other, Y, first)) - y
    return dx * cos + dy * sin, dy * cos - dx * sin, dx * dx + dy * dy


@helper
def pose_of(robots: Array, robot: int, first: int) -> Pose:
    cos, sin = cos_sin(load(robots, (robot, HEADING, first)))
    return load(robots, (robot, X, first)), load(robots, (robot, Y, first)), cos, sin
