"""Summaries of a result over seeds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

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
        center = float(_without_tails(sample, trimmed).mean())
        ends: Sequence[float | None] = None, None
        if len(sample) > 1:
            interval = _share_interval if is_yes_or_no else _t_interval
            low, high = np.clip(interval(sample, trimmed), *bounds).tolist()
            if not math.isclose(low, high, rel_tol=1e-9):
                ends = min(low, center), max(high, center)
        summary |= {name: center, f"{name}_low": ends[0], f"{name}_high": ends[1]}
    return summary


def difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, float | None]:
    """One mean less another, from two results of `summarize` and their numbers of `runs`.

    The 95% interval joins the two means' own (Zou and Donner's MOVER), so it keeps their skew.
    """
    gap = one["mean"] - other["mean"]
    (below, above), (other_below, other_above) = _margins(one), _margins(other)
    low, high = gap - math.hypot(below, other_above), gap + math.hypot(above, other_below)
    has_interval = low < high and min(one["runs"], other["runs"]) > 1
    ends = (low, high) if has_interval else (None, None)
    return {"difference": gap, "difference_low": ends[0], "difference_high": ends[1]}


def _margins(summary: Mapping[str, Any]) -> tuple[float, float]:
    if summary["mean_low"] is None:
        return 0.0, 0.0
    return summary["mean"] - summary["mean_low"], summary["mean_high"] - summary["mean"]


def mean_curve(curves: Sequence[Array], points: int = 300) -> tuple[Array, Array, Array]:
    """Some generations, the mean there, and the margin of its 95% interval.

    A run that ended early keeps its last value.
    """
    longest = max(map(len, curves))
    steps = np.unique(np.linspace(0, longest - 1, points).round().astype(int))
    values = np.array([curve[steps.clip(max=len(curve) - 1)] for curve in curves], float)
    if len(curves) == 1:
        return steps, values[0], np.full(len(steps), np.nan)
    errors = values.std(0, ddof=1) / math.sqrt(len(curves))
    return steps, values.mean(0), _critical_t(len(curves)) * errors


def _without_tails(ascending: Array, trimmed: float) -> Array:
    cut = int(trimmed * len(ascending))
    return ascending[cut : len(ascending) - cut]


def _critical_t(count: int) -> float:
    from scipy.special import stdtrit

    return stdtrit(count - 1, 0.975)


def _share_interval(flags: Array, trimmed: float) -> Array:
    """Clopper and Pearson's interval, carried over to the trimmed mean of 0s and 1s."""
    from scipy.special import betaincinv

    ones, zeros = flags.sum(), len(flags) - flags.sum()
    low = betaincinv(ones, zeros + 1, 0.025) if ones else 0.0
    ends = low, betaincinv(ones + 1, zeros, 0.975) if zeros else 1.0
    return ((np.array(ends) - trimmed) / (1 - 2 * trimmed)).clip(0, 1)


def _t_interval(ascending: Array, trimmed: float) -> Array:
    """Student's interval, or Yuen's if trimmed, stretched on the side of the longer tail."""
    count = len(ascending)
    kept = _without_tails(ascending, trimmed)
    pulled_in = ascending.clip(kept[0], kept[-1])
    if not np.ptp(pulled_in):
        return kept[[0, 0]]
    gaps = pulled_in - pulled_in.mean()
    error = math.sqrt((gaps**2).sum() / (len(kept) * (len(kept) - 1)))
    t = _critical_t(len(kept))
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
