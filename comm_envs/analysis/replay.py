"""Counterfactuals: what agents would have done, had they heard something else."""

from collections.abc import Callable
from typing import Any

import numpy as np

from comm_envs.core.batch import Array, BatchEnv, ByRole
from comm_envs.core.evaluation import MAX_EPISODES, count_cases, test_episodes
from comm_envs.core.policy import PolicyLike, make_policy, seed_policy
from comm_envs.core.rollout import Recording, record, recorded_values
from comm_envs.errors import whole_number
from comm_envs.registry import make_batch

_MEASURED_VALUES = 40_000_000


def record_test(
    env_id: str, policy: PolicyLike, episodes: int, options: dict[str, Any]
) -> tuple[BatchEnv, Recording]:
    """Test episodes to measure: as many of `episodes` as are quick to hold, and each case twice."""
    game = make_batch(env_id, 1, **options)
    cases = game.test_starts()
    fitting = _MEASURED_VALUES // (recorded_values(game) * (game.config.episode_steps or 100))
    episodes = min(whole_number("episodes", episodes, 2, MAX_EPISODES), fitting)
    seeds, starts = test_episodes(max(episodes, 2 * count_cases(cases)), 0, cases)
    env = make_batch(env_id, len(seeds), **options)
    return env, record(env, policy, seeds, starts)


def replay(
    env: BatchEnv, policy: PolicyLike, recording: Recording, rehear: Callable[[Array], Array]
) -> ByRole:
    """The actions for the recorded observations, with each step's [worlds, agents, heard values]
    passed through `rehear`. A stochastic policy makes the same draws in every replay."""
    player = make_policy(env, policy)
    seed_policy(player, 0)
    player.reset(np.ones(env.num_worlds, np.bool_))
    actions = {name: np.empty_like(played) for name, played in recording.actions.items()}
    for step in range(len(recording.running)):
        seen = {name: steps[step].copy("K") for name, steps in recording.observations.items()}
        for name, role in env.roles.items():
            if role.hears:
                seen[name][..., role.hears] = rehear(seen[name][..., role.hears])
        for name, action in player.act(seen).items():
            actions[name][step] = action
    return actions
