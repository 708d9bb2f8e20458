"""A user's table, from an array, a DataFrame or a file, as checked numbers or categories."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from comm_envs.core.arrays import Array
from comm_envs.core.attachments import MAX_ARRAY_FILE_BYTES, load_arrays
from comm_envs.errors import UsageError, unknown
from comm_envs.objects.text_layout import SPACES, find_layout

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_NOT_AVAILABLE = {"na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}


class Categories(NamedTuple):
    codes: Array
    """Each row's place in `names`."""
    names: list[str]


class Table:
    """The index of `frame` numbers the rows as the user would: by line in a file, else from 0."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    @property
    def columns(self) -> list[str]:
        return [str(name) for name in self.frame.columns]

    def find(self, column: str | int) -> int:
        """A column's place, by its name in any letter case, or by its number from 0."""
        folded = [name.casefold() for name in self.columns]
        if folded.count(str(column).casefold()) == 1:
            return folded.index(str(column).casefold())
        if isinstance(column, int) and -len(folded) <= column < len(folded):
            return column % len(folded)
        raise unknown("column", column, self.columns[:30])

    def without(self, *places: int) -> "Table":
        return Table(self.frame.iloc[:, np.delete(np.arange(self.frame.shape[1]), places)])

    def numbers(self) -> Array:
        """[rows, columns] in float32, as an array of its own."""
        frame = self.frame
        for place, dtype in enumerate(frame.dtypes):
            if not (isinstance(dtype, np.dtype) and dtype.kind in "fiub"):
                frame = frame.copy(deep=False) if frame is self.frame else frame
                frame.isetitem(place, self._as_numbers(place))
        with np.errstate(over="ignore"):
            values = np.array(frame.to_numpy(np.float32), order="C")
        if not np.isfinite(values).all():
            row, place = np.argwhere(~np.isfinite(values))[0]
            raise self._fault(
                row, place, "is empty" if np.isnan(values[row, place]) else "is too large"
            )
        return values

    def _as_numbers(self, place: int) -> Array:
        column = self.frame.iloc[:, place]
        text = (
            column.astype("string").str.strip().str.casefold().replace({"true": "1", "false": "0"})
        )
        numbers = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        if (is_word := np.isnan(numbers) & (text.fillna("") != "").to_numpy()).any():
            row = int(is_word.argmax())
            raise self._fault(row, place, f"is {column.iloc[row]!r}, which is no number")
        return numbers

    def categories(self, place: int) -> Categories:
        """A column's distinct numbers or words, in order."""
        codes, values = pd.factorize(self.frame.iloc[:, place])
        words = np.array([normalize("NFC", str(value).strip()) for value in values] + [""])
        if (is_empty := (words == "")[codes]).any():
            raise self._fault(int(is_empty.argmax()), place, "is empty")
        words = words[:-1]
        numbers = pd.to_numeric(pd.Series(words), errors="coerce").to_numpy(np.float64)
        is_number = np.isfinite(numbers)
        if is_number.all():
            distinct, order = np.unique(numbers, return_inverse=True)
            if len(distinct) == len(words) or np.abs(distinct).max() < 2**53:
                return Categories(order[codes], [f"{number:.15g}" for number in distinct])
        if is_number.any() and {word.casefold() for word in words[~is_number]} <= _NOT_AVAILABLE:
            row = int((~is_number)[codes].argmax())
            raise self._fault(row, place, f"is {str(words[codes[row]])!r}, among numbers")
        names, order = np.unique(words, return_inverse=True)
        self._require_one_spelling(place, names.tolist(), order[codes])
        return Categories(order[codes], names.tolist())

    def _require_one_spelling(self, place: int, names: Sequence[str], codes: Array) -> None:
        spelled: dict[str, str] = {}
        for code, name in enumerate(names):
            if (other := spelled.setdefault(normalize("NFKC", name).casefold(), name)) != name:
                row = int((codes == code).argmax())
                raise self._fault(
                    row, place, f"is {name!r} and elsewhere {other!r}; spell it one way"
                )

    def _fault(self, row: int, place: int, problem: str) -> UsageError:
        return UsageError(f"row {self.frame.index[row]}: column {self.columns[place]} {problem}")

    def require_distinct(self, rows: Array) -> None:
        """Refuse two equal rows of this table's numbers or codes."""
        first_with: dict[int, int] = {}
        for place, row in enumerate(rows):
            earlier = first_with.setdefault(hash((row + 0).tobytes()), place)  # + 0 mends -0.0
            if earlier != place and np.array_equal(rows[earlier], row):
                one, other = self.frame.index[[earlier, place]]
                raise UsageError(
                    f"rows {one} and {other} are equal, and no sender could tell them apart; "
                    "remove one"
                )


