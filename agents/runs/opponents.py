"""Opponents made afresh against a frozen team. A team's own opponent proves nothing about it."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from agents.learner import trained_opponent
from agents.models.registry import has_torch
from agents.runs.spec import MAX_GENERATIONS, TRAINING_ALGORITHM, learner_class, merged
from agents.task import make_task
from comm_envs.core.policy import Policy, PolicyLike, make_policy
from comm_envs.core.seeds import MAX_SEED, Purpose, episode_seeds
from comm_envs.errors import UsageError, unknown, whole_number


def fresh_opponent(
    env_id: str,
    policy: PolicyLike,
    side: str | None = None,
    *,
    algorithm: str | None = None,
    seed: int = 0,
    generations: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Policy:
    """`policy`, with one side's roles taken over by networks that learned against the rest of it.

    `side` is by default the game's second. The other arguments are those of `evolve`.
    """
    task = make_task(env_id, **options)
    sides = list(task.contract.sides)
    if len(sides) == 1:
        raise UsageError(f"{env_id} has only one side, and so no opponent")
    if (side := side or sides[1]) not in sides:
        raise unknown("side", side, sides)
    algorithm = (algorithm or task.preset.algorithm).lower()
    request = task.preset.opponent_defaults(algorithm) | merged({}, settings or {})
    if generations is not None:
        request["generations"] = whole_number("generations", generations, 1, MAX_GENERATIONS)
    frozen, seed = make_policy(task.sample, policy), whole_number("the seed", seed, 0, MAX_SEED)
    with threadpool_limits(1, "blas"):
        return trained_opponent(
            learner_class(algorithm), task.for_side(side), algorithm, request, seed, frozen
        )


def fresh_opponents(
    env_id: str, policy: PolicyLike, options: Mapping[str, Any], count: int, seed: int
) -> Iterator[tuple[str, Policy]]:
    """For `evaluate`: the team beside new opponents on all other sides, by several algorithms."""
    task = make_task(env_id, **options)
    algorithms = [
        each
        for each in task.preset.opponent_algorithms
        if each != TRAINING_ALGORITHM or has_torch()
    ]
    seeds = episode_seeds(Purpose.TEST, count, seed) & MAX_SEED  # which no run's own would be
    for number, algorithm in zip(range(count), itertools.cycle(algorithms)):
        lineup: Any = policy
        for side in list(task.contract.sides)[1:]:
            lineup = fresh_opponent(
                env_id, lineup, side, algorithm=algorithm, seed=int(seeds[number]), **options
            )
        yield f"fresh {number + 1}: {algorithm}", lineup
