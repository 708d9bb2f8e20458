"""What a game declares about itself: its options, and the roles that they give."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from comm_envs.core.options import Options


@dataclass(frozen=True)
class Role:
    """Agents that share their spaces. `hears` and `speaks` are the features of the channel."""

    count: int
    observation_space: Box
    action_space: Box | Discrete | MultiDiscrete
    hears: range = range(0)
    speaks: range = range(0)

    @property
    def observation_size(self) -> int:
        return self.observation_space.shape[0]

    @property
    def action_size(self) -> int:
        """Action features in a batch, where a Discrete action is one feature."""
        return math.prod(self.action_space.shape or ())

    @property
    def choices(self) -> int:
        """How many values each action feature can take; 0 if it is continuous."""
        space = self.action_space
        if isinstance(space, Box):
            return 0
        return int(space.n if isinstance(space, Discrete) else np.max(space.nvec))


class GameConfig(Options):
    def roles(self) -> dict[str, Role]:
        raise NotImplementedError

    @property
    def episode_steps(self) -> int | None:
        """The most steps in an episode, if the game knows."""
        return None

    @property
    def is_random(self) -> bool:
        """Whether two episodes can differ though their `test_starts` and their actions agree."""
        return True

    def world_bytes(self) -> int:
        """About how much memory one world of a batch takes."""
        roles = self.roles().values()
        return 40 + 4 * sum(r.count * (r.observation_size + r.action_size) for r in roles)

    def idle_interventions(self) -> dict[str, str]:
        """The kinds of intervention that could change nothing here, each with the reason."""
        roles = self.roles().values()
        if not any(role.hears for role in roles):
            return dict.fromkeys(("deafened", "shuffled", "held"), "no role hears anything")
        if not any(role.speaks for role in roles):
            return dict.fromkeys(("shuffled", "held"), "no role speaks")
        return {}

    def reference(self) -> Self:
        """These options on the back end that single envs and reported scores use."""
        return self


def seats(roles: dict[str, Role]) -> dict[str, tuple[str, int]]:
    """Each agent's name, with its role and its index in that role."""
    return {f"{name}_{i}": (name, i) for name, role in roles.items() for i in range(role.count)}
