"""Topographic similarity: whether similar meanings get similar signals."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import pdist

from comm_envs.analysis.checks import Distance, as_rows, is_symbolic, same_length
from comm_envs.analysis.corpus import NOTHING, as_meanings, as_messages
from comm_envs.core.arrays import Array
from comm_envs.evaluation.intervals import mean_interval

MAX_EXACT_SYMBOLIC = 20_000
MAX_EXACT_REAL = 4000
_SUBSETS, _SUBSET_ROWS = 40, 500
_PLAIN_WIDTH = 32  # the limits above hold for rows of up to this many numbers
_BLOCK_PAIRS = 1_000_000
_NORMS = ("euclidean", "cityblock", "chebyshev", "minkowski")


class Similarity(float):
    """A correlation. `low` and `high` are its 95% interval, or equal it if it is exact."""

    low: float
    high: float

    def __new__(cls, value: float, low: float | None = None, high: float | None = None) -> Self:
        similarity = super().__new__(cls, value)
        similarity.low = value if low is None else low
        similarity.high = value if high is None else high
        return similarity


def topographic_similarity(
    meanings: Any,
    signals: Any,
    meaning_distance: Distance | None = None,
    signal_distance: Distance | None = None,
    seed: int = 0,
) -> Similarity:
    """Give Spearman's correlation between the distances of meanings and those of their signals.

    Past 20,000 rows of symbols or 4,000 of real numbers, and sooner if rows are very wide, it is
    estimated from random subsets.

    Args:
        meanings: `[rows, attributes]`, as numbers or words.
        signals: A row for each meaning. Whole numbers and words are symbols, whose rows may differ
            in length.
        meaning_distance: A SciPy metric's name, or a function of two rows. The default is Hamming
            distance beside symbols, and otherwise city-block distance.
        signal_distance: The same for signals. The default is edit distance over the mean length for
            symbols, and otherwise Euclidean distance.
        seed: Picks the subsets.

    Returns:
        A number from -1 to 1, or NaN if either set of distances is constant.
    """
    meanings, messages = as_meanings(meanings), None if signal_distance else as_messages(signals)
    what = as_rows("meanings", meanings, 2)
    said = as_rows("signals", signals, 2) if messages is None else messages.symbols
    same_length(meanings=what, signals=said)
    by_counts = messages is not None and is_symbolic(meanings) and meaning_distance is None
    precisions = _precision(meanings), _precision(signals if messages is None else said)

    def correlation(rows: Array) -> float:
        if by_counts:
            return spearman(*_counted_distances(what[rows], _as_words(said[rows])))
        apart = _distances(what[rows], meaning_distance or "cityblock", precisions[0])
        if messages is not None:
            return spearman(apart, _edit_shares(_as_words(said[rows])))
        return spearman(
            apart, _distances(said[rows], signal_distance or "euclidean", precisions[1])
        )

    words = 1 if messages is None else 1 + said.shape[1] // 64  # that an edit distance works in
    width = max(what.shape[1], said.shape[1] * words)
    shrink = math.sqrt(min(1.0, _PLAIN_WIDTH / width))
    if len(what) <= max(
        _SUBSET_ROWS, (MAX_EXACT_SYMBOLIC if by_counts else MAX_EXACT_REAL) * shrink
    ):
        return Similarity(correlation(np.arange(len(what))))
    return _estimated(correlation, len(what), max(50, int(_SUBSET_ROWS * shrink)), seed)


def _estimated(
    correlation: Callable[[Array], float], rows: int, size: int, seed: int
) -> Similarity:
    rng = np.random.default_rng(seed)
    found = np.array([correlation(rng.choice(rows, size, replace=False)) for _ in range(_SUBSETS)])
    if np.isnan(found).any():
        return Similarity(math.nan)
    return Similarity(*mean_interval(found).within(-1.0, 1.0))


def _as_words(symbols: Array) -> Array:
    """Each message as a string or, with more symbols than Unicode has, as a tuple."""
    rows = ([symbol for symbol in row if symbol != NOTHING] for row in symbols.tolist())
    spell: Any = tuple if symbols.max() > 0x10FFFF else lambda row: "".join(map(chr, row))
    return np.fromiter(map(spell, rows), object, len(symbols))


def _edit_blocks(words: Array) -> Iterator[tuple[slice, Array, Array, Array]]:
    """Some rows against those from the first of them on: edits, summed lengths, and new pairs."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    height = max(1, _BLOCK_PAIRS // len(words))
    for first in range(0, len(words) - 1, height):
        block = slice(first, first + height)
        edits = process.cdist(words[block], words[first:], scorer=Levenshtein.distance)
        is_new = ~np.tri(*edits.shape, dtype=np.bool_)
        yield block, edits, lengths[block, None] + lengths[first:], is_new


