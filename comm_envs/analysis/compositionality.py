"""The field's standard measures of a corpus. They use plain counts, as published."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.analysis.checks import as_rows, is_symbolic, same_length
from comm_envs.analysis.corpus import NOTHING, Corpus, Messages, as_meanings, symbol_messages
from comm_envs.analysis.information import entropy, row_labels, shared_bits
from comm_envs.analysis.topography import spearman, topographic_similarity
from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError

MAX_COUNTED = 2 * 10**10  # messages x attributes x positions or symbols
_SHUFFLED_ROWS = 5000  # in all shuffles together


def _attribute_labels(meanings: Any, messages: Messages) -> list[Array]:
    rows = as_rows("meanings", as_meanings(meanings))
    same_length(meanings=rows, messages=messages.symbols)
    return [row_labels(column[:, None]) for column in rows.T]


def _require_countable(attributes: list[Array], columns: int) -> None:
    if len(attributes) * len(attributes[0]) * columns > MAX_COUNTED:
        raise UsageError(
            f"{len(attributes[0]):,} messages with {len(attributes):,} attributes and {columns:,} "
            "positions or symbols are too many to count; use a sample"
        )


def _mean_gap(attributes: list[Array], columns: Iterable[Array]) -> float:
    """How much more each varying column tells of its best attribute than of its second best."""
    if len(attributes) < 2:
        return math.nan
    gaps = []
    for column in columns:
        if bits := entropy(column):
            *_, second, best = sorted(shared_bits(attribute, column) for attribute in attributes)
            gaps.append((best - second) / bits)
    return float(np.mean(gaps)) if gaps else math.nan


def positional_disentanglement(meanings: Any, messages: Any) -> float:
    """Measure whether each position of a message tells of one attribute (Chaabouni et al., 2020).

    For each position that varies, it takes the mutual information with the best attribute, less
    that with the second best, over the position's entropy. The end of a shorter message counts as a
    symbol.

    Args:
        meanings: `[rows, attributes]`, as numbers or words.
        messages: A row of symbols for each meaning. Rows may differ in length.

    Returns:
        The mean over the positions, from 0 to 1. It is NaN for a single attribute, or if nothing
        varies.
    """
    said = symbol_messages(messages)
    attributes = _attribute_labels(meanings, said)
    _require_countable(attributes, said.symbols.shape[1])
    return _mean_gap(attributes, said.symbols.T - NOTHING)


def bag_of_symbols_disentanglement(meanings: Any, messages: Any, stop_symbol: Any = None) -> float:
    """Measure as `positional_disentanglement` does, over each symbol's count in a message.

    Args:
        meanings: `[rows, attributes]`, as numbers or words.
        messages: A row of symbols for each meaning. Rows may differ in length.
        stop_symbol: A symbol to leave out.
    """
    said = symbol_messages(messages)
    attributes = _attribute_labels(meanings, said)
    _require_countable(attributes, len(said.names))
    return _mean_gap(attributes, _symbol_counts(said, stop_symbol))


def _symbol_counts(said: Messages, left_out: Any) -> Iterator[Array]:
    rows, positions = np.nonzero(said.symbols != NOTHING)
    symbols = said.symbols[rows, positions]
    ends = np.bincount(symbols, minlength=len(said.names)).cumsum()
    for name, own in zip(said.names, np.split(rows[symbols.argsort()], ends), strict=False):
        if len(own) and (left_out is None or str(name) != str(left_out)):
            yield np.bincount(own, minlength=len(said))


def position_information(meanings: Any, messages: Any) -> Array:
    """Measure the share of each attribute's entropy that each position tells.

    Args:
        meanings: `[rows, attributes]`, as numbers or words.
        messages: A row of symbols for each meaning. Rows may differ in length.

    Returns:
        `[attributes, positions]`.
    """
    said = symbol_messages(messages)
    attributes = _attribute_labels(meanings, said)
    _require_countable(attributes, said.symbols.shape[1])
    bits = [[shared_bits(own, column) for column in said.symbols.T - NOTHING] for own in attributes]
    return np.array(bits) / np.array([entropy(own) or 1.0 for own in attributes])[:, None]


def message_entropy(meanings: Any, messages: Any = None) -> float:
    """Measure the bits in whole messages.

    Args:
        meanings: Ignored, or the messages if they are the only argument.
        messages: A row of symbols for each meaning. Rows may differ in length.
    """
    return entropy(row_labels(symbol_messages(meanings if messages is None else messages).symbols))


def lengths_by_frequency(
    messages: Any, frequencies: ArrayLike | None = None
) -> tuple[Array, Array]:
    """Each distinct message's length and share of all use, the most frequent first."""
    said = symbol_messages(messages)
    weights = (
        np.ones(len(said)) if frequencies is None else as_rows("frequencies", frequencies)[:, 0]
    )
    same_length(messages=said.symbols, frequencies=weights)
    if weights.min() < 0 or not weights.any():
        raise UsageError("frequencies cannot be negative, or all 0")
    labels = row_labels(said.symbols)
    shares, lengths = np.bincount(labels, weights) / weights.sum(), np.zeros(labels.max() + 1, int)
    lengths[labels] = said.lengths
    order = np.argsort(-shares, kind="stable")
    return lengths[order], shares[order]


