"""What robots say in which situation, and what listeners do about it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from comm_envs import analysis
from comm_envs.analysis.language import Language, Picture
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import PolicyLike
from comm_envs.core.tables import Rows
from comm_envs.evaluation.interventions import SPEECH_LEVELS
from comm_envs.games.navigation.actions import speech_levels, wheel_speeds
from comm_envs.games.navigation.config import LEFT, QUADRANTS, RIGHT, NavigationConfig
from comm_envs.games.navigation.signals import (
    group_centers,
    groups_of,
    tested_episodes,
    weigh_signals,
)

SITUATIONS = (
    "searching", "near an obstacle", "on a target with room", "on a full target", "crowding",
)  # fmt: skip
_RECORDED_ROBOT_STEPS = 160_000
_MATTERS = "matters"
_PANELS = (("speed", "on a target"), ("turn", "searching"), ("speed", "searching"))


class RobotLanguage(Language):
    speaks_by_step = True
    noise_option = "hearing_noise"
    noise_levels = (0.0, 0.05, 0.1, 0.2, 0.5)
    config: NavigationConfig

    def __init__(self, game: BatchEnv, policy: PolicyLike) -> None:
        super().__init__(game, policy)
        self.noise_episodes = min(self.noise_episodes, max(32, tested_episodes(self.config) // 4))

    def episodes_to_record(self, episodes: int) -> int:
        robot_steps = self.config.max_cycles * self.config.n_robots
        return max(2, min(episodes, _RECORDED_ROBOT_STEPS // robot_steps))

    def extend(self, report: dict[str, Any], transcript: Transcript) -> None:
        speech, situations = _speech_and_situations(transcript)
        signals = _signal_rows(self.game, self.policy, speech, situations)
        report["measures"]["signals_that_matter"] = sum(
            row["verdict"] == _MATTERS for row in signals
        )
        report["lexicon"] = {
            "signals": signals,
            "says": _says(speech[..., 0], situations),
            "responses": _responses(transcript, situations),
        }

    def pictures(self, report: Mapping[str, Any]) -> list[Picture]:
        listeners = {row["listener"] for row in report["lexicon"]["responses"]}
        panels = [(quantity, listener) for quantity, listener in _PANELS if listener in listeners]

        def draw(axes: Any) -> None:
            first, *others = np.ravel(axes)
            analysis.plot_speech(report, first).set_title("speaker")
            for ax, (quantity, listener) in zip(others, panels, strict=True):
                analysis.plot_responses(report, quantity, listener, ax)
                ax.set_title(f"listener {listener}")

        caption = (
            "What is said in each situation, and what a listener does on hearing one level "
            f"({self.game.backend} physics)."
        )
        rows, columns = (2, 2) if len(panels) == len(_PANELS) else (1, 1 + len(panels))
        return [Picture("lexicon", caption, draw, (5 * columns, 3.2 * rows), (rows, columns))]

    def tables(self, report: Mapping[str, Any]) -> dict[str, Rows]:
        return report["lexicon"]


def _speech_and_situations(transcript: Transcript) -> tuple[Array, Array]:
    """By step, episode and robot. A situation counts `SITUATIONS`, and is -1 after the end."""
    env, meant = transcript.env, transcript.meanings["robot"]
    situations = np.where(meant["on target"], 1 + meant["occupancy"], meant["obstacle near"])
    situations[~transcript.running] = -1
    speech = speech_levels(env.contract, transcript.recording.actions["robot"])
    return np.ones_like(speech) if env.config.beacon else speech, situations


def _signal_rows(game: BatchEnv, policy: PolicyLike, speech: Array, situations: Array) -> Rows:
    """Each group of what a team says: when it is said, and whether its loss costs fitness."""
    said, situations = speech[situations >= 0], situations[situations >= 0]
    centers = group_centers(said)
    groups, signals, rows = groups_of(said, centers), {}, []
    if len(centers) > 1:
        signals = weigh_signals(game, policy, centers)
    for group, center in enumerate(centers):
        row = {
            "signal": group,
            "level": " ".join(f"{level:.2f}" for level in center),
            "share": float((groups == group).mean()),
            "said when": _meaning(situations[groups == group]),
            "verdict": "the usual speech",
        }
        if signal := signals.get(group):
            row["verdict"] = _MATTERS if signal.matters else "no proven loss"
            if signal.same_as is not None:
                row["verdict"] = f"the same as {signal.same_as}"
            row |= dict(zip(("loss", "low", "high"), signal.loss, strict=True))
            row["physics"] = "compiled"
        rows.append(row)
    return rows


def _says(speech: Array, situations: Array) -> Rows:
    """The quartiles of speech in each situation."""
    says = []
    for index, name in enumerate(SITUATIONS):
        if (picked := situations == index).any():
            low, median, high = np.quantile(speech[picked], (0.25, 0.5, 0.75)).tolist()
            share = float(picked.sum() / (situations >= 0).sum())
            says.append(
                {"situation": name, "share": share, "low": low, "median": median, "high": high}
            )
    return says


def _meaning(situations: Array) -> str:
    """The situations that make up at least a fifth of a signal's uses."""
    shares = np.bincount(situations) / len(situations)
    frequent = [index for index in np.argsort(-shares) if shares[index] >= 0.2]
    return ", ".join(f"{SITUATIONS[index]} ({shares[index]:.0%})" for index in frequent)


def _responses(transcript: Transcript, situations: Array) -> Rows:
    """A listener's mean speed and left turn, from -1 to 1, had it heard one level from one side."""
    listeners = {"searching": situations == 0, "on a target": situations >= 2}
    contract, responses = transcript.env.contract, []
    first = contract.heard[0]
    for quadrant, side in enumerate(QUADRANTS):
        for level in SPEECH_LEVELS:
            tone = level * np.eye(len(QUADRANTS))[quadrant]
            played = transcript.replay(lambda field, _, tone=tone: tone * (field is first))  # type: ignore[misc]
            actions = wheel_speeds(contract, played["robot"])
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
    return responses
