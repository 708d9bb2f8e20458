"""A pair's signals, and the budget that it takes to fool its receiver."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from comm_envs.analysis.distances import minimum_distance
from comm_envs.analysis.language import Picture
from comm_envs.analysis.plots import axes_for, side_legend
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.games.jamming.attack import breaking_budgets
from comm_envs.games.jamming.codes import spread_code
from comm_envs.games.jamming.config import JammedConfig
from comm_envs.games.signaling.language import SignalLanguage

_MOST_ATTACKED, _MOST_SAMPLES = 20, 200  # concepts, and samples of a signal


def safe_budget(config: JammedConfig) -> float:
    """Below this no jammer fools the scripted pair: half of the distance between its signals."""
    code = spread_code(config.size, (config.window - 1) * config.channels)
    return minimum_distance(code) / 2


def plot_budgets(curves: Mapping[str, Array], config: JammedConfig, ax: Axes | None = None) -> Axes:
    """Accuracy against the budget, from named lists of `breaking_budgets`."""
    ax, safe = axes_for(ax, xlabel="jammer's budget", ylabel="accuracy"), safe_budget(config)
    budgets = np.linspace(0, 1.3 * max(safe, config.jam_budget, 0.1), 400)
    ax.plot([0, safe, safe], [1, 1, 0], color="0.8", lw=5, label="ceiling: the scripted code")
    ax.axvline(config.jam_budget, color="0.4", ls=":", label="the game's budget")
    for name, breaking in curves.items():
        ax.plot(budgets, (np.ravel(breaking) > budgets[:, None]).mean(1), label=name)
    side_legend(ax)
    return ax


class JammedLanguage(SignalLanguage):
    noise_option = None  # such a curve would be against the pair's own jammer
    config: JammedConfig

    def extend(self, report: dict[str, Any], transcript: Transcript) -> None:
        super().extend(report, transcript)
        config = self.config
        concepts = config.pool.trained[:_MOST_ATTACKED]
        if len(concepts) > 1 and config.window * config.channels <= _MOST_SAMPLES:
            found = breaking_budgets(config, self.policy, concepts).tolist()
            report["breaking_budgets"] = [each if each < np.inf else None for each in found]
            report["measures"]["breaking_budget"] = min(found) if min(found) < np.inf else None

    def pictures(self, report: Mapping[str, Any]) -> list[Picture]:
        pictures = super().pictures(report)
        if "breaking_budgets" in report:
            found = np.nan_to_num(np.array(report["breaking_budgets"], float), nan=np.inf)
            caption = (
                "Accuracy without noise against a searched attack, which unlike the game's jammer "
                "knows the concept from the first sample on."
            )

            def draw(ax: Axes) -> None:
                plot_budgets({"this pair": found}, self.config, ax)

            pictures.append(Picture("budget", caption, draw, (8, 3.6)))
        return pictures