def _edit_shares(words: Array) -> Array:
    return np.concatenate(
        [(edits / total.clip(1))[is_new] for _, edits, total, is_new in _edit_blocks(words)]
    )


def _counted_distances(meanings: Array, words: Array) -> tuple[Array, Array, Array]:
    """The few combinations of Hamming and edit distance that occur, with their counts."""
    columns = [np.unique(column, return_inverse=True)[1].astype(np.int32) for column in meanings.T]
    base = 2 * max(map(len, words)) + 1
    found = []
    for block, edits, total, is_new in _edit_blocks(words):
        differences = np.zeros(edits.shape, np.int32)
        for column in columns:
            differences += column[block, None] != column[block.start :]
        keys = (differences * np.int64(base) + edits) * base + total
        found.append(np.unique(keys[is_new], return_counts=True))
    keys, counts = map(np.concatenate, zip(*found, strict=True))
    return keys // base**2, keys // base % base / (keys % base).clip(1), counts


def _precision(values: ArrayLike) -> float:
    """How far off, relative to its size, a number given in this form may be."""
    array = np.asarray(values)
    is_rounded = array.dtype.kind == "f" and (array != np.rint(array)).any()
    return float(np.finfo(array.dtype if is_rounded else np.float64).eps)


def _distances(rows: Array, metric: Any, precision: float) -> Array:
    """Each pair's distance. Those that only rounding tells apart are made equal, so they tie."""
    distances = pdist(rows, metric)
    if metric in _NORMS:
        sizes = np.abs(rows).sum(1)
        errors = np.concatenate([sizes[row] + sizes[row + 1 :] for row in range(len(rows) - 1)])
        errors *= precision / 2
        errors += 4 * np.finfo(np.float64).eps * distances
    else:
        errors = 8 * precision * np.abs(distances)
    order = distances.argsort()
    ordered, errors = distances[order], errors[order]
    firsts = np.flatnonzero(np.append(True, np.diff(ordered) > errors[1:] + errors[:-1]))
    sizes = np.diff(firsts, append=len(ordered))
    # Dense distances form long chains of near neighbors, which are not ties.
    is_tie = ordered[firsts + sizes - 1] - ordered[firsts] <= 2 * np.maximum.reduceat(
        errors, firsts
    )
    distances[order] = np.where(is_tie.repeat(sizes), ordered[firsts].repeat(sizes), ordered)
    return distances


def spearman(one: Array, other: Array, counts: Array | None = None) -> float:
    if not (np.isfinite(one).all() and np.isfinite(other).all() and np.ptp(one) and np.ptp(other)):
        return math.nan
    weights = np.ones(len(one)) if counts is None else counts.astype(np.float64)

    def centered_ranks(values: Array) -> Array:
        places = np.unique(values, return_inverse=True)[1]
        tied = np.bincount(places, weights)
        return (tied.cumsum() - tied / 2 - tied.sum() / 2)[places]

    x, y = centered_ranks(one), centered_ranks(other)
    spread = math.sqrt((weights * x) @ x) * math.sqrt((weights * y) @ y)
    return min(max(float((weights * x) @ y / spread), -1.0), 1.0)
