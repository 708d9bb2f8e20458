"""Summaries of a result over seeds."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from comm_envs.core.batch import Array

Bounds = tuple[float, float]
"""The least and the most that a metric can be."""

_TRIMMED = {"mean": 0.0, "iqm": 0.25}  # the share that each statistic cuts from either end
_DRAWS = 10_000
_TAIL = _DRAWS // 40  # 2.5% on either side
_MOST_GROUPS = 500
_FEWEST_WITHOUT_BOUNDS = 5
_GUESSED_REACH = 3  # sample ranges beyond the sample; enough for a lognormal tail


def summarize(values: Sequence[float], bounds: Bounds | None = None) -> dict[str, float | None]:
    """The mean and the interquartile mean, each with a 95% interval, or with None for its ends."""
    sample = np.sort(np.asarray(values, float))
    bounds = bounds or _guessed_bounds(sample)
    summary: dict[str, float | None] = {}
    for name, trimmed in _TRIMMED.items():
        cut = int(trimmed * len(sample))
        summary[name] = float(sample[cut : len(sample) - cut].mean())
        summary[f"{name}_low"], summary[f"{name}_high"] = _interval(sample, bounds, trimmed)
    return summary


def _guessed_bounds(sample: Array) -> Bounds | None:
    if len(sample) < _FEWEST_WITHOUT_BOUNDS:
        return None
    reach = _GUESSED_REACH * (sample[-1] - sample[0])
    return sample[0] - reach, sample[-1] + reach


def _interval(sample: Array, bounds: Bounds | None, trimmed: float) -> Bounds | tuple[None, None]:
    """A Bayesian bootstrap with one more run at the metric's bound (Gaffke's method).

    That run stands for the rare outcome that a few seeds miss, which is what makes the t interval
    and the plain bootstrap too narrow. For 0s and 1s this is the Clopper-Pearson interval.
    """
    if bounds is None or len(sample) < 2 or not np.isfinite(sample).all():
        return None, None
    low = 0.0 - _upper_end(-sample[::-1], -bounds[0], trimmed)  # never a negative zero
    high = _upper_end(sample, bounds[1], trimmed)
    return (None, None) if math.isclose(low, high, rel_tol=1e-12) else (low, high)


def _upper_end(ascending: Array, bound: float, trimmed: float) -> float:
    values = np.append(ascending, bound)
    tops, weights = _random_weights(len(values), trimmed)
    shortfalls = weights @ (bound - values[tops]).clip(min=0)
    return float(bound - np.partition(shortfalls, _TAIL)[_TAIL])


@lru_cache(maxsize=4)
def _random_weights(count: int, trimmed: float) -> tuple[Array, Array]:
    """Places among `count` sorted values, and each draw's weights for the values there."""
    # Very many values go in groups that count as their highest, which can only widen an interval.
    edges = np.linspace(0, count, min(count, _MOST_GROUPS) + 1).round().astype(int)
    shares = np.random.default_rng(0).dirichlet(np.diff(edges), _DRAWS)
    kept = shares.cumsum(axis=1).clip(trimmed, 1 - trimmed)
    return edges[1:] - 1, np.diff(kept, axis=1, prepend=trimmed) / (1 - 2 * trimmed)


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
