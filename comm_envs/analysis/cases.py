"""What a policy sends and understands in each case of a game that lists its cases."""

from typing import Any

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import PolicyLike
from comm_envs.core.rollout import record
from comm_envs.core.seeds import Purpose, episode_seeds
from comm_envs.errors import UsageError
from comm_envs.evaluation.episodes import count_cases, play_like
from comm_envs.registry import make_batch


def all_cases(game: BatchEnv) -> dict[str, Array]:
    """The starts of training and those held out, in the order of their values."""
    trained, held_out = game.test_starts(), game.held_out_starts()
    if not trained:
        raise UsageError(f"{type(game).__name__} does not list its concepts with these options")
    cases = {key: np.concatenate([own, held_out.get(key, own[:0])]) for key, own in trained.items()}
    columns = np.hstack([each.reshape(len(each), -1) for each in cases.values()])
    order = np.lexsort(columns.T[::-1])
    return {name: values[order] for name, values in cases.items()}


def case_speech(game: BatchEnv, policy: PolicyLike, cases: dict[str, Array]) -> Array:
    """The first speaker's numbers or symbols in each case, as [cases, steps, size]."""
    if not game.contract.speech:
        raise UsageError(f"no role of {type(game).__name__} speaks")
    field, count = game.contract.speech[0], count_cases(cases)
    env = type(game)(game.config, count)
    recording = record(env, policy, episode_seeds(Purpose.TEST, count), cases)
    return field.read(recording.actions[field.role][:, :, 0]).swapaxes(0, 1)


def concept_signals(env_id: str, policy: PolicyLike, **options: Any) -> Array:
    """Record each concept's signal before noise.

    The last sample arrives too late to matter, so measures of a code take `signals[:, :-1]`.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        **options: The game's options.

    Returns:
        `[concepts, steps, channels]`. Symbols are one-hot.
    """
    game = make_batch(env_id, 1, **options)
    said = case_speech(game, policy, all_cases(game))
    return game.contract.speech[0].one_hot(said)


def case_scores(game: BatchEnv, policy: PolicyLike, episodes: int, seed: int = 0) -> Array:
    cases = all_cases(game)
    scores = play_like(game, policy, episodes, seed, cases).scores
    return scores.reshape(-1, count_cases(cases)).mean(0)


def concept_accuracies(
    env_id: str, policy: PolicyLike, episodes: int = 1000, seed: int = 0, **options: Any
) -> Array:
    """Give the test score on each concept, including those that the options hold out.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        episodes: The number of test episodes.
        seed: Picks the episodes.
        **options: The game's options.

    Returns:
        `[concepts]`.
    """
    return case_scores(make_batch(env_id, 1, **options), policy, episodes, seed)