@contextmanager
def naming(source: Any, otherwise: str) -> Iterator[None]:
    """Let an error say which table it is about."""
    name = source if isinstance(source, str | os.PathLike) else otherwise
    try:
        yield
    except UsageError as error:
        if str(error).startswith(str(name)):
            raise
        raise UsageError(f"{name}: {error}") from None


def read_table(source: Any) -> Table:
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.suffix.lower() in TEXT_SUFFIXES:
            return read_text_table(path)
        if path.suffix.lower() not in (".npy", ".npz"):
            raise UsageError("a table must be a .csv, .tsv, .txt, .npy or .npz file")
        return _from_arrays(load_arrays(path))
    if isinstance(source, pd.DataFrame | pd.Series):
        return Table(pd.DataFrame(source).reset_index(drop=True))
    if isinstance(source, list | tuple):
        if len({len(row) if np.ndim(row) else -1 for row in source}) > 1:
            raise UsageError("its rows differ in length")
        return Table(pd.DataFrame(list(source)))
    return _from_arrays({"": np.asarray(source)})


def _from_arrays(arrays: dict[str, Array]) -> Table:
    """Side by side. An array of one value a row is a column with its key for a name."""
    if not arrays or len({array.shape[:1] for array in arrays.values()} - {()}) != 1:
        raise UsageError("it needs arrays with one row for each object")
    frames = []
    for key, array in arrays.items():
        if array.ndim == 0 or array.size == 0:
            raise UsageError("it needs arrays with one row for each object")
        frame = pd.DataFrame(
            array if array.ndim == 1 else array.reshape(len(array), -1), copy=False
        )
        if key:
            frame.columns = [key] if frame.shape[1] == 1 else [f"{key} {i}" for i in frame.columns]
        frames.append(frame)
    return Table(pd.concat(frames, axis=1) if len(frames) > 1 else frames[0])


def read_text_table(path: Path, text_column: re.Pattern[str] | None = None) -> Table:
    """`text_column` matches columns that the header must name, and that stay text."""
    try:
        if path.stat().st_size > MAX_ARRAY_FILE_BYTES:
            raise UsageError(f"it is over the limit of {MAX_ARRAY_FILE_BYTES // 10**9} GB")
        with path.open(encoding="utf-8-sig") as lines:
            layout = find_layout(lines, text_column)
            header = layout.header or []
            lines.seek(0)
            for _ in range(layout.skipped_lines):
                lines.readline()
            frame = pd.read_csv(
                lines,
                sep=r"\s+" if layout.separator == SPACES else layout.separator,
                names=range(layout.width + 1),  # one to spare, which shows a row that is too long
                dtype={
                    i: str
                    for i, name in enumerate(header)
                    if text_column and text_column.fullmatch(name)
                },
                decimal="," if layout.has_decimal_commas else ".",
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,  # so that rows keep the numbers of their lines
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
    except OSError as error:
        raise UsageError(str(error.strerror)) from None
    except UnicodeDecodeError:
        raise UsageError("not UTF-8 text; save it as CSV UTF-8") from None
    except (pd.errors.ParserError, csv.Error) as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise UsageError(
                f"row {int(line[1]) + layout.skipped_lines} has too many cells"
            ) from None
        raise UsageError(f"not a table ({str(error).strip()})") from None
    frame.index += layout.skipped_lines + 1
    return Table(_tidied(frame, header))


def _tidied(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Named, and without empty rows, empty columns and a column that only numbers the rows."""
    filled = frame.notna().to_numpy()
    if filled[:, -1].any():
        raise UsageError(f"row {frame.index[filled[:, -1].argmax()]} has too many cells")
    names = header + [""] * (frame.shape[1] - len(header))
    is_kept = filled.any(0) | np.array([bool(name) for name in names])
    if header and not header[0] and frame.iloc[:, 0].dropna().is_unique:
        is_kept[0] = False
    frame = frame.loc[filled.any(1), is_kept]
    kept = [name for name, keeps in zip(names, is_kept, strict=True) if keeps]
    frame.columns = [name or str(place) for place, name in enumerate(kept)]
    return frame
