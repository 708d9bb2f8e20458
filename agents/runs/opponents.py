"""Opponents made afresh against a frozen team. A team's own opponent proves nothing about it."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from agents.learner import Plan, beside_opponent, opponent_plan
from agents.runs.spec import MAX_GENERATIONS, learner_class, merged
from agents.task import Task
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
    """Let new networks learn one side of a game, against a frozen team.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        side: The side that learns. The default is the game's second.
        algorithm: `"neat"`, `"ga"`, `"es"`, `"cmaes"` or `"ppo"`. The default depends on the game.
        seed: Decides the opponent's run.
        generations: The most generations to run. The default depends on the game.
        settings: The settings of the algorithm.
        **options: The game's options.

    Returns:
        The policy in which the team and its new opponent meet.
    """
    task = Task(env_id, options)
    sides = list(task.contract.sides)
    if len(sides) == 1:
        raise UsageError(f"{env_id} has only one side, and so no opponent")
    if (side := side or sides[1]) not in sides:
        raise unknown("side", side, sides)
    algorithm = (algorithm or task.preset.algorithm).lower()
    changes = merged({}, settings or {})
    if generations is not None:
        changes["generations"] = whole_number("generations", generations, 1, MAX_GENERATIONS)
    task = task.for_side(side)
    plan = opponent_plan(learner_class(algorithm), task, algorithm, changes)
    return _learned(task, algorithm, plan, whole_number("the seed", seed, 0, MAX_SEED), policy)


def _learned(task: Task, algorithm: str, plan: Plan, seed: int, policy: PolicyLike) -> Policy:
    frozen = make_policy(task.sample, policy)
    with threadpool_limits(1, "blas"):
        return beside_opponent(learner_class(algorithm)(task, algorithm, plan, seed, frozen))


def fresh_opponents(
    env_id: str, policy: PolicyLike, options: Mapping[str, Any], count: int, seed: int
) -> Iterator[tuple[str, PolicyLike]]:
    """For `evaluate`: the team beside new opponents on all other sides, by several algorithms."""
    whole = Task(env_id, options)
    tasks = [whole.for_side(side) for side in list(whole.contract.sides)[1:]]
    plans, refusals = {}, []
    for algorithm in whole.preset.opponent_algorithms:
        try:
            kind = learner_class(algorithm)
            plans[algorithm] = [opponent_plan(kind, task, algorithm, {}) for task in tasks]
        except UsageError as refusal:  # PyTorch is missing, or the game is too large for it
            refusals.append(f"{algorithm}: {refusal}")
    if not plans:
        raise UsageError(
            f"no fresh opponent can learn this game ({'; '.join(refusals)}); "
            "with --fresh-opponents 0 only the scripted ones play"
        )
    seeds = episode_seeds(Purpose.TEST, count, seed) & MAX_SEED  # which no run's own would be
    for number, algorithm in zip(range(count), itertools.cycle(plans)):
        lineup = policy
        for task, plan in zip(tasks, plans[algorithm], strict=True):
            lineup = _learned(task, algorithm, plan, int(seeds[number]), lineup)
        yield f"fresh {number + 1}: {algorithm}", lineup
