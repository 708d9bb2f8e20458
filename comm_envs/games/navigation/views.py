"""The state as each robot would see it from where it stands, which is what a critic can learn."""

import numpy as np

from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import Array
from comm_envs.games.navigation.config import NavigationConfig
from comm_envs.games.navigation.world import HEADING, SAID, X, Y

_MOST_TARGETS, _MOST_OTHERS = 4, 7
_ROBOT_STATE, _DESCRIBED = SAID + 1, 5


def robot_views(config: NavigationConfig, states: Array, seen: Array) -> Array:
    """Each robot's observation, and then the nearest targets and robots, nearest first.

    Each of those has its place ahead and to the left, its distance, and two numbers more. For a
    target they say whether the others fill it, and how many are in it. For a robot they say whether
    it is in a target, and what it said.
    """
    robots, targets = config.n_robots, config.n_targets
    listed = min(targets, _MOST_TARGETS), min(robots - 1, _MOST_OTHERS)
    observed = seen.shape[-1]
    views = np.empty((len(states), robots, observed + _DESCRIBED * sum(listed)), np.float32)
    views[..., :observed] = seen
    headings = states[:, HEADING : robots * _ROBOT_STATE : _ROBOT_STATE]
    _describe(
        np.ascontiguousarray(states),
        np.cos(headings),
        np.sin(headings),
        (targets, *listed, observed),
        (config.target_radius, 2 / config.arena_size),
        np.empty((3, robots + targets), np.float32),
        views,
    )
    return views


@helper
def _place(state: Array, robots: int, body: int) -> tuple[float, float]:
    """Robots come first among the bodies, and then targets."""
    first = body * _ROBOT_STATE if body < robots else robots * _ROBOT_STATE + 2 * (body - robots)
    return state[first + X], state[first + Y]


@helper
def _squared_distance(state: Array, robots: int, one: int, other: int) -> float:
    (x, y), (other_x, other_y) = _place(state, robots, one), _place(state, robots, other)
    return (x - other_x) ** 2 + (y - other_y) ** 2


@kernel
def _describe(
    states: Array,
    cosines: Array,
    sines: Array,
    counts: tuple[int, int, int, int],
    lengths: tuple[float, float],
    scratch: Array,
    views: Array,
) -> None:
    (targets, listed_targets, listed_others, observed), (radius, scale) = counts, lengths
    robots, inside, distances = views.shape[1], scratch[0], scratch[1]
    for row in range(len(states)):
        state = states[row]
        inside[:] = 0
        for robot in range(robots):
            for target in range(robots, robots + targets):
                is_within = _squared_distance(state, robots, robot, target) <= radius**2
                inside[robot] += is_within
                inside[target] += is_within
        for robot in range(robots):
            for body in range(robots + targets):
                distances[body] = _squared_distance(state, robots, robot, body)
            distances[robot] = np.inf
            (x, y), cos, sin = _place(state, robots, robot), cosines[row, robot], sines[row, robot]
            for rank in range(listed_targets + listed_others):
                is_target = rank < listed_targets
                nearest, stop = (robots, robots + targets) if is_target else (0, robots)
                for body in range(nearest + 1, stop):
                    nearest = body if distances[body] < distances[nearest] else nearest
                (far_x, far_y), view = _place(state, robots, nearest), views[row, robot]
                first = observed + _DESCRIBED * rank
                view[first] = ((far_x - x) * cos + (far_y - y) * sin) * scale
                view[first + 1] = ((far_y - y) * cos - (far_x - x) * sin) * scale
                view[first + 2] = np.sqrt(distances[nearest]) * scale
                if is_target:
                    others = inside[nearest] - (distances[nearest] <= radius**2)
                    view[first + 3] = others >= robots // targets
                    view[first + 4] = others * targets / robots
                else:
                    view[first + 3] = inside[nearest]
                    view[first + 4] = state[nearest * _ROBOT_STATE + SAID]
                distances[nearest] = np.inf
