"""Scores on test episodes, with confidence intervals, with and without a working channel."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import PolicyLike, make_policy
from comm_envs.core.rollout import Outcome
from comm_envs.errors import unknown
from comm_envs.evaluation.episodes import count_cases, play_like
from comm_envs.evaluation.intervals import (
    Estimate,
    mean_interval,
    score_interval,
    share_interval,
    share_loss_interval,
    two_levels,
)
from comm_envs.evaluation.interventions import conditions_of, idle_kinds
from comm_envs.evaluation.opponents import FRESH_OPPONENTS, against_opponents
from comm_envs.evaluation.report import Evaluation
from comm_envs.registry import make_reference

_EPISODES_TO_SEE_LUCK = 200


def evaluate(
    env_id: str,
    policy: PolicyLike,
    episodes: int = 1000,
    seed: int = 0,
    conditions: Iterable[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
    fresh_opponents: int = FRESH_OPPONENTS,
    **options: Any,
) -> Evaluation:
    """Score a policy on test episodes, with its channel intact and under each intervention.

    Starts that the options keep out of training are scored apart, under `held_out`. In a game with
    sides, the scores are the first side's against its `worst_opponent`. `other_sides` has what that
    opponent earns, and `opponents` the results against each.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        episodes: Test episodes for each condition.
        seed: Picks the episodes.
        conditions: The names of the interventions to play. The default is all that can act.
        progress: Is called with the number of conditions done, and their total.
        fresh_opponents: In a game with sides, how many opponents learn against the frozen team.
        **options: The game's options.

    Returns:
        An `Evaluation`. Each of its `conditions` has a `score`, a share `solved` and a paired
        `loss` from the intact score, each with a `mean`, a `low` and a `high`.
    """
    env = make_reference(env_id, 1, **options)
    interventions, idle = {"intact": make_policy, **conditions_of(env)}, idle_kinds(env)
    left_out = {}
    if conditions is None:
        left_out = {name: idle[kind] for name in interventions if (kind := name.split()[0]) in idle}
        conditions = [name for name in interventions if name not in left_out]
    names = ["intact", *([conditions] if isinstance(conditions, str) else conditions)]
    for name in names:
        if name not in interventions:
            raise unknown("condition", name, interventions)
    contest = {}
    if len(env.contract.sides) > 1:
        results, worst, policy = against_opponents(
            env_id, env, policy, episodes, seed, fresh_opponents
        )
        other_sides = results[worst]["other_sides"]
        contest = {"worst_opponent": worst, "other_sides": other_sides, "opponents": results}
    policies = {name: interventions[name](env, policy) for name in names}
    has_held_out = bool(env.held_out_starts())
    if has_held_out and env.chance(held_out=True) == env.score_range()[1]:
        left_out["held out"] = "a single held-out case can be named without any signal"
    splits = [False, True] if has_held_out and "held out" not in left_out else [False]
    outcomes: dict[bool, dict[str, Outcome]] = {held_out: {} for held_out in splits}
    plays = [(held_out, name) for held_out in splits for name in policies]
    for done, (held_out, name) in enumerate(plays):
        if progress:
            progress(done, len(plays))
        cases = _cases(env, held_out)
        outcomes[held_out][name] = play_like(env, policies[name], episodes, seed, cases)
    report = {
        "env": env_id,
        "options": env.config.as_dict(),
        "backend": env.backend,
        "score_name": env.score_name,
        **_summarize(env, policies["intact"], outcomes[False], held_out=False),
        "left_out": left_out,
        **contest,
    }
    if has_held_out:
        report[f"held_out_{env.score_name}"] = None
    if True in outcomes:
        report["held_out"] = _summarize(env, policies["intact"], outcomes[True], held_out=True)
        report[f"held_out_{env.score_name}"] = report["held_out"][env.score_name]
    return Evaluation(report)


def _cases(env: BatchEnv, held_out: bool) -> dict[str, Array]:
    return env.held_out_starts() if held_out else env.test_starts()


def _repeats(outcome: Outcome, cases: int) -> bool:
    """Whether each case went the same way every time that it was played."""
    by_case = outcome.scores.reshape(-1, cases)
    return bool((by_case == by_case[0]).all())


def _is_exact(env: BatchEnv, policy: PolicyLike, intact: Outcome, cases: dict[str, Array]) -> bool:
    """Whether every case was played, and neither the game nor the policy left anything to luck."""
    if env.config.is_random or not cases or hasattr(policy, "seed"):
        return False
    enough = max(_EPISODES_TO_SEE_LUCK, 2 * count_cases(cases))
    if len(intact.scores) < enough:  # a policy may draw numbers without saying so
        intact = play_like(env, policy, enough, 0, cases)
    return _repeats(intact, count_cases(cases))


def _summarize(
    env: BatchEnv, policy: PolicyLike, outcomes: dict[str, Outcome], held_out: bool
) -> dict[str, Any]:
    intact, cases = outcomes["intact"], _cases(env, held_out)
    low, high = env.score_range()
    is_exact = _is_exact(env, policy, intact, cases)
    levels = two_levels(np.concatenate([each.scores for each in outcomes.values()]))
    level, conditions = float(intact.scores.mean()), {}
    for name, outcome in outcomes.items():
        solved = share_interval(outcome.success)
        score = score_interval(outcome.scores, (low, high), levels)
        if is_exact and not name.startswith("shuffled") and _repeats(outcome, count_cases(cases)):
            score, solved = Estimate.exact(score.mean), Estimate.exact(solved.mean)
        if name == "intact":
            loss = Estimate.exact(0.0)
        elif is_exact:
            loss = Estimate(level - score.mean, level - score.high, level - score.low)
        elif levels:
            before, after = (each.scores == levels[1] for each in (intact, outcome))
            loss = share_loss_interval(before, after).scaled(0.0, levels[1] - levels[0])
        else:
            loss = mean_interval(intact.scores - outcome.scores).within(low - high, high - low)
        estimates = {"score": score, "solved": solved, "loss": loss}
        conditions[name] = {key: estimate.as_dict() for key, estimate in estimates.items()}
    return {
        "episodes": len(intact.scores),
        "exact": is_exact,
        env.score_name: level,
        "solved": float(intact.success.mean()),
        "chance": env.chance(held_out),
        "conditions": conditions,
    }
