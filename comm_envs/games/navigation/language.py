"""What robots say in which situation, and what listeners do about it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from comm_envs import analysis
from comm_envs.analysis.language import Language, Picture, Rows
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.evaluation.interventions import SPEECH_LEVELS
from comm_envs.games.navigation.config import LEFT, QUADRANTS, RIGHT, NavigationConfig

SITUATIONS = (
    "searching", "near an obstacle", "on a target with room", "on a full target", "crowding",
)  # fmt: skip
_RECORDED_ROBOT_STEPS = 160_000


class RobotLanguage(Language):
    speaks_by_step = True
    noise_option = "hearing_noise"
    noise_levels = (0.0, 0.05, 0.1, 0.2, 0.5)
    config: NavigationConfig

    def episodes_to_record(self, episodes: int) -> int:
        robot_steps = self.config.max_cycles * self.config.n_robots
        return max(2, min(episodes, _RECORDED_ROBOT_STEPS // robot_steps))

    def extend(self, report: dict[str, Any], transcript: Transcript) -> None:
        meant = transcript.meanings["robot"]
        situations = np.where(meant["on target"], 1 + meant["occupancy"], meant["obstacle near"])
        situations[~transcript.running] = -1
        report["lexicon"] = {
            "says": self._says(transcript, situations),
            "responses": _responses(transcript, situations),
        }

    def _says(self, transcript: Transcript, situations: Array) -> Rows:
        """The quartiles of speech in each situation."""
        speech = transcript.said(transcript.env.contract.speech[0])
        if self.config.beacon:
            speech = np.ones_like(speech)
        says = []
        for index, name in enumerate(SITUATIONS):
            if (picked := situations == index).any():
                low, median, high = np.quantile(speech[picked], (0.25, 0.5, 0.75)).tolist()
                share = float(picked.sum() / (situations >= 0).sum())
                says.append(
                    {"situation": name, "share": share, "low": low, "median": median, "high": high}
                )
        return says

    def pictures(self, report: Mapping[str, Any]) -> list[Picture]:
        lexicon = report["lexicon"]

        def draw(axes: Any) -> None:
            analysis.plot_speech(lexicon["says"], axes[0]).set_title("speaker")
            panels = (("speed", "on a target"), ("turn", "searching"), ("speed", "searching"))
            for ax, (quantity, listener) in zip(axes[1:], panels, strict=True):
                analysis.plot_responses(lexicon["responses"], quantity, listener, ax)
                ax.set_title(f"listener {listener}")

        caption = "What is said in each situation, and what a listener does on hearing one level."
        return [Picture("lexicon", caption, draw, (10, 6.4), (2, 2))]

    def tables(self, report: Mapping[str, Any]) -> dict[str, Rows]:
        return report["lexicon"]


def _responses(transcript: Transcript, situations: Array) -> Rows:
    """A listener's mean speed and left turn, from -1 to 1, had it heard one level from one side."""
    listeners = {"searching": situations == 0, "on a target": situations >= 2}
    responses = []
    for quadrant, side in enumerate(QUADRANTS):
        for level in SPEECH_LEVELS:
            tone = level * np.eye(len(QUADRANTS))[quadrant]
            actions = transcript.replay(lambda *_, tone=tone: tone)["robot"].clip(-1, 1)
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
