"""How many bits signals carry."""

import math

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.analysis.checks import as_rows, is_symbolic, same_length
from comm_envs.core.arrays import Array

_MOST_GROUPS, _MOST_GROUPS_ON_A_LINE = 4096, 32
_MOST_GROUPED_FEATURES = 32
_BINS = 16
_MOST_ONE_HOT = 1024
_SHUFFLED_SAMPLES = 2_000_000  # in all shuffles together


def row_labels(rows: Array) -> Array:
    """A number from 0 for each distinct row."""
    if rows.shape[1] > 1:  # as bytes, which sort far faster than rows do; + 0 turns -0.0 into 0.0
        rows = np.ascontiguousarray(rows + 0).view(f"V{rows.shape[1] * rows.itemsize}")
    return np.unique(rows.ravel(), return_inverse=True)[1]


def entropy(labels: Array) -> float:
    """The bits in a list of labels, by plain counts."""
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log2(shares)).sum()) + 0.0


def shared_bits(one: Array, other: Array) -> float:
    """The mutual information of two lists of labels from 0, by plain counts."""
    return max(0.0, entropy(one) + entropy(other) - entropy(one * (other.max() + 1) + other))


def mutual_information(
    states: ArrayLike, signals: ArrayLike, seed: int = 0, episodes: ArrayLike | None = None
) -> float:
    """Measure the bits that signals carry about discrete states, corrected for chance.

    Where each state has one signal, this is the plain count. Otherwise counts overrate a small
    sample, so the figure is rescaled from what shuffled signals score to the most that it could be,
    and is 0 within three standard deviations of them. Signals that rarely repeat are first grouped
    by k-means.

    Args:
        states: `[samples]` or `[samples, features]`.
        signals: `[samples]` or `[samples, features]`.
        seed: Seeds the random draws.
        episodes: `[samples]`: a label for rows that depend on each other, which are shuffled
            together.

    Returns:
        Bits. It is NaN if most states never recur, unless they are 0, 1, 2 and so on.
    """
    rows, meant = as_rows("signals", signals), as_rows("states", states)
    same_length(states=meant, signals=rows)
    labels, rng = row_labels(meant), np.random.default_rng(seed)
    blocks = np.arange(len(rows)) if episodes is None else row_labels(as_rows("episodes", episodes))
    same_length(states=labels, episodes=blocks)
    kinds, symbols = labels.max() + 1, row_labels(rows)
    if kinds > len(rows) / 2 and not np.array_equal(meant, labels[:, None]):
        return math.nan
    if len(np.unique(labels * (symbols.max() + 1) + symbols)) == kinds:
        return entropy(symbols)
    bits = _corrected(labels, rows, blocks, is_symbolic(signals), rng)
    if rows.shape[1] == 1 or bits > 0.99 * entropy(labels):
        return bits
    # A few telling values would drown among many that are noise. Half of the episodes find them.
    finds = rng.permutation(blocks.max() + 1)[blocks] % 2 == 0
    telling = [_tells(labels[finds], column) for column in rows[finds].T]
    if all(telling) or not any(telling) or finds.all():
        return bits
    rest = (
        row_labels(labels[~finds, None]),
        rows[~finds][:, telling],
        row_labels(blocks[~finds, None]),
    )
    found = _corrected(*rest, is_symbolic(signals), rng)
    return max(bits, min(found, entropy(labels)))


def _tells(labels: Array, column: Array) -> bool:
    """Whether a G-test finds a dependence by five standard deviations."""
    values, codes = np.unique(column, return_inverse=True)
    if len(values) > _BINS:
        codes = codes * _BINS // len(values)
    freedom = (len(np.unique(labels)) - 1) * codes.max()
    statistic = 2 * math.log(2) * len(labels) * shared_bits(labels, codes)
    return bool(statistic > freedom + 5 * math.sqrt(2 * freedom) + 1e-6)


def _corrected(
    labels: Array, rows: Array, blocks: Array, are_symbols: bool, rng: np.random.Generator
) -> float:
    symbols = row_labels(rows)
    kinds, distinct = labels.max() + 1, symbols.max() + 1
    if distinct > len(rows) / 2 or (distinct > 8 * kinds and not are_symbols):
        symbols = _grouped(_one_hot(rows) if are_symbols else rows, kinds, rng)
    order = blocks.argsort(kind="stable")
    labels, symbols, blocks = labels[order], symbols[order], blocks[order]
    by_chance = [
        shared_bits(labels, symbols[rng.permutation(blocks[-1] + 1)[blocks].argsort(kind="stable")])
        for _ in range(min(max(_SHUFFLED_SAMPLES // len(rows) // 10, 10), 100))
    ]
    found, chance = shared_bits(labels, symbols), float(np.mean(by_chance))
    most = min(entropy(labels), entropy(symbols))
    if found - chance <= min(3 * np.std(by_chance), 0.9 * (most - chance)) + 1e-9:
        return 0.0
    return most * min((found - chance) / (most - chance), 1.0)


def _one_hot(rows: Array) -> Array:
    """Symbols have no order. Whole numbers of very many kinds are taken for amounts."""
    values, codes = np.unique(rows, return_inverse=True)
    if len(values) * rows.shape[1] > _MOST_ONE_HOT:
        return rows
    return np.eye(len(values), dtype=np.float32)[codes].reshape(len(rows), -1)


def _grouped(rows: Array, kinds: int, rng: np.random.Generator) -> Array:
    if rows.shape[1] > _MOST_GROUPED_FEATURES:
        directions = rng.standard_normal((rows.shape[1], _MOST_GROUPED_FEATURES))
        rows = rows @ (directions / math.sqrt(rows.shape[1]))
    groups = min(4 * kinds, max(kinds, 256), _MOST_GROUPS, max(len(rows) // 2, 1))
    sample = np.unique(rng.permutation(rows)[: max(10_000, 8 * groups)], axis=0)
    groups = min(groups, len(sample))
    if rows.shape[1] == 1 and groups <= _MOST_GROUPS_ON_A_LINE:
        from scipy.cluster.vq import kmeans2, vq  # scikit-learn would take a second to load

        return vq(rows, kmeans2(sample, groups, 30, minit="++", rng=rng)[0])[0].astype(np.int64)
    from sklearn.cluster import KMeans

    seed = int(rng.integers(2**31))
    means = KMeans(groups, n_init=1, max_iter=30, random_state=seed).fit(sample)
    return means.predict(rows).astype(np.int64)
