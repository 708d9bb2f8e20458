"""Scores on test episodes, with confidence intervals, with and without a working channel."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.core.batch import MAX_BATCH_BYTES, Array, BatchEnv, as_numbers
from comm_envs.core.intervals import Estimate, mean_interval, share_interval, share_loss_interval
from comm_envs.core.interventions import Deafened, HeldSpeech, ShuffledSpeech
from comm_envs.core.policy import PolicyLike, make_policy
from comm_envs.core.rollout import Outcome, rollout
from comm_envs.core.seeds import MAX_SEED, Purpose, episode_seeds
from comm_envs.errors import UsageError, unknown, whole_number
from comm_envs.registry import make_reference

MAX_EPISODES = 1_000_000
SPEECH_LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)
_BATCH_WORLDS = 2048
_BATCH_AGENTS = 65_536  # bounds the policy's memory
_EPISODES_TO_SEE_LUCK = 200

Cases = Mapping[str, ArrayLike]
"""Starts by name, each with a row for every case."""


def count_cases(cases: Mapping[str, Array]) -> int:
    return max(map(len, cases.values()), default=1)


def test_episodes(count: int, seed: int, cases: Cases) -> tuple[Array, dict[str, Array]]:
    """The seeds and starts of at least `count` test episodes, in whole cycles through `cases`."""
    rows = {name: as_numbers(f"the cases of {name}", values) for name, values in cases.items()}
    lengths = {len(values) if values.ndim else 0 for values in rows.values()}
    if 0 in lengths or len(lengths) > 1:
        raise UsageError("cases needs lists of one length, each with a row for every case")
    count = whole_number("episodes", count, 2, MAX_EPISODES)
    count += -count % count_cases(rows)
    seeds = episode_seeds(Purpose.TEST, count, whole_number("the seed", seed, 0, MAX_SEED))
    return seeds, {name: values[np.arange(count) % len(values)] for name, values in rows.items()}


def play_test(
    env_id: str,
    policy: PolicyLike,
    episodes: int = 1000,
    seed: int = 0,
    cases: Cases | None = None,
    **options: Any,
) -> Outcome:
    """Play test episodes. Equal seeds give equal episodes, so two policies' scores can be paired.

    The episodes cycle through `cases` of starts, by default the concepts of a signaling game, and
    their number is rounded up to whole cycles.
    """
    return _play_test(make_reference(env_id, 1, **options), policy, episodes, seed, cases)


def _play_test(
    game: BatchEnv, policy: PolicyLike, episodes: int, seed: int, cases: Cases | None
) -> Outcome:
    seeds, starts = test_episodes(episodes, seed, cases or game.test_starts())
    fitting = MAX_BATCH_BYTES // 2 // game.config.world_bytes()
    worlds = max(1, min(_BATCH_WORLDS, _BATCH_AGENTS // len(game.seats), fitting))

    def play_part(part: Array) -> Outcome:
        env = type(game)(game.config, len(part))
        return rollout(env, policy, seeds[part], {name: starts[name][part] for name in starts})

    parts = map(play_part, np.array_split(np.arange(len(seeds)), -(-len(seeds) // worlds)))
    return Outcome(*map(np.concatenate, zip(*parts, strict=True)))


def _interventions(env: BatchEnv) -> dict[str, Callable[[BatchEnv, PolicyLike], PolicyLike]]:
    levels = (0.0,) if getattr(env.config, "alphabet", None) else SPEECH_LEVELS
    return {
        "intact": make_policy,
        "deafened": Deafened,
        "shuffled": ShuffledSpeech,
        **{f"held at {level:g}": functools.partial(HeldSpeech, level=level) for level in levels},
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
    intact score. `conditions` limits the interventions to those named. Starts that the options
    keep out of training are scored apart, under `held_out`.
    """
    env = make_reference(env_id, 1, **options)
    interventions, idle = _interventions(env), env.config.idle_interventions()
    left_out = {}
    if conditions is None:
        left_out = {name: idle[kind] for name in interventions if (kind := name.split()[0]) in idle}
        conditions = [name for name in interventions if name not in left_out]
    names = ["intact", *([conditions] if isinstance(conditions, str) else conditions)]
    for name in names:
        if name not in interventions:
            raise unknown("condition", name, interventions)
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
        outcomes[held_out][name] = _play_test(env, policies[name], episodes, seed, cases)
    report = {
        "env": env_id,
        "options": env.config.as_dict(),
        "backend": env.backend,
        "score_name": env.score_name,
        **_summarize(env, policies["intact"], outcomes[False], held_out=False),
        "left_out": left_out,
    }
    if has_held_out:
        report[f"held_out_{env.score_name}"] = None
    if True in outcomes:
        report["held_out"] = _summarize(env, policies["intact"], outcomes[True], held_out=True)
        report[f"held_out_{env.score_name}"] = report["held_out"][env.score_name]
    return report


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
        intact = _play_test(env, policy, enough, 0, cases)
    return _repeats(intact, count_cases(cases))


def _summarize(
    env: BatchEnv, policy: PolicyLike, outcomes: dict[str, Outcome], held_out: bool
) -> dict[str, Any]:
    intact, cases = outcomes["intact"], _cases(env, held_out)
    low, high = env.score_range()
    is_exact = _is_exact(env, policy, intact, cases)
    is_share = (low, high) == (0, 1) and all(
        np.array_equal(outcome.scores, outcome.success) for outcome in outcomes.values()
    )
    level, conditions = float(intact.scores.mean()), {}
    for name, outcome in outcomes.items():
        solved = share_interval(outcome.success)
        score = solved if is_share else mean_interval(outcome.scores).within(low, high)
        if is_exact and name != "shuffled" and _repeats(outcome, count_cases(cases)):
            score, solved = Estimate.exact(score.mean), Estimate.exact(solved.mean)
        if name == "intact":
            loss = Estimate.exact(0.0)
        elif is_exact:
            loss = Estimate(level - score.mean, level - score.high, level - score.low)
        elif is_share:
            loss = share_loss_interval(intact.success, outcome.success)
        else:
            loss = mean_interval(intact.scores - outcome.scores).within(low - high, high - low)
        estimates = {"score": score, "solved": solved, "loss": loss}
        conditions[name] = {key: estimate._asdict() for key, estimate in estimates.items()}
    return {
        "episodes": len(intact.scores),
        "exact": is_exact,
        env.score_name: level,
        "solved": float(intact.success.mean()),
        "chance": env.chance(held_out),
        "conditions": conditions,
    }
