"""Kinds of signaling systems, as section 6.2 of Lotito, Custode and Iacca finds them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.cluster import OPTICS
from sklearn.manifold import TSNE

from comm_envs.analysis.checks import as_rows, require_work
from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError

MIN_SAMPLES = 4
MAX_SYSTEMS = 10_000


class Clusters(NamedTuple):
    labels: Array
    """Each system's cluster by OPTICS, or -1 for noise."""
    central: Array
    """For each cluster, the system with the least mean distance to the rest of it."""
    nearest: Array
    """Each system's cluster once noise has joined that of its nearest clustered neighbor."""
    shares: Array
    """The share of all systems in each cluster, by `nearest`."""


def system_waveforms(systems: Iterable[ArrayLike]) -> Array:
    """Take each system's last signal, scaled to [0, 1], for clustering.

    The paper does not say what it clusters. This compares shapes, whatever their loudness.

    Args:
        systems: A `[concepts, samples]` array for each system.

    Returns:
        `[systems, samples]`.
    """
    rows = as_rows("systems", [as_rows("a system", system)[-1] for system in systems])
    rows -= rows.min(1, keepdims=True)
    return rows / np.where(rows.any(1), rows.max(1), 1.0)[:, None]


def _waveform_rows(waveforms: ArrayLike, least: int) -> Array:
    rows = as_rows("waveforms", waveforms, least)
    if len(rows) > MAX_SYSTEMS:
        raise UsageError(f"at most {MAX_SYSTEMS:,} waveforms can be compared, not {len(rows):,}")
    require_work("a comparison", rows, len(rows) * rows.size)
    return rows


def cluster(waveforms: ArrayLike, min_samples: int = MIN_SAMPLES, xi: float = 0.1) -> Clusters:
    """Cluster signals with OPTICS, by Chebyshev distance. The defaults are the paper's.

    Args:
        waveforms: `[systems, samples]`.
        min_samples: The fewest rows around the core of a cluster.
        xi: How steep the border of a cluster must be.

    Returns:
        `Clusters`, with each row's `labels` (-1 for noise), each cluster's `central` row, each
        row's `nearest` cluster, and their `shares`.
    """
    rows = _waveform_rows(waveforms, min_samples)
    with np.errstate(divide="ignore", invalid="ignore"):  # equal waveforms are 0 apart
        labels = OPTICS(min_samples=min_samples, metric="chebyshev", xi=xi).fit_predict(rows)
    distances = cdist(rows, rows, "chebyshev")
    groups = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    central = [group[distances[np.ix_(group, group)].mean(1).argmin()] for group in groups]
    neighbors = np.where(labels >= 0, distances, np.inf).argmin(1)
    nearest = np.where(labels >= 0, labels, labels[neighbors])
    shares = np.bincount(nearest[nearest >= 0], minlength=len(groups)) / len(rows)
    return Clusters(labels, np.array(central, np.int64), nearest, shares)


def tsne_map(waveforms: ArrayLike, seed: int = 0) -> Array:
    """Place signals in a plane with t-SNE, for `plot_clusters`.

    Args:
        waveforms: `[systems, samples]`.
        seed: Seeds the random draws.

    Returns:
        `[systems, 2]`.
    """
    rows = _waveform_rows(waveforms, 3)
    perplexity = min(30.0, (len(rows) - 1) / 2)
    return TSNE(
        perplexity=perplexity, metric="chebyshev", init="random", random_state=seed
    ).fit_transform(rows)
