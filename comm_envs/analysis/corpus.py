"""Messages of symbols, and a corpus that pairs them with their meanings."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError

NOTHING = -1
CORPUS_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson")
_MOST_PADDED = 200_000_000  # symbols, once every message is as long as the longest


class Messages:
    """`symbols[message, position]` is a place in `names`, or `NOTHING` past a message's end."""

    def __init__(self, symbols: Array, names: Sequence[Any] | None = None) -> None:
        is_said = symbols != NOTHING
        self.lengths = is_said.sum(1)
        if (is_said[:, 1:] > is_said[:, :-1]).any():  # close the gaps
            symbols = np.take_along_axis(symbols, (~is_said).argsort(1, kind="stable"), axis=1)
        self.symbols = symbols[:, : max(1, self.lengths.max())]
        self.names = range(symbols.max() + 1) if names is None else names

    def __len__(self) -> int:
        return len(self.symbols)

    def rows(self, picked: Array | slice) -> "Messages":
        return Messages(self.symbols[picked], self.names)

    def until(self, stop_symbol: Any) -> "Messages":
        """Each message without its first stop symbol, and all that follows that."""
        stops = [place for place, name in enumerate(self.names) if str(name) == str(stop_symbol)]
        has_stopped = np.maximum.accumulate(np.isin(self.symbols, stops), axis=1)
        return Messages(np.where(has_stopped, NOTHING, self.symbols), self.names)

    def tolist(self) -> list[list[Any]]:
        rows = zip(self.symbols.tolist(), self.lengths.tolist(), strict=True)
        return [[self.names[symbol] for symbol in row[:length]] for row, length in rows]


def as_messages(given: Any) -> Messages | None:
    """From rows of whole numbers or words, of any lengths. None if they are real numbers."""
    if isinstance(given, Messages):
        return given
    if not isinstance(given, list | tuple) and (array := np.asarray(given)).dtype.kind != "O":
        if array.dtype.kind == "f" or array.ndim == 0 or array.size == 0:
            return None
        if array.dtype.kind != "U" or array.ndim > 1:
            names, codes = np.unique(array, return_inverse=True)
            return Messages(codes.reshape(len(array), -1), names.tolist())
    rows = [_symbols_of(row) for row in (given if isinstance(given, list | tuple) else array)]
    flat = np.array(list(itertools.chain.from_iterable(rows)))
    if not rows or (flat.size and flat.dtype.kind not in "iubU"):
        return None
    if flat.ndim > 1:
        return as_messages(np.array(given))
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    if len(rows) * lengths.max() > _MOST_PADDED:
        raise UsageError(
            f"the number of messages times the longest may be at most {_MOST_PADDED:,}"
        )
    names, codes = np.unique(flat, return_inverse=True)
    symbols = np.full((len(rows), max(1, lengths.max())), NOTHING, np.int32)
    symbols[np.arange(symbols.shape[1]) < lengths[:, None]] = codes
    return Messages(symbols, names.tolist())


def _symbols_of(message: Any) -> Sequence[Any]:
    if isinstance(message, str):  # words apart, or else letters
        return message.split() if " " in message else list(message)
    if hasattr(message, "tolist"):
        message = message.tolist()
    return message if isinstance(message, list | tuple) else [message]


def symbol_messages(given: Any) -> Messages:
    if (messages := as_messages(given)) is None:
        raise UsageError("messages must be rows of whole numbers or words, and at least one")
    return messages


def as_meanings(given: Any) -> Any:
    """Numbers as they are, and columns of words as whole numbers."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise UsageError("meanings has rows of unequal length") from None
    if array.dtype.kind not in "UO" or array.size == 0 or array.ndim == 0:
        return array
    columns = array.astype(str).reshape(len(array), -1).T
    return np.stack([np.unique(column, return_inverse=True)[1] for column in columns], axis=1)


class Corpus(NamedTuple):
    """What was said for each meaning, with a row for each.

    Attributes:
        attributes: The names of the attributes.
        meanings: `[rows, attributes]`.
        messages: The messages, which every measure takes. `tolist()` gives them as lists.
        frequencies: `[rows]`, or `None` if each row occurs once.
    """

    attributes: list[str]
    meanings: Array
    """[rows, attributes]. There may be no attribute."""
    messages: Messages
    frequencies: Array | None = None
    """How often each row occurs, if not once."""
    values: Sequence[Sequence[str]] | None = None
    """For each attribute, the names that its whole numbers stand for."""

    def written_meanings(self, rows: Array | slice = slice(None)) -> list[list[Any]]:
        meanings = self.meanings[rows].tolist()
        if self.values is None:
            return meanings
        return [[own[code] for own, code in zip(self.values, row, strict=True)] for row in meanings]
