"""How far apart signals lie, and what that is worth under noise."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist

from comm_envs.analysis.checks import Distance, as_rows, require_work
from comm_envs.errors import UsageError, whole_number

_BLOCK_VALUES = 4_000_000
_BLAS_GAIN = 20  # how much faster the steps of a matrix product are


def minimum_distance(signals: ArrayLike, distance: Distance = "euclidean") -> float:
    """Give the distance between the two closest signals.

    Args:
        signals: `[signals, samples]`.
        distance: A SciPy metric's name, or a function of two rows.
    """
    rows = as_rows("signals", signals, 2)
    require_work("minimum_distance", rows, len(rows) * rows.size // 2)
    height, least = max(2, _BLOCK_VALUES // len(rows)), math.inf
    for first in range(0, len(rows), height):
        block, later = rows[first : first + height], rows[first + height :]
        for gaps in (pdist(block, distance), cdist(block, later, distance)):
            least = gaps.min(initial=least)
    return float(least)


def ideal_accuracy(signals: ArrayLike, sigma: float, trials: int = 20_000, seed: int = 0) -> float:
    """Estimate the accuracy of the receiver that picks the nearest signal, which is the best.

    Args:
        signals: `[signals, samples]`, all equally likely.
        sigma: The standard deviation of the Gaussian noise.
        trials: About how many noisy signals are drawn.
        seed: Seeds the random draws.
    """
    rows, rng = as_rows("signals", signals), np.random.default_rng(seed)
    if not 0 <= sigma < math.inf:
        raise UsageError(f"sigma must be 0 or more, not {sigma!r}")
    each = -(-whole_number("trials", trials, 1, 10_000_000) // len(rows))
    require_work("ideal_accuracy", rows, each * len(rows) * rows.size // _BLAS_GAIN)
    rows -= rows.mean(0)
    half_squares = (rows**2).sum(1) / 2
    sent, right = np.arange(len(rows)).repeat(each), 0
    for part in np.array_split(sent, 1 + len(sent) * max(rows.shape) // _BLOCK_VALUES):
        heard = rows[part] + sigma * rng.standard_normal((len(part), rows.shape[1]))
        right += ((heard @ rows.T - half_squares).argmax(1) == part).sum()
    return float(right / len(sent))
