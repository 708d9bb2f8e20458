"""Summaries of a result over seeds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import bootstrap, trim_mean

from comm_envs.core.batch import Array


def _interquartile_mean(values: Array, axis: int = -1) -> Any:
    return trim_mean(values, 0.25, axis=axis)


def summarize(values: Sequence[float]) -> dict[str, float]:
    """The mean and the interquartile mean, each with a 95% percentile bootstrap interval."""
    sample, summary = np.asarray(values, float), {}
    for name, statistic in (("mean", np.mean), ("iqm", _interquartile_mean)):
        summary[name] = low = high = float(statistic(sample))
        if np.ptp(sample):
            rng = np.random.default_rng(0)
            low, high = bootstrap(
                (sample,), statistic, n_resamples=2000, batch=200, method="percentile", rng=rng
            ).confidence_interval
        summary |= {f"{name}_low": float(low), f"{name}_high": float(high)}
    return summary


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
