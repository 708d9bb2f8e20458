"""All measures of communication at once, for any policy in any of the games."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from comm_envs.analysis import measures
from comm_envs.analysis.codes import concept_signals, noise_curve, sent_signals
from comm_envs.analysis.constellations import constellation
from comm_envs.analysis.lexicon import lexicon_of, situations, spoken
from comm_envs.analysis.replay import record_test, replay
from comm_envs.core.batch import Array, BatchEnv
from comm_envs.core.evaluation import evaluate, play_test
from comm_envs.core.policy import PolicyLike
from comm_envs.core.rollout import Recording
from comm_envs.navigation.game import PioneerNavigation
from comm_envs.registry import make_batch
from comm_envs.signaling.game import SignalGame

_RECORDED_ROBOT_STEPS = 160_000


def _listening(env: BatchEnv, policy: PolicyLike, recording: Recording) -> float:
    others = np.random.default_rng(0).permutation(env.num_worlds)
    usual = replay(env, policy, recording, lambda heard: heard)
    changed = replay(env, policy, recording, lambda heard: heard[others])
    if isinstance(env, SignalGame):
        usual_guess, changed_guess = (
            _guesses(each["receiver"][-1, :, 0]) for each in (usual, changed)
        )
        return float(np.mean(usual_guess != changed_guess))
    effects = []
    for name, role in env.roles.items():
        if role.hears:
            before, after, space = usual[name], changed[name], role.action_space
            if isinstance(space, Box):
                before, after = (each.clip(space.low, space.high) for each in (before, after))
                gaps = np.abs(before - after) / (space.high - space.low)
            else:
                gaps = before != after
            effects.append(np.delete(gaps, role.speaks, -1)[recording.running].mean())
    return float(np.mean(effects)) if effects else 0.0


def _guesses(actions: Array) -> Array:
    return actions.argmax(1) if actions.shape[1] > 1 else np.rint(actions[:, 0])


def positive_listening(
    env_id: str, policy: PolicyLike, episodes: int = 200, **options: Any
) -> float:
    """How much listeners' actions change when they hear another episode's signals instead.

    This is the share of final guesses that change, or for robots the mean change of the wheels as
    a share of their range. It is 0 for agents that ignore what they hear.
    """
    env, recording = record_test(env_id, policy, episodes, options)
    return _listening(env, policy, recording)


def measure(
    env_id: str, policy: PolicyLike, episodes: int = 1000, **options: Any
) -> dict[str, Any]:
    """A JSON-ready report: test scores under interventions, and the measures of the code."""
    report = evaluate(env_id, policy, episodes, **options)
    probe = make_batch(env_id, 1, **options)
    if isinstance(probe, PioneerNavigation):
        steps = probe.config.max_cycles * probe.config.n_robots
        episodes = max(2, min(episodes, _RECORDED_ROBOT_STEPS // steps))
    elif isinstance(probe, SignalGame):
        episodes = max(episodes, 16 * len(probe.config.drawn))
    env, recording = record_test(env_id, policy, episodes, options)
    found: dict[str, Any] = {"positive_listening": _listening(env, policy, recording)}
    if isinstance(env, SignalGame):
        found |= _code_measures(env, recording)
        found["dimension"] = constellation(concept_signals(env_id, policy, **options)).dimension
        report["noise_curve"] = noise_curve(env_id, policy, **options)
    elif isinstance(env, PioneerNavigation):
        found |= _speech_measures(env, recording)
        report["lexicon"] = lexicon_of(env, policy, recording)
        report["noise_curve"] = _hearing_noise_curve(env_id, policy, options)
    report["measures"] = {name: None if math.isnan(v) else v for name, v in found.items()}
    return report


def _geometry(states: Array, meanings: Array, signals: Array) -> dict[str, float]:
    """From each state's mean signal, and its row of `meanings`."""
    present = np.unique(states)
    means = np.array([signals[states == state].mean(0, np.float64) for state in present])
    many = len(present) > 1
    return {
        "mutual_information": measures.mutual_information(states, signals),
        "state_entropy": measures.mutual_information(states, states),
        "topographic_similarity": (
            measures.topographic_similarity(meanings[present], means) if many else math.nan
        ),
        "minimum_distance": measures.minimum_distance(means) if many else math.nan,
    }


def _code_measures(env: SignalGame, recording: Recording) -> dict[str, float]:
    delivered = sent_signals(env.config, recording)[:, :-1]
    return _geometry(env.concepts, env.config.feature_table(), delivered)


def _speech_measures(env: PioneerNavigation, recording: Recording) -> dict[str, float]:
    # Each situation as (on a target, obstacle near, how full the target is).
    meanings = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 2], [1, 1, 3]])
    states = situations(env, recording)[recording.running].ravel()
    speech = spoken(env, recording)[recording.running].reshape(-1, 1)
    return _geometry(states, meanings, speech.round(2))


def _hearing_noise_curve(env_id: str, policy: PolicyLike, options: Any) -> dict[str, list[float]]:
    sigmas = [0.0, 0.05, 0.1, 0.2, 0.5]
    options = options | {"physics": "compiled"}
    played = (play_test(env_id, policy, **options | {"hearing_noise": sigma}) for sigma in sigmas)
    return {"sigma": sigmas, "fitness": [float(outcome.scores.mean()) for outcome in played]}
