"""Reading and writing stored files: versioned, atomic, and never pickled."""

import csv
import io
import json
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from comm_envs.core.attachments import Attachment, attachments_in, names_attachment
from comm_envs.errors import UsageError

FORMAT_VERSION = 3
MAX_FILE_BYTES = 2**30
LOCK = ".lock"
PARTIAL = ".partial"

PathLike = str | os.PathLike[str]


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file's content into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise UsageError(f"{path}: nested too deeply") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text") from None
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path}: truncated or malformed ({error})") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GB")
    return path.read_text(encoding="utf-8-sig")


def read_toml(path: Path) -> dict[str, Any]:
    with blaming(path):
        return tomllib.loads(read_text(path))


def read_document(path: Path, kind: str) -> dict[str, Any]:
    """The content of a JSON file that `document` made."""
    return read_versioned(path, kind)[0]


def read_versioned(path: Path, kind: str) -> tuple[dict[str, Any], int]:
    with blaming(path):
        content = json.loads(read_text(path))
        if not isinstance(content, dict) or content.pop("format", None) != f"comm-envs {kind}":
            raise UsageError(f"not a comm-envs {kind} file")
        version = content.pop("version", None)
        if type(version) is not int or version < 1:
            raise UsageError(f"its format version {version!r} does not exist")
        if version > FORMAT_VERSION:
            raise UsageError(f"its format version {version} needs a newer comm-envs")
        return content, version


def document(kind: str, content: Mapping[str, Any], indent: int | None = 1) -> str:
    header = {"format": f"comm-envs {kind}", "version": FORMAT_VERSION}
    return json.dumps({**header, **content}, indent=indent) + "\n"


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_as_cell, columns))
    writer.writerows(map(_as_cell, row) for row in rows)
    return text.getvalue()


def table_text(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return csv_text(columns, ([row.get(column) for column in columns] for row in rows))


def _as_cell(value: Any) -> Any:
    """Keep text from being run as a spreadsheet formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def write_atomically(path: Path, content: str | bytes | Attachment) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file whole."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        with partial.open("wb") as file:
            if isinstance(content, Attachment):
                content.write(file)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_attachments(folder: Path, tables: Mapping[str, Any], twin: Path | None = None) -> None:
    """Store the arrays that tables hold, unless they are there. A `twin` folder shares its own."""
    for value in attachments_in(tables):
        if not (folder / value).exists():
            folder.mkdir(parents=True, exist_ok=True)
            if twin:
                with suppress(OSError):  # not every disk has hard links
                    (folder / value).hardlink_to(twin / value)
                    continue
            write_atomically(folder / value, value)


def has_content(folder: Path) -> bool:
    """Whether a folder holds more than the leftovers of a start that was killed."""
    return folder.is_dir() and any(
        entry.name != LOCK and entry.suffix != PARTIAL and not names_attachment(entry.name)
        for entry in folder.iterdir()
    )


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Create a folder if need be, and keep other processes out. The lock dies with its owner."""
    from filelock import FileLock, Timeout  # not above, since it loads asyncio

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(f"{folder} is in use by another process") from None
    try:
        yield
    finally:
        lock.release()
