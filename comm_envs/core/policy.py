"""The policy contract, its PettingZoo-dict form, and the policy that any game can use."""

import copy
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium.spaces import Box

from comm_envs.core.batch import Array, BatchEnv, ByRole, Mask, as_numbers
from comm_envs.core.config import GameConfig, Role, seats
from comm_envs.errors import UsageError, unknown


@runtime_checkable
class Policy(Protocol):
    """Acts for whole batches, each agent from its own observation and memory.

    A policy that draws random numbers may also have `seed(seed)`, which a seeded reset calls.
    """

    def reset(self, mask: Mask) -> None:
        """Forget the masked worlds' episodes. The mask's length is the number of worlds."""

    def act(self, observations: ByRole) -> ByRole:
        """Actions for each role that is observed. The next call may reuse the arrays."""


def seed_policy(policy: Policy, seed: Any) -> None:
    if seed is not None and hasattr(policy, "seed"):
        policy.seed(int(np.ravel(seed)[0]))


class RandomPolicy:
    """Uniformly random actions."""

    def __init__(self, config: GameConfig) -> None:
        self._roles = config.roles()
        self._rng = np.random.default_rng()

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def reset(self, mask: Mask) -> None:
        """It has no memory."""

    def act(self, observations: ByRole) -> ByRole:
        return {
            name: self._draw(self._roles[name], len(seen)) for name, seen in observations.items()
        }

    def _draw(self, role: Role, worlds: int) -> Array:
        shape, space = (worlds, role.count, role.action_size), role.action_space
        if isinstance(space, Box):
            return space.low + (space.high - space.low) * self._rng.random(shape, np.float32)
        return self._rng.integers(role.choices, size=shape)


class DictPolicy:
    """A batched policy in one world, taking and returning PettingZoo dicts."""

    def __init__(self, policy: Policy, config: GameConfig) -> None:
        self.policy = policy
        self.roles = config.roles()
        self._seats = seats(self.roles)
        self.reset()

    def reset(self) -> None:
        self.policy.reset(np.ones(1, np.bool_))

    def act(self, observations: Mapping[str, Any]) -> dict[str, Any]:
        """An action for each agent in `observations`."""
        if not isinstance(observations, Mapping):
            raise UsageError(
                "act takes a dict of observations; reset() returns (observations, infos)"
            )
        batch: ByRole = {}
        for agent, observation in observations.items():
            if agent not in self._seats:
                raise unknown("agent", agent, self._seats)
            name, index = self._seats[agent]
            role = self.roles[name]
            seen = as_numbers(f"the observation of {agent}", observation)
            if seen.shape != (role.observation_size,):
                raise UsageError(
                    f"the observation of {agent} has shape {seen.shape}, "
                    f"but this policy takes {(role.observation_size,)}"
                )
            if name not in batch:
                batch[name] = np.zeros((1, role.count, role.observation_size), np.float32)
            batch[name][0, index] = seen
        actions = self.policy.act(batch)
        return {agent: self._action(actions, *self._seats[agent]) for agent in observations}

    def _action(self, actions: ByRole, name: str, index: int) -> Any:
        role = self.roles[name]
        space, shape = role.action_space, (1, role.count, role.action_size)
        if np.shape(actions.get(name, ())) != shape:
            raise UsageError(f"the policy must give {name} actions of shape {shape}")
        return np.array(actions[name][0, index], space.dtype).reshape(space.shape or ())[()]


PolicyLike = Policy | DictPolicy | str


def scripted_names(game: type[BatchEnv]) -> list[str]:
    return [*game.scripted, "random"]


def _outline(roles: dict[str, Role]) -> str:
    return " and ".join(
        f"{role.count} {name} ({role.observation_size} in, {role.choices or role.action_size} out)"
        for name, role in roles.items()
    )


def make_policy(env: BatchEnv, policy: PolicyLike | None = None) -> Policy:
    """The batched policy that a name, a loaded team or a policy stands for.

    A name is one of the game's scripted teams, and None is its default partners.
    """
    if not isinstance(env, BatchEnv):
        raise UsageError(f"this takes a batch from make_batch, not a {type(env).__name__}")
    if isinstance(policy, DictPolicy):
        if (made_for := _outline(policy.roles)) != (needed := _outline(env.roles)):
            raise UsageError(
                f"this team plays {made_for}, but the game has {needed}; pass **team.options to "
                "its own game, or use team.with_options(...)"
            )
        return copy.deepcopy(policy.policy)  # the team keeps its own memory
    if policy is None or isinstance(policy, str):
        names = scripted_names(type(env))
        name = names[0] if policy is None else policy
        if name not in names:
            raise UsageError(
                f"{unknown('scripted team', name, names)} (agents.load opens saved ones)"
            )
        return env.scripted.get(name, RandomPolicy)(env.config)
    if isinstance(policy, type):
        raise UsageError(f"a policy must be an instance: {policy.__name__}(), not the class")
    if not isinstance(policy, Policy):
        raise UsageError(
            f"a policy needs reset(mask) and act(observations); {type(policy).__name__} lacks them"
        )
    return policy
