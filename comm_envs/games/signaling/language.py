"""A pair's code as waveforms: its constellation, and what noise would cost an ideal receiver."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from comm_envs import analysis
from comm_envs.analysis.cases import case_scores, case_speech
from comm_envs.analysis.language import Language, Picture, Rows
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError
from comm_envs.games.signaling.config import ChannelConfig

MAX_CODE_VALUES = 5_000_000
_LISTED_CONCEPTS, _LISTED_SAMPLES = 20, 40
_BARS = "▁▂▃▄▅▆▇█"


class SignalLanguage(Language):
    noise_option = "noise"
    noise_levels = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
    noise_episodes = 5000
    config: ChannelConfig

    @functools.cached_property
    def _speech(self) -> Array:
        """Each concept's samples or symbols, as [concepts, window, channels]."""
        return case_speech(self.game, self.policy)

    @property
    def _signals(self) -> Array:
        return self.game.contract.speech[0].one_hot(self._speech)

    def _check_size(self) -> None:
        config = self.config
        if (size := config.size * config.window * config.heard_size) > MAX_CODE_VALUES:
            raise UsageError(
                f"the signals of all concepts have {size:,} values, "
                f"and at most {MAX_CODE_VALUES:,} can be analyzed"
            )

    def episodes_to_record(self, episodes: int) -> int:
        self._check_size()
        return super().episodes_to_record(episodes)

    def extend(self, report: dict[str, Any], transcript: Transcript) -> None:
        measures = report["measures"]
        measures["dimension"] = None
        if measures["minimum_distance"] is not None:
            measures["dimension"] = analysis.constellation(self._signals).dimension

    def noise_curve(self, sigmas: Sequence[float], episodes: int) -> dict[str, list[float]]:
        """There is no `ideal` if it would depend on an episode's candidates, or if the signal for
        a concept varies."""
        self._check_size()
        curve, config = super().noise_curve(sigmas, episodes), self.config
        if config.receiver_sees():
            return curve
        field = self.game.contract.speech[0]
        sent = field.one_hot(Transcript(self.game, self.policy, 200).said(field)[:-1, :, 0])
        first, *again = sent.swapaxes(0, 1).reshape(-1, len(config.drawn), sent[:, 0].size)
        if (first == again).all():
            curve["ideal"] = [analysis.ideal_accuracy(first, sigma) for sigma in sigmas]
        return curve

    def portrait(self) -> Picture:
        label = "symbol" if self.config.alphabet else "amplitude"
        return Picture(
            "signals",
            "Each concept's signal.",
            lambda ax: analysis.plot_signals(self._speech, ax).set_ylabel(label),
        )

    def pictures(self, report: Mapping[str, Any]) -> list[Picture]:
        points = analysis.constellation(self._signals).points
        caption = f"The constellation, of dimension {points.shape[1]}."
        constellation = Picture(
            "constellation", caption, lambda ax: analysis.plot_constellation(points, ax)
        )
        return [self.portrait(), constellation]

    def vocabulary(self) -> tuple[Rows, str]:
        accuracies = case_scores(self.game, self.policy, 1000)
        signals = self._speech[:, :_LISTED_SAMPLES, 0].astype(float)
        heights = np.rint((signals - signals.min()) / (np.ptp(signals) or 1) * (len(_BARS) - 1))
        rows = [
            {
                "concept": f"{concept}{'' if concept in self.config.drawn else ' (held out)'}",
                "signal": "".join(_BARS[int(height)] for height in heights[concept]),
                "understood": f"{accuracy:.0%}",
            }
            for concept, accuracy in enumerate(accuracies[:_LISTED_CONCEPTS])
        ]
        return rows, f"Vocabulary accuracy: {accuracies.mean():.1%}"

    def system(self) -> tuple[Array, str]:
        return self._signals, f"{self.config.decoding}, {self.config.amplitude}"
