"""The policy that any game can use."""

import secrets

import numpy as np
from gymnasium.spaces import Box

from comm_envs.compiled.draws import Streams, branch_streams, fill_uniform, seed_streams
from comm_envs.core.arrays import Array, ByRole, Mask
from comm_envs.core.config import GameConfig
from comm_envs.errors import whole_number


class RandomPolicy:
    """Uniformly random actions. A role's draws depend only on its world's seed and episode."""

    def __init__(self, config: GameConfig) -> None:
        self._roles = config.roles()
        self._seed: int | None = None
        self._world_streams: Streams = np.zeros(0, np.uint64)

    def seed(self, seed: int) -> None:
        self._seed = whole_number("the seed", seed, 0, 2**64 - 1)
        self._world_streams = np.zeros(0, np.uint64)

    def seed_worlds(self, seeds: Streams, mask: Mask) -> None:
        self._fit(len(mask))
        seed_streams(self._world_streams, mask, seeds)

    def reset(self, mask: Mask) -> None:
        self._fit(len(mask))
        # Fresh streams, so that draws made after an episode's end do not shift the next one.
        branch_streams(self._world_streams, np.array(mask, np.bool_), self._role_streams)

    def act(self, observations: ByRole) -> ByRole:
        actions = {}
        for name, seen in observations.items():
            if len(seen) != len(self._world_streams):
                self.reset(np.ones(len(seen), np.bool_))
            actions[name] = self._draw(name)
        return actions

    def _fit(self, worlds: int) -> None:
        if worlds == len(self._world_streams):
            return
        if len(self._world_streams):
            self._seed = int(self._world_streams[0])  # an earlier seed still decides the draws
        seed = secrets.randbits(63) if self._seed is None else self._seed
        self._everywhere = np.ones(worlds, np.bool_)
        self._world_streams = np.zeros(worlds, np.uint64)
        self._role_streams = np.zeros((len(self._roles), worlds), np.uint64)
        seed_streams(self._world_streams, self._everywhere, np.array([seed], np.uint64))
        branch_streams(self._world_streams.copy(), self._everywhere, self._role_streams)

    def _draw(self, name: str) -> Array:
        role, streams = self._roles[name], self._role_streams[list(self._roles).index(name)]
        draws = np.empty((len(streams), role.count, role.action_size))
        fill_uniform(streams, self._everywhere, draws.reshape(len(streams), -1))
        space = role.action_space
        if isinstance(space, Box):
            low, high = space.low, space.high
            if not space.is_bounded():  # an open end lies 2 from the other, or at -1 and 1
                low = np.where(np.isinf(low), np.where(np.isinf(high), -1, high - 2), low)
                high = np.where(np.isinf(high), low + 2, high)
            return low + (high - low) * draws.astype(np.float32)
        return (draws * role.choices).astype(np.int64)
