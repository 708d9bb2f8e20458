"""A pair's code as waveforms: its constellation, and what noise would cost an ideal receiver."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from comm_envs import analysis
from comm_envs.analysis.cases import case_scores, case_speech
from comm_envs.analysis.language import Language, Picture
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.core.tables import Rows
from comm_envs.errors import UsageError
from comm_envs.games.signaling.config import MAX_CONCEPTS, ChannelConfig

MAX_CODE_VALUES = 5_000_000
_LISTED_CONCEPTS, _LISTED_SAMPLES = 20, 40
_BARS = "▁▂▃▄▅▆▇█"


class SignalLanguage(Language):
    noise_option: ClassVar[str | None] = "noise"
    noise_levels = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
    noise_episodes = 5000
    config: ChannelConfig

    @property
    def _concepts(self) -> Array:
        """All of them or, of very many, the first."""
        size = self.config.size
        return np.arange(
            size if self.config.is_listed and size <= MAX_CONCEPTS else min(size, _LISTED_CONCEPTS)
        )

    @functools.cached_property
    def _speech(self) -> Array:
        """The samples or symbols of each of `_concepts`, as [concepts, window, channels]."""
        return case_speech(self.game, self.policy, {"concept": self._concepts})

    @property
    def _signals(self) -> Array:
        return self.game.contract.speech[0].one_hot(self._speech)

    def _check_size(self) -> None:
        config = self.config
        if (size := len(self._concepts) * config.window * config.heard_size) > MAX_CODE_VALUES:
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
        if measures["minimum_distance"] is not None and self.config.is_listed:
            measures["dimension"] = analysis.constellation(self._signals).dimension

    def noise_curve(self, sigmas: Sequence[float], episodes: int) -> dict[str, Any]:
        """There is no `ideal` if it would depend on an episode's candidates, or if the signal for
        a concept varies."""
        self._check_size()
        curve, config = super().noise_curve(sigmas, episodes), self.config
        if config.receiver_sees() or not config.is_listed:
            return curve
        field = self.game.contract.speech[0]
        sent = field.one_hot(Transcript(self.game, self.policy, 200).said(field)[:-1, :, 0])
        first, *again = sent.swapaxes(0, 1).reshape(-1, len(config.pool.trained), sent[:, 0].size)
        if (first == again).all():
            curve["ideal"] = [analysis.ideal_accuracy(first, sigma) for sigma in sigmas]
        return curve

    def portrait(self) -> Picture | None:
        if self.config.alphabet:
            return super().portrait()
        caption = f"The signals of {len(self._concepts):,} of {self.config.size:,} concepts."
        return Picture("signals", caption, lambda ax: analysis.plot_signals(self._speech, ax))

    def pictures(self, report: Mapping[str, Any]) -> list[Picture]:
        if self.config.alphabet or not (signals := self.portrait()):
            return []  # symbols have the pictures of their corpus
        points = analysis.constellation(self._signals).points
        caption = f"Their constellation, of dimension {points.shape[1]}."
        spread = Picture(
            "constellation", caption, lambda ax: analysis.plot_constellation(points, ax)
        )
        return [signals, spread] if points.size else [signals]

    def vocabulary(self) -> tuple[Rows, str] | None:
        config = self.config
        if not config.is_listed:
            return None
        accuracies, is_held_out = case_scores(self.game, self.policy, 1000), config.pool.is_held_out
        signals = self._speech[:, :_LISTED_SAMPLES, 0]
        if config.alphabet:
            written = ["-".join(map(str, row)) for row in signals[:, :-1].tolist()]
        else:
            heights = (signals - signals.min()) / (np.ptp(signals) or 1) * (len(_BARS) - 1)
            written = ["".join(_BARS[round(each)] for each in row) for row in heights.tolist()]
        rows = [
            {
                "concept": f"{concept}{' (held out)' * int(is_held_out[concept])}",
                "signal": written[concept],
                "understood": f"{accuracy:.0%}",
            }
            for concept, accuracy in enumerate(accuracies[:_LISTED_CONCEPTS])
        ]
        return rows, f"Vocabulary accuracy: {accuracies.mean():.1%}"

    def system(self) -> tuple[Array, str] | None:
        if self.config.alphabet:
            return None
        return self._signals, f"{self.config.decoding}, {self.config.amplitude}"
