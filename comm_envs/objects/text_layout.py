"""Finding the table in a text file as people save it: its separator, its title and its header."""

import csv
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from comm_envs.errors import UsageError

SPACES = " "  # as a separator: any run of spaces
_SEPARATORS = ("\t", ";", ",", "|", SPACES)  # a decimal comma only occurs beside an earlier one
_SAMPLED_LINES = 300
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    header: list[str] | None
    width: int
    skipped_lines: int
    """Before the first row of values."""
    has_decimal_commas: bool


class _Row(NamedTuple):
    line: int
    cells: list[str]


def find_layout(lines: Iterable[str], header_cell: re.Pattern[str] | None = None) -> Layout:
    """From a file's first lines. `header_cell` matches a name that the header must have."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip(" \t\r\n,;"))
    sample = list(itertools.islice(filled, _SAMPLED_LINES))
    if sample and re.fullmatch(r"sep=.\s*", sample[0][1]):  # a note that Excel understands
        del sample[0]
    if not sample:
        raise UsageError("it has no rows")
    by_separator = {separator: _split(sample, separator) for separator in _SEPARATORS}
    if header_cell:
        separator, rows = _from_named_header(by_separator, header_cell)
        has_header = True
    else:
        separator = _likeliest_separator(by_separator)
        rows = _without_title(by_separator[separator])
        has_header = _is_header(rows, is_whole=len(sample) < _SAMPLED_LINES)
    header, body = (rows[0].cells, rows[1:]) if has_header else (None, rows)
    if not body:
        raise UsageError("it has a header, but no rows")
    width = max(len(header or ()), _usual_width(body))
    return Layout(separator, header, width, body[0].line - 1, _has_decimal_commas(body, separator))


def _split(sample: Sequence[tuple[int, str]], separator: str) -> list[_Row]:
    def cells(line: str) -> list[str]:
        text = line.strip() if separator == SPACES else line.strip("\r\n")
        return [
            cell.strip()
            for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        ]

    return [_Row(number, cells(line)) for number, line in sample]


def _usual_width(rows: Sequence[_Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _likeliest_separator(by_separator: dict[str, list[_Row]]) -> str:
    """The first that parts most of the lines. Words with spaces must all part alike."""
    for separator, rows in by_separator.items():
        width = _usual_width(rows)
        regular = sum(len(row.cells) == width for row in rows)
        if width > 1 and (separator != SPACES or regular >= 0.6 * len(rows)):
            return separator
    return ","


def _from_named_header(
    by_separator: dict[str, list[_Row]], header_cell: re.Pattern[str]
) -> tuple[str, list[_Row]]:
    for place in range(len(by_separator[","])):
        for separator in _SEPARATORS[:-1]:
            rows = by_separator[separator]
            if any(map(header_cell.fullmatch, rows[place].cells)):
                return separator, rows[place:]
    raise UsageError("it needs a header that names its columns, one of them message")


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _columns(rows: Sequence[_Row]) -> list[list[str]]:
    return [
        [cell.casefold() for cell in column if cell]
        for column in itertools.zip_longest(*(row.cells for row in rows), fillvalue="")
    ]


def _recurs(row: _Row, below: Sequence[_Row]) -> bool:
    """Whether one of its cells is also a value further down in its column."""
    return any(
        cell.casefold() in column for cell, column in zip(row.cells, _columns(below), strict=False)
    )


def _without_title(rows: list[_Row]) -> list[_Row]:
    """A title has words only, in fewer cells than a row. A short row of values is left to fail."""
    width = _usual_width(rows)
    while width > 1 and len(rows) > 1:
        first, below = rows[0], rows[1:]
        filled = [cell for cell in first.cells if cell]
        is_apart = len(first.cells) != width or (len(filled) == 1 and first.cells[0])
        # R leaves out the name of the column that numbers the rows.
        names_the_rest = len(first.cells) == len(filled) == width - 1 and _numbers_rows(below)
        if not is_apart or names_the_rest or _is_number(filled[0]) or _recurs(first, below):
            break
        rows = below
    if len(rows[0].cells) == width - 1 and _numbers_rows(rows[1:]):
        return [_Row(rows[0].line, ["", *rows[0].cells]), *rows[1:]]
    return rows


def _numbers_rows(rows: Sequence[_Row]) -> bool:
    return [row.cells[0] for row in rows] == [str(i + 1) for i in range(len(rows))]


def _is_header(rows: Sequence[_Row], is_whole: bool) -> bool:
    first, columns = rows[0], _columns(rows[1:])
    over_numbers = [
        cell
        for cell, column in zip(first.cells, columns, strict=False)
        if cell and 2 * sum(map(_is_number, column)) > len(column)
    ]
    numbers = [cell for cell in over_numbers if _is_number(cell)]
    counts_up = len(numbers) > 1 and numbers == [str(i) for i in range(len(numbers))]
    if over_numbers and len(numbers) == len(over_numbers):
        # pandas names columns 0, 1, 2, ... These may be values too, if each recurs below.
        pairs = zip(first.cells, columns, strict=False)
        return counts_up and not all(cell.casefold() in column for cell, column in pairs)
    if numbers and not counts_up:
        word = next(cell for cell in over_numbers if not _is_number(cell))
        raise UsageError(
            f"row {first.line} has numbers, but {word!r} is none; name every column, or none"
        )
    if over_numbers:
        return True
    if _recurs(first, rows[1:]):
        return False
    if is_whole and all(len(set(column)) == len(column) for column in columns):
        warnings.warn(f"row {first.line} was taken for the names of the columns", stacklevel=2)
    return True


def _has_decimal_commas(body: Sequence[_Row], separator: str) -> bool:
    with_comma = [
        (row.line, cell) for row in body for cell in row.cells if "," in cell and _is_number(cell)
    ]
    if (
        with_comma
        and separator != ";"
        and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for _, cell in with_comma)
    ):
        line, cell = with_comma[0]
        raise UsageError(
            f"row {line}: the comma in {cell} may mark decimals or thousands; use a point"
        )
    return bool(with_comma)
