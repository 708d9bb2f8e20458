"""The policy contract, its PettingZoo-dict form, and what the names of policies stand for."""

import copy
import functools
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from comm_envs.compiled.draws import Streams
from comm_envs.core.arrays import Array, ByRole, Mask, as_numbers
from comm_envs.core.batch import BatchEnv
from comm_envs.core.config import GameConfig
from comm_envs.core.contract import Contract
from comm_envs.core.random_policy import RandomPolicy
from comm_envs.core.roles import Role
from comm_envs.errors import UsageError, unknown


@runtime_checkable
class Policy(Protocol):
    """Acts for whole batches, each agent from its own observation and memory.

    A policy that draws random numbers may also have `seed(seed)`, which a seeded reset calls.
    If each world has a seed, `seed_worlds(seeds, mask)` is called instead, where there is one.
    """

    def reset(self, mask: Mask) -> None:
        """Forget the episodes of some worlds.

        Args:
            mask: `[worlds]` of booleans, which are true for the worlds to forget.
        """

    def act(self, observations: ByRole) -> ByRole:
        """Give actions for each role that is observed. The next call may reuse the arrays.

        Args:
            observations: A `[worlds, agents, features]` array for each of some roles.

        Returns:
            A `[worlds, agents, features]` array for each of those roles.
        """


def seed_policy(policy: Policy, seed: Any, mask: Mask | None = None) -> None:
    """Pass on a reset's seed: one number, or one for each world, of which `mask` picks some."""
    if seed is None:
        return
    seeds = np.array(seed, np.uint64, ndmin=1)
    mask = np.ones(len(seeds), np.bool_) if mask is None else mask
    if len(seeds) > 1 and hasattr(policy, "seed_worlds"):
        policy.seed_worlds(seeds, mask)
    elif hasattr(policy, "seed") and mask.any():
        policy.seed(int(seeds[mask.argmax() if len(seeds) > 1 else 0]))


class MixedPolicy:
    """A policy that plays some roles with other policies.

    Args:
        rest: The policy for all other roles.
        by_role: A policy for each of some roles, by the role's name.
    """

    def __init__(self, rest: Policy, by_role: Mapping[str, Policy]) -> None:
        self._rest, self._by_role = rest, dict(by_role)
        self._policies = list({id(each): each for each in (rest, *by_role.values())}.values())

    def seed(self, seed: int) -> None:
        for policy in self._policies:
            seed_policy(policy, seed)

    def seed_worlds(self, seeds: Streams, mask: Mask) -> None:
        for policy in self._policies:
            seed_policy(policy, seeds, mask)

    def reset(self, mask: Mask) -> None:
        for policy in self._policies:
            policy.reset(mask)

    def act(self, observations: ByRole) -> ByRole:
        actions: ByRole = {}
        for policy in self._policies:
            own = {
                role: seen
                for role, seen in observations.items()
                if self._by_role.get(role, self._rest) is policy
            }
            if own:
                chosen = policy.act(own)
                actions |= {role: chosen[role] for role in own}
        return actions


class DictPolicy:
    """A batched policy in one world, which takes and gives PettingZoo's dicts.

    Only the agents that are asked move their memory on. Agents that are asked apart get copies of
    the policy, until the next reset.

    Args:
        policy: A batched policy.
        config: The game's `env.config`.
    """

    def __init__(self, policy: Policy, config: GameConfig) -> None:
        self.policy = policy
        self.roles = config.roles()
        self._seats = Contract(self.roles).seats
        self.reset()

    def reset(self) -> None:
        """Forget the episode."""
        self.policy.reset(np.ones(1, np.bool_))
        self._groups: list[tuple[set[str], Policy]] = []

    def act(self, observations: Mapping[str, Any]) -> dict[str, Any]:
        """Give an action for each agent that is observed.

        Args:
            observations: A `[features]` array for each of some agents, by the agent's name.
        """
        if not isinstance(observations, Mapping):
            raise UsageError(
                "act takes a dict of observations; reset() returns (observations, infos)"
            )
        batch = self._batched(observations)
        if not self._groups and len(observations) == len(self._seats):
            actions = self.policy.act(batch)
            return {agent: self._action(actions, *self._seats[agent]) for agent in observations}
        if len(batch) < len(self.roles) and self._takes_blanks:
            # As in a whole team's call, or copies would spend the same draws on different roles.
            batch = self._blanks() | batch
        chosen: dict[str, Any] = {}
        for agents, policy in self._groups_of(set(observations)):
            actions = policy.act(copy.deepcopy(batch))
            chosen |= {agent: self._action(actions, *self._seats[agent]) for agent in agents}
        return {agent: chosen[agent] for agent in observations}

    def _groups_of(self, asked: set[str]) -> list[tuple[set[str], Policy]]:
        """The groups that hold exactly the agents asked, after parting them from the others."""
        acting, waiting = [], []
        for agents, policy in self._groups or [(set(self._seats), self.policy)]:
            if agents.isdisjoint(asked):
                waiting.append((agents, policy))
                continue
            acting.append((agents & asked, policy))
            if agents - asked:
                waiting.append((agents - asked, _copy_of(policy)))
        self._groups = acting + waiting
        return acting

    @functools.cached_property
    def _takes_blanks(self) -> bool:
        """Whether the policy acts on zeros for every role. One made for a single role may not."""
        trial = _copy_of(self.policy)
        try:
            trial.act(self._blanks())
        except Exception:
            return False
        return True

    def _blanks(self) -> ByRole:
        return {name: _blank(role) for name, role in self.roles.items()}

    def _batched(self, observations: Mapping[str, Any]) -> ByRole:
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
                batch[name] = _blank(role)
            batch[name][0, index] = seen
        return batch

    def _action(self, actions: ByRole, name: str, index: int) -> Any:
        role = self.roles[name]
        space, shape = role.action_space, (1, role.count, role.action_size)
        if np.shape(actions.get(name, ())) != shape:
            raise UsageError(f"the policy must give {name} actions of shape {shape}")
        return np.array(actions[name][0, index], space.dtype).reshape(space.shape or ())[()]


def _blank(role: Role) -> Array:
    return np.zeros((1, role.count, role.observation_size), np.float32)


def _copy_of(policy: Policy) -> Policy:
    try:
        return copy.deepcopy(policy)
    except (TypeError, RuntimeError) as error:
        raise UsageError(
            f"asking only some agents needs a policy that copy.deepcopy can copy: {error!s:.100}"
        ) from error


PolicyLike = Policy | DictPolicy | str


def scripted_names(game: type[BatchEnv]) -> list[str]:
    return [*game.scripted, "random"]


def _outline(roles: dict[str, Role]) -> str:
    return " and ".join(
        f"{role.count} {name} ({role.observation_size} in, "
        f"{sum(role.choices) or role.action_size} out)"
        for name, role in roles.items()
    )


def make_policy(env: BatchEnv, policy: PolicyLike | None = None) -> Policy:
    """Give the batched policy that a name, a loaded team or a policy stands for.

    Args:
        env: A batch from `make_batch`.
        policy: A loaded team, a scripted team's name, or any policy. The default is the game's
            first scripted team.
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
