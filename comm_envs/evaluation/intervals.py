"""95% confidence intervals."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.core.arrays import Array, as_numbers
from comm_envs.errors import UsageError

_Z = 1.959963984540054


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> Self:
        return cls(value, value, value)

    def scaled(self, offset: float, factor: float) -> "Estimate":
        return Estimate(*(offset + factor * each for each in self))

    def as_dict(self) -> dict[str, float | None]:
        """For JSON, in which an end that is not known is None."""
        return {name: None if math.isnan(each) else each for name, each in self._asdict().items()}

    def within(self, low: float, high: float) -> "Estimate":
        """The interval without the values that cannot occur."""
        mean = self.mean
        return Estimate(mean, min(max(self.low, low), mean), max(min(self.high, high), mean))


def mean_interval(values: ArrayLike) -> Estimate:
    """Estimate the mean of independent values, with Student's 95% interval.

    Args:
        values: `[samples]`, at least two.

    Returns:
        An `Estimate`, with `mean`, `low` and `high`.
    """
    from scipy.special import stdtrit

    sample = as_numbers("the values of an interval", values)
    if sample.ndim != 1 or len(sample) < 2 or not np.isfinite(sample).all():
        raise UsageError("an interval needs a flat list of at least two finite numbers")
    mean = float(np.mean(sample))
    error = np.std(sample, ddof=1) / math.sqrt(len(sample))
    margin = float(stdtrit(len(sample) - 1, 0.975) * error)
    return Estimate(mean, mean - margin, mean + margin)


def share_interval(flags: Array) -> Estimate:
    """The share of true flags, with Wilson's interval, which stays honest at 0% and 100%."""
    count, share = len(flags), float(np.mean(flags))
    center = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    margin = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    margin /= 1 + _Z**2 / count
    return Estimate(share, center - margin, center + margin).within(0.0, 1.0)


def share_loss_interval(before: Array, after: Array) -> Estimate:
    """The drop from one share to another on the same episodes, with Bonett and Price's interval."""
    lost, gained, count = int((before & ~after).sum()), int((after & ~before).sum()), len(before)
    center = (lost - gained) / (count + 2)
    margin = _Z * math.sqrt(((lost + gained + 2) / (count + 2) - center**2) / (count + 2))
    return Estimate((lost - gained) / count, center - margin, center + margin).within(-1.0, 1.0)


def two_levels(scores: Array) -> tuple[float, float] | None:
    """The scores of a failure and of a success, if there seem to be no others."""
    low, high = float(scores.min()), float(scores.max())
    if {low, high} <= {0, 1} and ((scores == 0) | (scores == 1)).all():
        return 0.0, 1.0
    return (low, high) if low < high and ((scores == low) | (scores == high)).all() else None


def score_interval(
    scores: Array, bounds: tuple[float, float], levels: tuple[float, float] | None
) -> Estimate:
    """Student's t would be far too narrow for scores that are nearly all alike."""
    if levels:
        return share_interval(scores == levels[1]).scaled(levels[0], levels[1] - levels[0])
    if np.ptp(scores):
        return mean_interval(scores).within(*bounds)
    # Other scores may still occur in a share of episodes that is too small to have shown.
    score, unseen = float(scores[0]), share_interval(np.zeros(len(scores), np.bool_)).high
    if not np.isfinite(bounds).all():
        return Estimate(score, math.nan, math.nan)
    return Estimate(score, *(score + unseen * (bound - score) for bound in bounds))
