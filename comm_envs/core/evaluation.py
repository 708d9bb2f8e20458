"""Scores on test episodes, with confidence intervals, with and without a working channel."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from comm_envs.core.batch import Array, BatchEnv
from comm_envs.core.interventions import Deafened, HeldSpeech, ShuffledSpeech
from comm_envs.core.policy import PolicyLike
from comm_envs.core.rollout import Outcome, rollout
from comm_envs.core.seeds import MAX_SEED, Purpose, episode_seeds
from comm_envs.errors import unknown, whole_number
from comm_envs.registry import make_reference

MAX_EPISODES = 1_000_000
SPEECH_LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)
_BATCH = 2048  # bounds memory, since pymunk keeps a space for each world
_Z = 1.959963984540054


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval."""

    mean: float
    low: float
    high: float


def mean_interval(values: Array) -> Estimate:
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    error = np.std(values, ddof=1) / math.sqrt(len(values))
    margin = float(stdtrit(len(values) - 1, 0.975) * error)
    return Estimate(mean, mean - margin, mean + margin)


def share_interval(flags: Array) -> Estimate:
    """Wilson's interval, which stays honest at 0% and 100%."""
    count, share = len(flags), float(np.mean(flags))
    center = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    margin = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    margin /= 1 + _Z**2 / count
    return Estimate(
        share, max(min(center - margin, share), 0.0), min(max(center + margin, share), 1.0)
    )


def test_episodes(count: int, seed: int, cases: dict[str, Array]) -> tuple[Array, dict[str, Array]]:
    """The seeds and starts of at least `count` test episodes, in whole cycles through `cases`."""
    count = whole_number("episodes", count, 2, MAX_EPISODES)
    count += -count % max(map(len, cases.values()), default=1)
    seeds = episode_seeds(Purpose.TEST, count, whole_number("the seed", seed, 0, MAX_SEED))
    return seeds, {name: np.resize(values, count) for name, values in cases.items()}


def play_test(
    env_id: str,
    policy: PolicyLike,
    episodes: int = 1000,
    seed: int = 0,
    cases: dict[str, Array] | None = None,
    **options: Any,
) -> Outcome:
    """Play test episodes. Equal seeds give equal episodes, so two policies' scores can be paired.

    The episodes cycle through `cases` of starts, by default the concepts of a signaling game, and
    their number is rounded up to whole cycles.
    """
    cases = cases or make_reference(env_id, 1, **options).test_starts()
    seeds, starts = test_episodes(episodes, seed, cases)
    parts = []
    for part in np.array_split(np.arange(len(seeds)), -(-len(seeds) // _BATCH)):
        env = make_reference(env_id, len(part), **options)
        parts.append(rollout(env, policy, seeds[part], {key: starts[key][part] for key in starts}))
    return Outcome(*map(np.concatenate, zip(*parts, strict=True)))


def channel_conditions(env: BatchEnv, policy: PolicyLike) -> dict[str, PolicyLike]:
    levels = (0.0,) if getattr(env.config, "alphabet", None) else SPEECH_LEVELS
    return {
        "intact": policy,
        "deafened": Deafened(env, policy),
        "shuffled": ShuffledSpeech(env, policy),
        **{f"held at {level:g}": HeldSpeech(env, policy, level) for level in levels},
    }


def evaluate(
    env_id: str,
    policy: PolicyLike,
    episodes: int = 1000,
    seed: int = 0,
    conditions: Iterable[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """A JSON-ready report of a policy's test scores, intact and under each intervention.

    Each condition has its `score`, its share `solved` and its `loss`, the paired drop from the
    intact score. `conditions` limits the interventions to those named.
    """
    env = make_reference(env_id, 1, **options)
    policies = channel_conditions(env, policy)
    conditions = [conditions] if isinstance(conditions, str) else conditions
    names = list(policies) if conditions is None else ["intact", *conditions]
    for name in names:
        if name not in policies:
            raise unknown("condition", name, policies)
    outcomes: dict[str, Outcome] = {}
    for name in dict.fromkeys(names):
        if progress:
            progress(len(outcomes), len(names))
        outcomes[name] = play_test(env_id, policies[name], episodes, seed, **options)
    intact = outcomes["intact"]
    report = {
        "env": env_id,
        "options": env.config.as_dict(),
        "backend": env.backend,
        "episodes": len(intact.scores),
        "score_name": env.score_name,
        env.score_name: float(intact.scores.mean()),
        "solved": float(intact.success.mean()),
        "conditions": {name: _summarize(outcome, intact) for name, outcome in outcomes.items()},
    }
    if held_out := env.held_out_starts():
        scores = play_test(env_id, policy, episodes, seed, held_out, **options).scores
        report[f"held_out_{env.score_name}"] = float(scores.mean())
    return report


def _summarize(outcome: Outcome, intact: Outcome) -> dict[str, dict[str, float]]:
    solved = share_interval(outcome.success)
    is_share = np.array_equal(outcome.scores, outcome.success)
    return {
        "score": (solved if is_share else mean_interval(outcome.scores))._asdict(),
        "solved": solved._asdict(),
        "loss": mean_interval(intact.scores - outcome.scores)._asdict(),
    }
