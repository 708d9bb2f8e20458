"""Measures of a code, on plain arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.metrics import mutual_info_score

from comm_envs.analysis.checks import as_rows, same_length
from comm_envs.core.batch import Array
from comm_envs.errors import UsageError, whole_number

Distance = str | Callable[[Array, Array], float]
"""A metric's name in scipy.spatial.distance, or a function of two rows."""

_SAMPLES_PER_SYMBOL = 8


def _symbols(rows: Array) -> Array:
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


def mutual_information(states: ArrayLike, signals: ArrayLike, seed: int = 0) -> float:
    """Positive signaling: the bits that signals carry about discrete states, a row a sample.

    Signals that repeat are counted as they are. Others would each seem to name their state, so
    they are first grouped by k-means, and what chance alone gives is taken off.
    """
    rows, labels = as_rows("signals", signals), _symbols(as_rows("states", states))
    same_length(states=labels, signals=rows)
    symbols = _symbols(rows)
    most = max(len(rows) // _SAMPLES_PER_SYMBOL, 1)
    if symbols.max() < min(most, 8 * (labels.max() + 1)) or len(rows) <= labels.max() + 1:
        return float(mutual_info_score(labels, symbols) / math.log(2))
    groups = min(most, 4 * (labels.max() + 1))
    symbols = KMeans(groups, n_init=1, random_state=seed).fit_predict(rows)
    rng = np.random.default_rng(seed)
    chance = np.mean([mutual_info_score(labels, rng.permutation(symbols)) for _ in range(5)])
    return max(0.0, float(mutual_info_score(labels, symbols) - chance) / math.log(2))


def _distances(name: str, rows: ArrayLike, metric: Any) -> Array:
    return pdist(as_rows(name, rows, 2), metric)


def topographic_similarity(
    meanings: ArrayLike,
    signals: ArrayLike,
    meaning_distance: Distance = "cityblock",
    signal_distance: Distance = "euclidean",
) -> float:
    """Spearman's correlation between how far apart pairs of meanings and their signals are.

    NaN if either set of distances is constant.
    """
    same_length(meanings=as_rows("meanings", meanings), signals=as_rows("signals", signals))
    both = (
        _distances("meanings", meanings, meaning_distance),
        _distances("signals", signals, signal_distance),
    )
    if any(np.ptp(each) <= 1e-6 * each.max() for each in both):
        return math.nan
    # Rounding errors would otherwise break ties between equal distances.
    return float(spearmanr(*((each / each.max()).round(5) for each in both)).statistic)


def minimum_distance(signals: ArrayLike, distance: Distance = "euclidean") -> float:
    """How far apart the two closest signals are."""
    return float(_distances("signals", signals, distance).min())


def ideal_accuracy(signals: ArrayLike, sigma: float, trials: int = 20_000, seed: int = 0) -> float:
    """The accuracy of the best possible receiver, which picks the nearest signal, when equally
    likely signals meet Gaussian noise. Estimated from about `trials` draws."""
    rows, rng = as_rows("signals", signals), np.random.default_rng(seed)
    if not 0 <= sigma < math.inf:
        raise UsageError(f"sigma must be 0 or more, not {sigma!r}")
    each = -(-whole_number("trials", trials, 1, 10_000_000) // len(rows))
    right = [
        cdist(row + sigma * rng.standard_normal((each, len(row))), rows).argmin(1) == concept
        for concept, row in enumerate(rows)
    ]
    return float(np.mean(right))
