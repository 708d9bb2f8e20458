"""Test episodes, which no training or validation has seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.core.arrays import Array, as_numbers
from comm_envs.core.batch import MAX_BATCH_BYTES, BatchEnv
from comm_envs.core.policy import PolicyLike
from comm_envs.core.rollout import Outcome, rollout
from comm_envs.core.seeds import MAX_SEED, Purpose, episode_seeds
from comm_envs.errors import UsageError, whole_number
from comm_envs.registry import make_reference

MAX_EPISODES = 1_000_000
_BATCH_WORLDS = 2048
_BATCH_AGENTS = 65_536  # bounds the policy's memory

Cases = Mapping[str, ArrayLike]
"""Starts by name, each with a row for every case."""


def count_cases(cases: Mapping[str, Array]) -> int:
    return max(map(len, cases.values()), default=1)


def test_episodes(
    count: int, seed: int, cases: Cases, purpose: Purpose = Purpose.TEST
) -> tuple[Array, dict[str, Array]]:
    """The seeds and starts of at least `count` test episodes, in whole cycles through `cases`."""
    rows = {name: as_numbers(f"the cases of {name}", values) for name, values in cases.items()}
    lengths = {len(values) if values.ndim else 0 for values in rows.values()}
    if 0 in lengths or len(lengths) > 1:
        raise UsageError("cases needs lists of one length, each with a row for every case")
    count = whole_number("episodes", count, 2, MAX_EPISODES)
    count += -count % count_cases(rows)
    seeds = episode_seeds(purpose, count, whole_number("the seed", seed, 0, MAX_SEED))
    return seeds, {name: values[np.arange(count) % len(values)] for name, values in rows.items()}


def play_test(
    env_id: str,
    policy: PolicyLike,
    episodes: int = 1000,
    seed: int = 0,
    cases: Cases | None = None,
    **options: Any,
) -> Outcome:
    """Play test episodes, and give the score of each.

    Equal seeds give equal episodes, so the scores of two policies can be paired.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        episodes: The number of episodes, which is rounded up to whole cycles through the cases.
        seed: Picks the episodes.
        cases: Starts by name, each with a row for every case. The default is those that the game
            lists.
        **options: The game's options.

    Returns:
        An `Outcome`, with `returns`, `scores` and `success`, each `[episodes]`.
    """
    return play_like(make_reference(env_id, 1, **options), policy, episodes, seed, cases)


def play_like(
    game: BatchEnv,
    policy: PolicyLike,
    episodes: int,
    seed: int = 0,
    cases: Cases | None = None,
    side: str | None = None,
    purpose: Purpose = Purpose.TEST,
) -> Outcome:
    """`play_test` in batches of the same game and options as `game`."""
    seeds, starts = test_episodes(episodes, seed, cases or game.test_starts(), purpose)
    fitting = MAX_BATCH_BYTES // 2 // game.world_bytes
    worlds = max(1, min(_BATCH_WORLDS, _BATCH_AGENTS // len(game.seats), fitting))

    def play_part(part: Array) -> Outcome:
        env, own = type(game)(game.config, len(part)), {key: starts[key][part] for key in starts}
        return rollout(env, policy, seeds[part], own, side)

    parts = map(play_part, np.array_split(np.arange(len(seeds)), -(-len(seeds) // worlds)))
    return Outcome(*map(np.concatenate, zip(*parts, strict=True)))
