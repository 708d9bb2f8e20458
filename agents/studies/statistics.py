"""Summaries of a result over seeds."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from comm_envs.core.arrays import Array

Bounds = tuple[float, float]
"""The least and the most that a metric can be."""

_TRIMMED = {"mean": 0.0, "iqm": 0.25}  # the share that each statistic cuts from either end


def summarize(
    values: Sequence[float], bounds: Bounds = (-math.inf, math.inf)
) -> dict[str, float | None]:
    """The mean and the interquartile mean, each with a 95% interval, or with None for its ends."""
    sample = np.sort(np.asarray(values, float))
    is_yes_or_no = np.isin(sample, (0, 1)).all() and (bounds == (0, 1) or np.ptp(sample) > 0)
    summary: dict[str, float | None] = {}
    for name, trimmed in _TRIMMED.items():
        center = float(stats.trim_mean(sample, trimmed))
        ends: Sequence[float | None] = None, None
        if len(sample) > 1:
            interval = _share_interval if is_yes_or_no else _t_interval
            low, high = np.clip(interval(sample, trimmed), *bounds).tolist()
            if not math.isclose(low, high, rel_tol=1e-9):
                ends = min(low, center), max(high, center)
        summary |= {name: center, f"{name}_low": ends[0], f"{name}_high": ends[1]}
    return summary


def _share_interval(flags: Array, trimmed: float) -> Array:
    """Clopper and Pearson's interval, carried over to the trimmed mean of 0s and 1s."""
    ends = stats.binomtest(int(flags.sum()), len(flags)).proportion_ci()
    return ((np.array(ends) - trimmed) / (1 - 2 * trimmed)).clip(0, 1)


def _t_interval(ascending: Array, trimmed: float) -> Array:
    """Student's interval, or Yuen's if trimmed, stretched on the side of the longer tail."""
    count = len(ascending)
    cut = int(trimmed * count)
    kept = ascending[cut : count - cut]
    pulled_in = ascending.clip(kept[0], kept[-1])
    if not np.ptp(pulled_in):
        return kept[[0, 0]]
    gaps = pulled_in - pulled_in.mean()
    error = math.sqrt((gaps**2).sum() / (len(kept) * (len(kept) - 1)))
    t = stats.t.ppf(0.975, len(kept) - 1)
    # Cornish and Fisher's first term. Without it, a skewed metric is covered too seldom.
    skew = (gaps**3).mean() / (gaps**2).mean() ** 1.5
    stretch = skew * (2 * t**2 + 1) / (6 * math.sqrt(count))
    return kept.mean() + error * np.array([-t + min(stretch, 0), t + max(stretch, 0)])


def spread(values: Sequence[float], digits: int = 2) -> str | None:
    """ "mean ± standard deviation", or None without values."""
    if len(values) < 2:
        return f"{values[0]:.{digits}f}" if len(values) else None
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1):.{digits}f}"


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values corrected for their number, by Holm's step-down method."""
    order, count = np.argsort(p_values), len(p_values)
    corrected = np.empty(count)
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(count, 0, -1))
    return corrected.clip(max=1).tolist()
