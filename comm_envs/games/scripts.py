"""What the scripted teams of the guessing games share."""

from collections.abc import Iterable

import numpy as np

from comm_envs.core.arrays import Array, ByRole, Mask


class ScriptedTeam:
    """One agent for each role. Each role counts its own steps, since roles may be asked apart."""

    def __init__(self, roles: Iterable[str], memory: Array) -> None:
        """`memory` is what a world remembers when its episode begins, all zeros."""
        self._steps = {role: np.zeros(0, np.int64) for role in roles}
        self._memory = np.zeros((0, *memory.shape), memory.dtype)

    def reset(self, mask: Mask) -> None:
        if len(mask) != len(self._memory):
            self._steps = {role: np.zeros(len(mask), np.int64) for role in self._steps}
            self._memory = np.zeros((len(mask), *self._memory.shape[1:]), self._memory.dtype)
        for each in (self._memory, *self._steps.values()):
            each[mask] = 0

    def act(self, observations: ByRole) -> ByRole:
        actions = {}
        for role, seen in observations.items():
            actions[role] = self._play(role, seen[:, 0], self._steps[role])[:, None]
            self._steps[role] += 1
        return actions

    def _play(self, role: str, seen: Array, steps: Array) -> Array:
        """[worlds, features] from the same, and the [worlds] steps that the role has taken."""
        raise NotImplementedError
