"""How the compiled code holds a batch of arenas.

`robots` is [robots, quantities, worlds] and `targets` is [targets, (X, Y), worlds]. Helpers that
take `first` work on the block of `WIDTH` worlds that starts there.
"""

import math
from typing import Any, NamedTuple

from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import Lanes, maximum, minimum, rint
from comm_envs.games.navigation.config import HEARING, NavigationConfig

X, Y, HEADING, SAID, VX, VY, LAST_X, LAST_Y, MISSED = range(9)
WHEELS = VX  # noisy wheels wait in the velocity's two rows, until it is computed from them
MORE_SAID = MISSED + len(HEARING)  # MISSED has a row for each quadrant, and this for each channel
_FIRST_EAR = HEARING.start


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
    motor_noise: float
    hearing_noise: float
    beacon: float
    crowding_penalty: float
    local_ratio: float
    channels: float
    hear_self: float
    hearing_dropout: float


_USUAL_HEARING = (1.0, 0.0, 0.0)  # the last three rules
_RULES = len(Rules._fields)
_ALWAYS_PACKED = _RULES - len(_USUAL_HEARING)


def pack(config: NavigationConfig) -> tuple[float, ...]:
    """The usual hearing is left out, so that kernels are compiled with it as a constant."""
    values = tuple(float(getattr(config, name) or 0) for name in Rules._fields)
    return values[:_ALWAYS_PACKED] if values[_ALWAYS_PACKED:] == _USUAL_HEARING else values


@helper
def unpack(packed: Any) -> Rules:
    return Rules(*(packed + _USUAL_HEARING)[:_RULES])


@helper
def features(rules: Rules) -> int:
    """Of one robot's observation."""
    return int(_FIRST_EAR + (4 + rules.hear_self) * rules.channels)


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
