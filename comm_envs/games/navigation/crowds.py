"""Which of many robots are near each other, so that the rules need not look at every pair.

The lists cover a block of worlds: a pair is listed if it is near in any of them. Tests are
gathered as the bits of a word, since a branch for each could not be predicted.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from comm_envs.compiled.jit import helper, intrinsic
from comm_envs.compiled.lanes import WIDTH, Lanes, aligned_zeros, any_lane, load, store
from comm_envs.core.arrays import Array
from comm_envs.games.navigation.config import MAX_ROBOTS
from comm_envs.games.navigation.world import place_of

FEW = 24  # robots, among which the lists would cost more than they save
BY_SONAR, BY_EAR = range(2)
_PLACES, _PAIRS, _CLOSE_PAIRS, _NEIGHBORS, _COUNTS = range(5)
_BITS = 64

_trailing_zeros = intrinsic("numba.cpython.unsafe.numbers:trailing_zeros")

Crowd = Any
"""The arrays named above. None for a few robots, for which numba compiles kernels without them."""


def with_crowd(kernel: Callable[..., None], robots: int) -> Callable[..., None]:
    """A kernel for `split`, that gives each thread a crowd in place of the first argument."""
    return kernel if robots <= FEW else functools.partial(_call_with_crowd, kernel, robots)


def _call_with_crowd(
    kernel: Callable[..., None], robots: int, start: int, stop: int, _: None, *arguments: Any
) -> None:
    crowd = (
        aligned_zeros((robots * 2 * WIDTH,), np.float32),
        np.empty(robots * robots // 2, np.uint16),
        np.empty(robots * robots // 2, np.uint16),
        np.empty((2, robots, robots), np.uint8),
        np.empty((2, robots), np.uint32),
    )
    kernel(start, stop, crowd, *arguments)


@helper
def _place(crowd: Crowd, robot: int) -> tuple[Lanes, Lanes]:
    return load(crowd[_PLACES], 2 * WIDTH * robot), load(crowd[_PLACES], 2 * WIDTH * robot + WIDTH)


@helper
def _within(one: tuple[Lanes, Lanes], other: tuple[Lanes, Lanes], reach: float) -> Lanes:
    dx, dy = one[0] - other[0], one[1] - other[1]
    return dx * dx + dy * dy <= reach * reach * 1.001


@helper
def were_within(crowd: Crowd, pair: tuple[int, int], reach: float) -> Lanes:
    """Whether two robots lay within reach when their places were last noted."""
    return _within(_place(crowd, pair[0]), _place(crowd, pair[1]), reach)


@helper
def _note_places(crowd: Crowd, robots: Array, first: int, leeway: float) -> bool:
    """Tell whether each robot is still within the leeway of its last noted place."""
    has_stayed = True
    for robot in range(len(robots)):
        x, y = place_of(robots, robot, first)
        has_stayed &= not any_lane(~_within((x, y), _place(crowd, robot), leeway))
        store(crowd[_PLACES], 2 * WIDTH * robot, x)
        store(crowd[_PLACES], 2 * WIDTH * robot + WIDTH, y)
    return has_stayed


@helper
def _find_pairs(crowd: Crowd, robots: int, reach: float) -> int:
    count = 0
    for robot in range(robots):
        place = _place(crowd, robot)
        for start in range(0, robot, _BITS):
            bits = 0
            for other in range(min(start + _BITS, robot) - 1, start - 1, -1):
                bits = 2 * bits + any_lane(_within(place, _place(crowd, other), reach))
            while bits:
                crowd[_PAIRS][count] = robot * MAX_ROBOTS + start + _trailing_zeros(bits)
                count, bits = count + 1, bits & (bits - 1)
    return count


@helper
def _keep_close(crowd: Crowd, pairs: int, reach: float) -> int:
    count = 0
    for start in range(0, pairs, _BITS):
        bits = 0
        for number in range(min(start + _BITS, pairs) - 1, start - 1, -1):
            pair = divmod(np.int64(crowd[_PAIRS][number]), MAX_ROBOTS)
            bits = 2 * bits + any_lane(were_within(crowd, pair, reach))
        while bits:
            crowd[_CLOSE_PAIRS][count] = crowd[_PAIRS][start + _trailing_zeros(bits)]
            count, bits = count + 1, bits & (bits - 1)
    return count


@helper
def close_pair(crowd: Crowd, number: int) -> tuple[Any, Any]:
    """In the order of two nested loops, with the later robot first."""
    return divmod(np.int64(crowd[_CLOSE_PAIRS][number]), MAX_ROBOTS)


@helper
def before_moving(
    crowd: Crowd, robots: Array, first: int, meeting: float, sensed: float, leeway: float
) -> tuple[int, int]:
    """Count the pairs that may meet, for `close_pair`, and those that `find_neighbors` needs."""
    if crowd is None:
        return 0, 0
    _note_places(crowd, robots, first, leeway)
    pairs = _find_pairs(crowd, len(robots), max(meeting, sensed + 2.01 * leeway))
    return _keep_close(crowd, pairs, meeting), pairs


@helper
def find_neighbors(
    crowd: Crowd, robots: Array, first: int, reaches: tuple[float, float], pairs: int, leeway: float
) -> None:
    """List each robot's neighbors for each sense. `pairs` is from `before_moving`, or else 0."""
    if crowd is None:
        return
    if not _note_places(crowd, robots, first, leeway) or not pairs:
        pairs = _find_pairs(crowd, len(robots), max(reaches))
    listed, counts = crowd[_NEIGHBORS], crowd[_COUNTS]
    counts[:] = 0
    for sense in range(len(reaches)):
        for number in range(_keep_close(crowd, pairs, reaches[sense])):
            robot, other = close_pair(crowd, number)
            listed[sense, robot, counts[sense, robot]] = other
            listed[sense, other, counts[sense, other]] = robot
            counts[sense, robot] += 1
            counts[sense, other] += 1


@helper
def neighbors(crowd: Crowd, sense: int, robots: Array, robot: int) -> Any:
    """How many others a robot may notice. `neighbor` gives each, in ascending order."""
    if crowd is None:
        return len(robots) - 1
    return np.int64(crowd[_COUNTS][sense, robot])


@helper
def neighbor(crowd: Crowd, sense: int, robot: int, number: int) -> Any:
    if crowd is None:
        return number + (number >= robot)
    return np.int64(crowd[_NEIGHBORS][sense, robot, number])
