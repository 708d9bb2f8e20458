"""All measures of communication at once, for any policy in any of the games."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from comm_envs.analysis.codes import check_code_size, concept_signals, noise_curve, sent_signals
from comm_envs.analysis.constellations import constellation
from comm_envs.analysis.distances import minimum_distance
from comm_envs.analysis.information import entropy, mutual_information
from comm_envs.analysis.lexicon import lexicon_of, situations, spoken
from comm_envs.analysis.replay import record_test, replay
from comm_envs.analysis.topography import topographic_similarity
from comm_envs.core.batch import Array, BatchEnv, ByRole
from comm_envs.core.evaluation import MAX_EPISODES, evaluate, play_test
from comm_envs.core.policy import PolicyLike
from comm_envs.core.rollout import Recording
from comm_envs.errors import UsageError, whole_number
from comm_envs.navigation.game import PioneerNavigation
from comm_envs.registry import make_batch
from comm_envs.signaling.game import SignalGame

MAX_STEPS = 100_000_000
_RECORDED_ROBOT_STEPS = 160_000
_SILENT_BELOW = 0.05  # of the states' entropy: geometry would then describe noise or drift


def _listening(env: BatchEnv, policy: PolicyLike, recording: Recording) -> float:
    others = np.random.default_rng(0).permutation(env.num_worlds)
    usual = replay(env, policy, recording, lambda heard: heard)
    changed = replay(env, policy, recording, lambda heard: heard[others])
    # A policy that draws numbers without a seed acts differently even if it hears the same.
    again = replay(env, policy, recording, lambda heard: heard)
    return max(0.0, _change(env, recording, usual, changed) - _change(env, recording, usual, again))


def _change(env: BatchEnv, recording: Recording, usual: ByRole, changed: ByRole) -> float:
    if isinstance(env, SignalGame):
        usual_guess, changed_guess = (
            _guesses(each["receiver"][-1, :, 0], env.config.answers) for each in (usual, changed)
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
            if (acted := np.delete(gaps, role.speaks, -1)[recording.running]).size:
                effects.append(acted.mean())
    return float(np.mean(effects)) if effects else 0.0


def _guesses(actions: Array, answers: int) -> Array:
    return actions.argmax(1) if actions.shape[1] > 1 else np.rint(actions[:, 0].clip(-1, answers))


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
    probe, recorded = make_batch(env_id, 1, **options), episodes
    steps = probe.config.episode_steps or 1
    if whole_number("episodes", episodes, 2, MAX_EPISODES) * steps > MAX_STEPS:
        raise UsageError(
            f"an analysis plays at most {MAX_STEPS:,} steps for each condition, which is "
            f"{MAX_STEPS // steps:,} of these episodes"
        )
    if isinstance(probe, PioneerNavigation):
        recorded = max(2, min(episodes, _RECORDED_ROBOT_STEPS // (steps * probe.config.n_robots)))
    elif isinstance(probe, SignalGame):
        check_code_size(probe.config)
        recorded = max(episodes, 16 * len(probe.config.drawn))
    env, recording = record_test(env_id, policy, recorded, options)
    report = evaluate(env_id, policy, episodes, **options)
    found: dict[str, Any] = {"positive_listening": _listening(env, policy, recording)}
    if isinstance(env, SignalGame):
        found |= _code_measures(env, recording)
        found["dimension"] = math.nan
        if found["mutual_information"]:
            found["dimension"] = constellation(concept_signals(env_id, policy, **options)).dimension
        report["noise_curve"] = noise_curve(env_id, policy, **options)
    elif isinstance(env, PioneerNavigation):
        found |= _speech_measures(env, recording)
        report["lexicon"] = lexicon_of(env, policy, recording)
        report["noise_curve"] = _hearing_noise_curve(env_id, policy, options)
    report["measures"] = {name: None if math.isnan(v) else v for name, v in found.items()}
    return report


def _geometry(
    states: Array, meanings: Array, signals: Array, episodes: Array | None = None
) -> dict[str, float]:
    """From each state's mean signal, and its row of `meanings`."""
    bits, most = mutual_information(states, signals, episodes=episodes), entropy(states)
    found = {"mutual_information": bits, "state_entropy": most}
    if bits <= _SILENT_BELOW * most:
        return found | {"topographic_similarity": math.nan, "minimum_distance": math.nan}
    present = np.unique(states)
    means = np.array([signals[states == s].mean(0, np.float64) for s in present], np.float32)
    return found | {
        "topographic_similarity": float(topographic_similarity(meanings[present], means)),
        "minimum_distance": minimum_distance(means),
    }


def _code_measures(env: SignalGame, recording: Recording) -> dict[str, float]:
    delivered = sent_signals(env.config, recording)[:, :-1]
    return _geometry(env.concepts, env.config.feature_table(), delivered)


def _speech_measures(env: PioneerNavigation, recording: Recording) -> dict[str, float]:
    # Each situation as (on a target, obstacle near, how full the target is).
    meanings = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 2], [1, 1, 3]])
    states = situations(env, recording)[recording.running].ravel()
    speech = spoken(env, recording)[recording.running].reshape(-1, 1)
    if "deafened" in env.config.idle_interventions():
        speech = np.zeros_like(speech)  # what nobody can hear is no signal
    episodes = recording.running.nonzero()[1].repeat(env.config.n_robots)
    return _geometry(states, meanings, speech.round(2), episodes)


def _hearing_noise_curve(env_id: str, policy: PolicyLike, options: Any) -> dict[str, list[float]]:
    sigmas = [0.0, 0.05, 0.1, 0.2, 0.5]
    options = options | {"physics": "compiled"}
    played = (play_test(env_id, policy, **options | {"hearing_noise": sigma}) for sigma in sigmas)
    return {"sigma": sigmas, "fitness": [float(outcome.scores.mean()) for outcome in played]}
