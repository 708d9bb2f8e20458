"""Hand-written teams that use only their own observations: the yardsticks for evolved ones."""

import numpy as np

from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import Array, ByRole, Mask
from comm_envs.errors import UsageError
from comm_envs.games.navigation.config import (
    HEARING,
    MOVES,
    ON_TARGET,
    SPEECH,
    SPOKEN_LEVELS,
    NavigationConfig,
)

CALL, FULL = 1.0, 0.5  # what a robot on a target says; searchers are silent
_FRONT, _LEFT, _BACK, _RIGHT = HEARING
_STEPS_ON_TARGET, _WORD, _SWERVE = range(3)  # a robot's memory
_LEAVE = -1.0  # in place of a word: back out of this target
_STEPS_IN = 2  # leaves room behind it for a second robot


@helper
def _is_word(heard: float, word: float) -> bool:
    return abs(heard - word) < 0.25


@helper
def _steer(seen: Array, memory: Array, listens: bool) -> tuple[float, float]:
    """The speed and the left turn of a searching robot."""
    left, right = seen[1] + 0.5 * seen[0], seen[2] + 0.5 * seen[3]
    called = -1
    for side in range(_RIGHT, _FRONT - 1, -1):
        called = side if listens and _is_word(seen[side], CALL) else called
    if max(seen[1], seen[2]) > (0.1 if called < 0 else 0.6) or max(seen[0], seen[3]) > 0.85:
        if memory[_SWERVE] == 0:  # keep to one side, or corners become traps
            memory[_SWERVE] = -1.0 if left > right else 1.0
        return 0.0, memory[_SWERVE]
    if memory[_SWERVE]:
        turn, memory[_SWERVE] = memory[_SWERVE], 0.0
        # Skirt a caller; otherwise turn once more, into the open and not along the wall.
        return (0.0, turn) if called < 0 else (1.0, 0.0)
    if called > _FRONT:
        return 0.4, -0.6 if called == _RIGHT else 0.6
    return 1.0, 0.0


@helper
def _word_on_arrival(seen: Array) -> float:
    """Whoever shares the target that a robot drives into cannot be behind it."""
    word = CALL
    for side in (_FRONT, _LEFT, _RIGHT):
        if _is_word(seen[side], FULL):
            return _LEAVE
        if _is_word(seen[side], CALL):
            word = FULL
    return word


@kernel
def _act(talks: bool, observations: Array, memories: Array, actions: Array) -> None:
    for world in range(len(observations)):
        for robot in range(observations.shape[1]):
            seen, memory = observations[world, robot], memories[world, robot]
            steps = memory[_STEPS_ON_TARGET] + 1 if seen[ON_TARGET] else 0.0
            word = memory[_WORD] if steps else 0.0
            if talks and steps == 1:
                word = _word_on_arrival(seen)
            for side in range(_FRONT, _RIGHT + 1):
                if word == CALL and steps > _STEPS_IN + 1 and _is_word(seen[side], FULL):
                    word = FULL
            if steps == 0:
                speed, turn = _steer(seen, memory, talks)
            elif word == _LEAVE:
                speed, turn, memory[_SWERVE] = -1.0, 0.0, 1.0
            else:
                speed, turn = 0.5 * (steps <= _STEPS_IN and max(seen[1], seen[2]) < 0.5), 0.0
            memory[_STEPS_ON_TARGET], memory[_WORD] = steps, word
            actions[world, robot, 0], actions[world, robot, 1] = speed - turn, speed + turn
            actions[world, robot, 2] = max(word, 0.0)


class SilentExplorer:
    """Drives straight, turns away from obstacles, and stops on the first target."""

    _talks = False

    def __init__(self, config: NavigationConfig) -> None:
        self._memories = np.zeros((0, config.n_robots, 3), np.float32)
        self._config, self._features = config, config.roles()["robot"].observation_size

    def reset(self, mask: Mask) -> None:
        if len(mask) != len(self._memories):
            self._memories = np.zeros((len(mask), *self._memories.shape[1:]), np.float32)
            shape = *self._memories.shape[:2], SPEECH + self._config.channels
            self._actions = np.zeros(shape, np.float32)
        self._memories[mask] = 0

    def act(self, observations: ByRole) -> ByRole:
        seen, shape = observations["robot"], (*self._memories.shape[:2], self._features)
        if seen.shape != shape:
            raise UsageError(f"robot observations have shape {seen.shape}, but must be {shape}")
        _act(self._talks, seen, self._memories, self._actions)
        return {"robot": self._actions if self._config.continuous_actions else self._nearest()}

    def _nearest(self) -> Array:
        """The discrete actions that come closest. Any turn or any speed beats standing still."""
        left, right, said = np.moveaxis(self._actions[..., : SPEECH + 1], -1, 0)
        speed, turn, names = left + right, right - left, list(MOVES)
        moves = {"left": turn > 0, "right": turn < 0, "forward": speed > 0, "back": speed < 0}
        move = np.select(list(moves.values()), list(map(names.index, moves)), names.index("stop"))
        return (move + len(MOVES) * np.rint(said * (SPOKEN_LEVELS - 1)))[..., None]


class DesignedProtocol(SilentExplorer):
    """An explorer that calls when alone on a target, and warns others off when it has company."""

    _talks = True
