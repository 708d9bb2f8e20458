"""Opponents made afresh against a frozen team. A team's own opponent proves nothing about it."""

from collections.abc import Mapping
from typing import Any

from agents.learner import Plan
from agents.runs.spec import learner_class, make_spec
from agents.task import make_task
from comm_envs.core.policy import MixedPolicy, Policy, PolicyLike, make_policy
from comm_envs.errors import UsageError, unknown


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
    request = {"env": env_id, "algorithm": algorithm, "seed": seed, "generations": generations}
    spec = make_spec(request | {"options": options, "settings": settings or {}})
    frozen, task = make_policy(task.sample, policy), task.for_side(side)
    plan = Plan(spec.generations, spec.settings)
    learner = learner_class(spec.algorithm)(task, spec.algorithm, plan, seed, frozen)
    for generation in range(spec.generations):
        learner.step(generation)
    return MixedPolicy(frozen, dict.fromkeys(task.wirings, learner.champion_policy()))
