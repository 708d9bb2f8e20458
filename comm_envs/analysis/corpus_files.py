"""Corpora as CSV and as JSON Lines."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from comm_envs.analysis.corpus import Corpus, symbol_messages
from comm_envs.core.attachments import MAX_ARRAY_FILE_BYTES
from comm_envs.errors import UsageError, unknown
from comm_envs.objects.tables import TEXT_SUFFIXES, Table, naming, read_text_table

_MESSAGE_COLUMN = re.compile(r"messages?|(message|symbol)[ _]?\d+", re.IGNORECASE)
_KEYS = ("meaning", "message", "frequency")
_WHOLE_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})")


def read_corpus(path: str | os.PathLike[str], stop_symbol: Any = None) -> Corpus:
    """Read a `Corpus` from a CSV or JSON Lines file.

    Args:
        path: The file.
        stop_symbol: If given, each message ends before the first of these.
    """
    with naming(path, "the corpus"):
        is_text = Path(path).suffix.lower() in TEXT_SUFFIXES
        table, rows = _from_text(Path(path)) if is_text else _from_json_lines(Path(path))
        messages, frequencies = symbol_messages(rows), None
        if "frequency" in map(str.casefold, table.columns):
            place = table.find("frequency")
            column = Table(table.frame.iloc[:, [place]])
            column.numbers()  # which names the row of a cell that is no number
            frequencies, table = column.frame.to_numpy(np.float64)[:, 0], table.without(place)
        meanings, values = _meanings(table)
    messages = messages if stop_symbol is None else messages.until(stop_symbol)
    return Corpus(table.columns, meanings, messages, frequencies, values)


def _meanings(table: Table) -> tuple[Any, list[list[str]] | None]:
    """Categories, unless all columns are numbers and some of these have fractions."""
    frame = table.frame
    if len(frame.columns) and all(dtype.kind in "iuf" for dtype in frame.dtypes):
        numbers = table.numbers()
        if (numbers != np.rint(numbers)).any():
            return numbers, None
    columns = [table.categories(place) for place in range(frame.shape[1])]
    codes = np.array([column.codes for column in columns], np.int64).reshape(-1, len(frame)).T
    return codes, [column.names for column in columns]


def _from_text(path: Path) -> tuple[Table, list[list[Any]]]:
    table = read_text_table(path, _MESSAGE_COLUMN)
    places = [i for i, name in enumerate(table.columns) if _MESSAGE_COLUMN.fullmatch(name)]
    cells = table.frame.iloc[:, places].fillna("").to_numpy()
    rows = []
    for line, own in zip(table.frame.index, cells.tolist(), strict=True):
        if not any(filled := [bool(cell.strip()) for cell in own]):
            raise UsageError(f"row {line} has no message; write [] for an empty one")
        if filled != sorted(filled, reverse=True):
            raise UsageError(f"row {line} has an empty cell within its message")
        rows.append(re.sub(r"[][(),;]", " ", " ".join(own)).split())
    distinct = {symbol for row in rows for symbol in row}
    is_numbers = all(map(_WHOLE_NUMBER.fullmatch, distinct))
    if fraction := next(
        (each for each in distinct if re.fullmatch(r"-?\d*\.\d*[1-9]\d*", each)), None
    ):
        raise UsageError(f"{fraction} is no symbol: messages are whole numbers or words")
    if not is_numbers and max(map(len, rows)) == 1 and max(map(len, distinct)) > 1:
        example = max(distinct, key=len)
        raise UsageError(f"{example!r} may be one symbol or several; put spaces between symbols")
    numbers = {symbol: int(symbol) if is_numbers else symbol for symbol in distinct}
    return table.without(*places), [[numbers[symbol] for symbol in row] for row in rows]


def _json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    try:
        if path.stat().st_size > MAX_ARRAY_FILE_BYTES // 4:
            raise UsageError(f"it is over the limit of {MAX_ARRAY_FILE_BYTES // 4 // 10**6} MB")
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield number, json.loads(line)
    except OSError as error:
        raise UsageError(str(error.strerror)) from None
    except UnicodeDecodeError:
        raise UsageError("not UTF-8 text") from None
    except (json.JSONDecodeError, RecursionError):
        raise UsageError(f"row {number} is not one JSON value") from None


def _from_json_lines(path: Path) -> tuple[Table, list[list[Any]]]:
    messages, records = [], {}
    for line, value in _json_lines(path):
        entry = (
            {key.lower(): v for key, v in value.items()}
            if isinstance(value, dict)
            else {"message": value}
        )
        for key in entry.keys() - _KEYS:
            raise UsageError(f"row {line}: {unknown('key', key, _KEYS)}")
        message = entry.get("message")
        if not isinstance(message, list) or not all(type(each) in (int, str) for each in message):
            raise UsageError(f"row {line} needs a message that is a list of whole numbers or words")
        meaning = entry.get("meaning", {})
        if not isinstance(meaning, dict):
            listed = meaning if isinstance(meaning, list) else [meaning]
            meaning = {f"attribute {place}": each for place, each in enumerate(listed)}
        if any(isinstance(each, list | dict) for each in meaning.values()):
            raise UsageError(f"row {line} needs a meaning of plain numbers or words")
        messages.append(message)
        records[line] = meaning | (
            {"frequency": entry["frequency"]} if "frequency" in entry else {}
        )
    if not messages:
        raise UsageError("it has no rows")
    return Table(pd.DataFrame(list(records.values()), index=list(records))), messages


def corpus_rows(corpus: Corpus) -> list[dict[str, Any]]:
    """As JSON Lines has them. For CSV, see `corpus_cells`."""
    rows = []
    frequencies = (
        [None] * len(corpus.messages) if corpus.frequencies is None else corpus.frequencies.tolist()
    )
    for meaning, message, frequency in zip(
        corpus.written_meanings(), corpus.messages.tolist(), frequencies, strict=True
    ):
        values = [
            int(v) if isinstance(v, str) and _WHOLE_NUMBER.fullmatch(v) else v for v in meaning
        ]
        row = {
            "meaning": dict(zip(_unreserved(corpus.attributes), values, strict=True)),
            "message": message,
        }
        rows.append(row if frequency is None else row | {"frequency": frequency})
    return rows


def corpus_cells(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The same rows with a column for each attribute, and the symbols in one cell."""
    return [
        row["meaning"]
        | {key: value for key, value in row.items() if key != "meaning"}
        | {"message": " ".join(map(str, row["message"])) or "[]"}
        for row in rows
    ]


def _unreserved(attributes: list[str]) -> list[str]:
    """An attribute that is called "message" would be read back as one."""
    return [
        f"its {name}" if name.casefold() == "frequency" or _MESSAGE_COLUMN.fullmatch(name) else name
        for name in attributes
    ]
