"""What robots say in which situation, and what listeners do about it."""

from typing import Any

import numpy as np

from comm_envs.analysis.replay import record_test, replay
from comm_envs.core.batch import Array
from comm_envs.core.evaluation import SPEECH_LEVELS
from comm_envs.core.policy import PolicyLike
from comm_envs.core.rollout import Recording
from comm_envs.errors import UsageError
from comm_envs.navigation.config import LEFT, ON_TARGET, QUADRANTS, RIGHT, SONAR, SPEECH
from comm_envs.navigation.game import PioneerNavigation

SITUATIONS = (
    "searching", "near an obstacle", "on a target with room", "on a full target", "crowding",
)  # fmt: skip


def situations(env: PioneerNavigation, recording: Recording) -> Array:
    """Each robot's index into `SITUATIONS`, as [steps, worlds, robots]."""
    config, seen = env.config, recording.observations["robot"]
    robots, targets = env.split_state(recording.states)
    offsets = robots[..., None, :2] - targets[..., None, :, :]
    inside = np.linalg.norm(offsets, axis=-1) <= config.target_radius
    company = (inside * inside.sum(-2, keepdims=True)).max(-1)
    filled = np.sign(company - config.n_robots // config.n_targets)
    return np.where(company > 0, 3 + filled, seen[..., SONAR].max(-1) > 0.1)


def spoken(env: PioneerNavigation, recording: Recording) -> Array:
    return recording.actions["robot"][..., SPEECH].clip(float(env.config.beacon), 1)


def robot_lexicon(
    env_id: str, policy: PolicyLike, episodes: int = 200, **options: Any
) -> dict[str, list[dict[str, Any]]]:
    """`says`: the quartiles of speech in each situation. `responses`: a listener's mean speed and
    left turn, from -1 to 1, if it had heard nothing but one level from one side."""
    env, recording = record_test(env_id, policy, episodes, options)
    if not isinstance(env, PioneerNavigation):
        raise UsageError(f"{env_id} has no robots")
    return lexicon_of(env, policy, recording)


def lexicon_of(
    env: PioneerNavigation, policy: PolicyLike, recording: Recording
) -> dict[str, list[dict[str, Any]]]:
    running = recording.running[..., None]
    where, speech = situations(env, recording), spoken(env, recording)
    says = []
    for index, name in enumerate(SITUATIONS):
        if (picked := running & (where == index)).any():
            low, median, high = np.quantile(speech[picked], (0.25, 0.5, 0.75)).tolist()
            share = float(picked.sum() / running.sum() / env.config.n_robots)
            says.append(
                {"situation": name, "share": share, "low": low, "median": median, "high": high}
            )
    on_target = recording.observations["robot"][..., ON_TARGET] > 0
    listeners = {"searching": running & (where == 0), "on a target": running & on_target}
    responses = []
    for quadrant, side in enumerate(QUADRANTS):
        for level in SPEECH_LEVELS:
            tone = level * np.eye(4)[quadrant]
            actions = replay(env, policy, recording, lambda _, tone=tone: tone)["robot"].clip(-1, 1)  # type: ignore[misc]
            left, right = actions[..., LEFT], actions[..., RIGHT]
            responses += [
                {
                    "listener": name,
                    "side": side,
                    "level": level,
                    "speed": float((right + left)[picked].mean() / 2),
                    "turn": float((right - left)[picked].mean() / 2),
                }
                for name, picked in listeners.items()
                if picked.any()
            ]
    return {"says": says, "responses": responses}
