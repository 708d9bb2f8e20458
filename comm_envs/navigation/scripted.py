"""Hand-written teams that use only their own observations: the yardsticks for evolved ones."""

import numpy as np

from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.batch import Array, ByRole, Mask
from comm_envs.errors import UsageError
from comm_envs.navigation.config import HEARING, ON_TARGET, NavigationConfig

CALL, FULL = 1.0, 0.5  # what a robot on a target says; searchers are silent
_FRONT, _LEFT, _BACK, _RIGHT = HEARING
_SONARS_TOWARD = np.array([[1, 2], [0, 7], [5, 6], [3, 4]])  # for each quadrant of hearing
_STEPS_ON_TARGET, _LEAVING, _SWERVE = range(3)  # a robot's memory


@helper
def _is_word(heard: float, word: float) -> bool:
    return abs(heard - word) < 0.25


@helper
def _steer(seen: Array, memory: Array, listens: bool) -> tuple[float, float]:
    """The speed and the left turn of a searching robot."""
    left, right = seen[1] + 0.5 * seen[0], seen[2] + 0.5 * seen[3]
    if max(seen[1], seen[2]) > 0.1 or max(seen[0], seen[3]) > 0.75:
        if memory[_SWERVE] == 0:  # keep to one side, or corners become traps
            memory[_SWERVE] = -1.0 if left > right else 1.0
        return 0.0, memory[_SWERVE]
    if memory[_SWERVE]:  # turn once more, to head into the open and not along the wall
        turn, memory[_SWERVE] = memory[_SWERVE], 0.0
        return 0.0, turn
    if listens and not _is_word(seen[_FRONT], CALL):
        if _is_word(seen[_LEFT], CALL) or _is_word(seen[_BACK], CALL):
            return 0.0, 1.0
        if _is_word(seen[_RIGHT], CALL):
            return 0.0, -1.0
        if _is_word(seen[_FRONT], FULL):
            return 0.3, 0.7 if right >= left else -0.7
    return 1.0, 0.0


@kernel
def _act(talks: bool, observations: Array, memories: Array, actions: Array) -> None:
    for world in range(len(observations)):
        for robot in range(observations.shape[1]):
            seen, memory = observations[world, robot], memories[world, robot]
            warned = has_company = False
            for quadrant in range(4 if talks else 0):
                heard = seen[_FRONT + quadrant]
                echo = max(seen[_SONARS_TOWARD[quadrant, 0]], seen[_SONARS_TOWARD[quadrant, 1]])
                warned |= _is_word(heard, FULL)
                has_company |= heard > 0.25 and echo > 0
            if seen[ON_TARGET] < 0.5:
                memory[_STEPS_ON_TARGET] = memory[_LEAVING] = 0.0
            else:
                memory[_STEPS_ON_TARGET] += 1
                if memory[_STEPS_ON_TARGET] == 1 and warned and has_company:
                    memory[_LEAVING] = 1.0
            speed = turn = speech = 0.0
            if memory[_LEAVING]:
                speed, memory[_SWERVE] = -1.0, 1.0
            elif memory[_STEPS_ON_TARGET] == 0:
                speed, turn = _steer(seen, memory, talks)
            elif talks:
                speech = FULL if has_company else CALL
            actions[world, robot, 0], actions[world, robot, 1] = speed - turn, speed + turn
            actions[world, robot, 2] = speech


class SilentExplorer:
    """Drives straight, turns away from obstacles, and stops on the first target."""

    _talks = False

    def __init__(self, config: NavigationConfig) -> None:
        self._memories = np.zeros((0, config.n_robots, 3), np.float32)

    def reset(self, mask: Mask) -> None:
        if len(mask) != len(self._memories):
            self._memories = np.zeros((len(mask), *self._memories.shape[1:]), np.float32)
            self._actions = np.zeros_like(self._memories)
        self._memories[mask] = 0

    def act(self, observations: ByRole) -> ByRole:
        seen, shape = observations["robot"], (*self._memories.shape[:2], HEARING.stop)
        if seen.shape != shape:
            raise UsageError(f"robot observations have shape {seen.shape}, but must be {shape}")
        _act(self._talks, seen, self._memories, self._actions)
        return {"robot": self._actions}


class DesignedProtocol(SilentExplorer):
    """An explorer that calls when alone on a target, and warns others off when it has company."""

    _talks = True
