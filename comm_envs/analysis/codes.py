"""What a policy sends and understands in the signaling and referential games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from comm_envs.analysis.replay import record_test
from comm_envs.core.batch import Array
from comm_envs.core.evaluation import play_test
from comm_envs.core.policy import PolicyLike
from comm_envs.core.rollout import Recording, record
from comm_envs.core.seeds import Purpose, episode_seeds
from comm_envs.errors import UsageError
from comm_envs.registry import make_batch
from comm_envs.signaling.config import ChannelConfig
from comm_envs.signaling.game import SignalGame

NOISE_LEVELS = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
MAX_CODE_VALUES = 5_000_000


def _channel_config(env_id: str, options: dict[str, Any]) -> ChannelConfig:
    env = make_batch(env_id, 1, **options)
    if not isinstance(env, SignalGame):
        raise UsageError(f"{env_id} has no vocabulary of concepts")
    return env.config


def check_code_size(config: ChannelConfig) -> None:
    if (size := config.size * config.window * config.heard_size) > MAX_CODE_VALUES:
        raise UsageError(
            f"the signals of all concepts have {size:,} values, "
            f"and at most {MAX_CODE_VALUES:,} can be analyzed"
        )


def sent_signals(config: ChannelConfig, recording: Recording) -> Array:
    """What went into the channel, as [worlds, steps, channels]; symbols are one-hot."""
    sent = recording.actions["sender"][:, :, 0].swapaxes(0, 1)
    if not config.alphabet:
        return sent.clip(*config.sample_range)
    shape = sent.shape[:2]
    if config.continuous_actions:
        sent = sent.reshape(*shape, config.channels, -1).argmax(-1)
    return (sent[..., None] == np.arange(config.alphabet)).reshape(*shape, -1).astype(np.float32)


def concept_signals(env_id: str, policy: PolicyLike, **options: Any) -> Array:
    """Each concept's signal before noise, as [concepts, window, channels].

    The last sample arrives too late to matter: measures of a code take `signals[:, :-1]`.
    """
    config = _channel_config(env_id, options)
    env, starts = make_batch(env_id, config.size, **options), {"concept": np.arange(config.size)}
    return sent_signals(
        config, record(env, policy, episode_seeds(Purpose.TEST, config.size), starts)
    )


def symbols_or_samples(signals: Array, alphabet: int | None) -> Array:
    """`concept_signals` for showing: with an alphabet, each one-hot row as its symbol."""
    return signals.reshape(*signals.shape[:2], -1, alphabet).argmax(-1) if alphabet else signals


def concept_accuracies(
    env_id: str, policy: PolicyLike, episodes: int = 1000, seed: int = 0, **options: Any
) -> Array:
    """The test accuracy on each concept, those that `concepts` holds out included."""
    size = _channel_config(env_id, options).size
    outcome = play_test(env_id, policy, episodes, seed, {"concept": np.arange(size)}, **options)
    return outcome.scores.reshape(-1, size).mean(0)


def noise_curve(
    env_id: str,
    policy: PolicyLike,
    sigmas: Sequence[float] = NOISE_LEVELS,
    episodes: int = 5000,
    **options: Any,
) -> dict[str, list[float]]:
    """Accuracy at each `sigma`, beside the ideal receiver's for the same signals.

    There is no `ideal` with `shuffle`, where it would depend on each episode's candidates, nor
    for a sender whose signal for a concept varies.
    """
    from comm_envs.analysis.distances import ideal_accuracy

    config = _channel_config(env_id, options)
    check_code_size(config)
    _, recording = record_test(env_id, policy, 200, options)
    sent = sent_signals(config, recording)[:, :-1]
    delivered, *again = sent.reshape(-1, len(config.drawn), *sent.shape[1:])
    noisy: list[dict[str, Any]] = [options | {"noise": sigma} for sigma in sigmas]
    played = (play_test(env_id, policy, episodes, **each) for each in noisy)
    curve = {"sigma": list(sigmas), "accuracy": [float(each.scores.mean()) for each in played]}
    if not config.shown and (delivered == again).all():
        curve["ideal"] = [ideal_accuracy(delivered, sigma) for sigma in sigmas]
    return curve
