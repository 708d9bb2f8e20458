"""The opponents that a team is tested against, in a game with sides.

A team can learn to fool the opponent that it was made with, so that score proves nothing.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import MixedPolicy, Policy, PolicyLike, make_policy, scripted_names
from comm_envs.errors import whole_number
from comm_envs.evaluation.episodes import play_like
from comm_envs.evaluation.intervals import score_interval, share_interval, two_levels
from comm_envs.registry import resolved

FRESH_OPPONENTS = 3
OWN = "its own"
_MOST_FRESH = 100
_TRAINER = "agents.runs.opponents:fresh_opponents"  # the one thing here that needs a learner


class Trial(NamedTuple):
    """A team's results by opponent, and the whole policy in which it meets the worst of them."""

    results: dict[str, dict[str, Any]]
    worst: str
    policy: Policy


def with_opponent(env: BatchEnv, team: PolicyLike, opponent: PolicyLike) -> Policy:
    """The first side of `team`, and all other sides of `opponent`."""
    own = env.contract.sides[env.contract.first_side]
    return MixedPolicy(make_policy(env, opponent), dict.fromkeys(own, make_policy(env, team)))


def scripted_opponents(env: BatchEnv) -> dict[str, Policy]:
    """The game's scripted teams, whose other sides are opponents. There is always "random"."""
    return {name: make_policy(env, name) for name in scripted_names(type(env))}


def _lineups(
    env_id: str, env: BatchEnv, team: PolicyLike, fresh: int, seed: int
) -> Iterator[tuple[str, Policy]]:
    for name, opponent in scripted_opponents(env).items():
        yield f"scripted: {name}", with_opponent(env, team, opponent)
    if fresh:
        yield from resolved(_TRAINER)(env_id, team, env.config.as_dict(), fresh, seed)


def against_opponents(
    env_id: str, env: BatchEnv, team: PolicyLike, episodes: int, seed: int, fresh: int
) -> Trial:
    """Play every scripted opponent and `fresh` new ones, all on the same test episodes."""
    fresh = whole_number("fresh_opponents", fresh, 0, _MOST_FRESH)
    results = {OWN: _result(env, make_policy(env, team), episodes, seed)}
    lineups = dict(_lineups(env_id, env, team, fresh, seed))
    results |= {name: _result(env, policy, episodes, seed) for name, policy in lineups.items()}
    worst = min(lineups, key=lambda name: results[name]["score"]["mean"])
    return Trial(results, worst, lineups[worst])


def _result(env: BatchEnv, policy: Policy, episodes: int, seed: int) -> dict[str, Any]:
    def estimate(scores: Any, bounds: tuple[float, float]) -> dict[str, float | None]:
        return score_interval(scores, bounds, two_levels(scores)).as_dict()

    outcome, others = play_like(env, policy, episodes, seed), list(env.contract.sides)[1:]
    earned = {side: play_like(env, policy, episodes, seed, side=side).scores for side in others}
    return {
        "score": estimate(outcome.scores, env.score_range()),
        "solved": share_interval(outcome.success).as_dict(),
        "other_sides": {side: estimate(own, (-np.inf, np.inf)) for side, own in earned.items()},
    }


def opponent_rows(
    report: Mapping[str, Any], shown: Callable[[Any], Any] = operator.itemgetter("mean")
) -> list[dict[str, Any]]:
    """A report's `opponents` as a table, with each estimate passed through `shown`."""
    return [
        {"opponent": name, report["score_name"]: shown(result["score"])}
        | {f"{side} earns": shown(earned) for side, earned in result["other_sides"].items()}
        for name, result in report["opponents"].items()
    ]


def opponent_note(report: Mapping[str, Any]) -> str:
    """Whom a report's scores are against."""
    worst, own = report["worst_opponent"], report["opponents"][OWN]["score"]["mean"]
    note = f"The scores are against the worst scripted or fresh opponent ({worst})."
    if own < report["opponents"][worst]["score"]["mean"]:
        note += f" They are too high: the team's own opponent holds it to {own:.3f}."
    return note
