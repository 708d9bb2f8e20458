"""The one loop that plays a policy in a batch."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.compiled.jit import kernel
from comm_envs.core.arrays import TERMINATED, TRUNCATED, Array, ByRole, Mask
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import Policy, PolicyLike, make_policy, seed_policy
from comm_envs.errors import UsageError, unknown

MAX_RECORDED_VALUES = 500_000_000
MAX_UNDECLARED_STEPS = 100_000


class Outcome(NamedTuple):
    """How each world's episode went. `scores` are the returns on the game's reporting scale."""

    returns: Array
    scores: Array
    success: Mask


class Recording(NamedTuple):
    """Whole episodes, as [steps, worlds, agents, features]: each action and what led to it."""

    observations: ByRole
    actions: ByRole
    states: Array
    """[steps, worlds, features]."""
    running: Mask
    """[steps, worlds]: whether the world was still in play when the action was taken."""
    outcome: Outcome


@kernel
def _accumulate(returns: Array, rewards: Array, flags: Mask) -> int:
    """Add a step's rewards, and count the worlds that are still running."""
    running = 0
    for world in range(len(returns)):
        returns[world] += rewards[world]
        running += not (flags[TERMINATED, world] | flags[TRUNCATED, world])
    return running


def play(
    env: BatchEnv,
    policy: Policy,
    seed: ArrayLike | None = None,
    starts: Mapping[str, Any] | None = None,
    side: str | None = None,
    on_action: Callable[[ByRole, ByRole], None] | None = None,
    on_ending: Callable[[], None] | None = None,
) -> Outcome:
    """`on_ending` is called after each step in which some worlds finish."""
    contract = env.contract
    if side is not None and side not in contract.sides:
        raise unknown("side", side, contract.sides)
    rivals = [] if side in (None, contract.first_side) else contract.sides[str(side)]
    observations = env.reset(seed, starts=starts)
    seed_policy(policy, seed)
    policy.reset(np.ones(env.num_worlds, np.bool_))
    returns, rewards, limit = np.zeros(env.num_worlds), env.reward_row, env.config.episode_steps
    running = env.num_worlds
    for _ in range(limit or MAX_UNDECLARED_STEPS):
        actions = policy.act(observations)
        if on_action:
            on_action(observations, actions)
        observations = env.step(actions).observations
        if rivals:
            rewards = np.hstack([env.agent_rewards[role] for role in rivals]).mean(1)
        before, running = running, _accumulate(returns, rewards, env.flag_rows)
        if on_ending and running < before:
            on_ending()
        if not running:
            if rivals:
                return Outcome(returns, returns, np.zeros_like(env.success))
            return Outcome(returns, env.scores(returns), env.success.copy())
    raise UsageError(
        f"an episode of {type(env).__name__} is still running after "
        f"{limit or MAX_UNDECLARED_STEPS:,} steps; truncate it, "
        "and let Config.episode_steps say when"
    )


def rollout(
    env: BatchEnv,
    policy: PolicyLike,
    seed: ArrayLike | None = None,
    starts: Mapping[str, Any] | None = None,
    side: str | None = None,
) -> Outcome:
    """Play one episode in every world.

    Args:
        env: A batch from `make_batch`.
        policy: A loaded team, a scripted team's name, or any policy.
        seed: One number, or one for each world. Worlds with equal seeds meet equal draws.
        starts: What the episodes would otherwise draw, by name, for all worlds or for each.
        side: Whose outcome to give. The default is the first side. Another side scores the mean
            return of its agents, and has no success.

    Returns:
        An `Outcome`, with `returns`, `scores` and `success`, each `[episodes]`.
    """
    return play(env, make_policy(env, policy), seed, starts, side)


def recorded_values(env: BatchEnv) -> int:
    """How many values a recording keeps of one step in one world."""
    return len(env.observation_rows) + len(env.action_rows) + env.state_space.shape[0]


def record(
    env: BatchEnv,
    policy: PolicyLike,
    seed: ArrayLike | None = None,
    starts: Mapping[str, Any] | None = None,
    on_step: Callable[[], None] | None = None,
) -> Recording:
    """Play one episode in every world, and keep all that was observed and done.

    Args:
        env: A batch from `make_batch`.
        policy: A loaded team, a scripted team's name, or any policy.
        seed: One number, or one for each world. Worlds with equal seeds meet equal draws.
        starts: What the episodes would otherwise draw, by name, for all worlds or for each.
        on_step: Is called before each step, to note anything else.

    Returns:
        A `Recording`. Its `observations` and `actions` hold a `[steps, worlds, agents, features]`
        array for each role. It also has `states`, `running` and the `outcome`.
    """
    seen: dict[str, list[Array]] = {name: [] for name in env.roles}
    done: dict[str, list[Array]] = {name: [] for name in env.roles}
    states: list[Array] = []
    running: list[Mask] = []
    most_steps = MAX_RECORDED_VALUES // (env.num_worlds * recorded_values(env))

    def keep(observations: ByRole, actions: ByRole) -> None:
        if max(env.config.episode_steps or 0, len(states) + 1) > most_steps:
            raise UsageError(
                f"a recording holds at most {MAX_RECORDED_VALUES:,} values, which is "
                f"{most_steps:,} steps of these {env.num_worlds:,} episodes; use fewer or shorter"
            )
        if on_step:
            on_step()
        states.append(env.state().copy())
        running.append(~env.finished)
        for name in actions.keys() & env.roles.keys():
            seen[name].append(observations[name].copy("K"))
            done[name].append(np.array(actions[name], np.float32))

    outcome = play(env, make_policy(env, policy), seed, starts, on_action=keep)
    return Recording(
        {name: np.stack(steps) for name, steps in seen.items()},
        {name: np.stack(steps) for name, steps in done.items()},
        np.stack(states),
        np.stack(running),
        outcome,
    )