def length_frequency_correlation(messages: Any, frequencies: ArrayLike | None = None) -> float:
    """Give Spearman's correlation of a message's length with its frequency.

    Zipf's law of abbreviation says that it is negative.

    Args:
        messages: A row of symbols for each meaning. Rows may differ in length.
        frequencies: `[rows]`: how often each row occurs, if not once.
    """
    lengths, shares = lengths_by_frequency(messages, frequencies)
    return spearman(lengths, (shares / shares[0]).round(12))


def corpus_measures(
    meanings: Any, messages: Any, frequencies: ArrayLike | None = None, seed: int = 0
) -> dict[str, dict[str, float | None]]:
    """Compute all the standard measures of a corpus.

    Args:
        meanings: `[rows, attributes]`, as numbers or words, or `None`.
        messages: A row of symbols for each meaning. Rows may differ in length.
        frequencies: `[rows]`: how often each row occurs, if not once.
        seed: Seeds the random draws.

    Returns:
        For each measure, its `value` and its mean when the messages are `shuffled` among the rows.
        A figure that does not exist is `None`, and an estimate has a 95% interval from `low` to
        `high`.
    """
    said = symbol_messages(messages)
    meant = None if meanings is None else as_meanings(meanings)

    def measured(own: Messages) -> dict[str, float]:
        found: dict[str, float] = {}
        if meant is not None and len(own) > 1:
            found["topographic_similarity"] = topographic_similarity(meant, own, seed=seed)
        if meant is not None and is_symbolic(meant):
            found["positional_disentanglement"] = positional_disentanglement(meant, own)
            found["bag_of_symbols_disentanglement"] = bag_of_symbols_disentanglement(meant, own)
        lengths, shares = lengths_by_frequency(own, frequencies)
        return found | {
            "message_entropy": message_entropy(own),
            "mean_length": float(lengths @ shares),
            "length_frequency_correlation": length_frequency_correlation(own, frequencies),
        }

    rng, shuffles = np.random.default_rng(seed), min(max(_SHUFFLED_ROWS // len(said), 1), 20)
    by_chance = [measured(said.rows(rng.permutation(len(said)))) for _ in range(shuffles)]
    report = {}
    for name, value in measured(said).items():
        figures: dict[str, Any] = {
            "value": value,
            "shuffled": np.mean([each[name] for each in by_chance]),
        }
        if getattr(value, "low", 0) < getattr(value, "high", 0):
            figures |= {"low": value.low, "high": value.high}  # type: ignore[attr-defined]
        report[name] = {key: None if math.isnan(v) else float(v) for key, v in figures.items()}
    return report


def measures_of(corpus: Corpus) -> dict[str, dict[str, float | None]]:
    meanings = corpus.meanings if corpus.attributes else None
    return corpus_measures(meanings, corpus.messages, corpus.frequencies)
