"""Arrays that options hold. They are too large for JSON, so a stored file only names them."""

import hashlib
import re
import weakref
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError

MAX_ARRAY_FILE_BYTES = 2 * 10**9
_FILE_NAME = re.compile(r"[a-z_]+-[0-9a-f]{16}\.npz")
_alive: weakref.WeakValueDictionary[str, "Attachment"] = weakref.WeakValueDictionary()


class Attachment(str):
    """Read-only `arrays`. Its text is the name of their file, which their content decides.

    So it passes through dicts of options as any text does, and equal ones share their memory.
    """

    arrays: Mapping[str, Array]

    @classmethod
    def of(cls, kind: str, arrays: Mapping[str, Array]) -> "Attachment":
        """It takes over the arrays, which nobody may change afterwards."""
        digest, own = hashlib.sha256(), {}
        for key in sorted(arrays):
            own[key] = array = np.ascontiguousarray(arrays[key])
            array.flags.writeable = False
            digest.update(f"{key} {array.dtype.str} {array.shape}".encode())
            digest.update(array.reshape(-1).view(np.uint8).data)
        attachment = cls(f"{kind}-{digest.hexdigest()[:16]}.npz")
        attachment.arrays = own
        return _alive.setdefault(str(attachment), attachment)

    @classmethod
    def load(cls, path: Path) -> "Attachment":
        attachment = _alive.get(path.name) if path.is_file() else None
        attachment = attachment or cls.of(path.name.rpartition("-")[0], load_arrays(path))
        if attachment != path.name:
            raise UsageError(f"{path} is corrupt or edited")
        return attachment

    def write(self, file: BinaryIO) -> None:
        np.savez(file, **self.arrays)  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[Any, ...]:
        return Attachment.of, (self.rpartition("-")[0], dict(self.arrays))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def names_attachment(value: Any) -> bool:
    return type(value) is str and bool(_FILE_NAME.fullmatch(value))


def with_attachments(options: Any, folder: Path) -> Any:
    """Stored options, with the arrays that they name read from the same folder."""
    if not isinstance(options, dict):
        return options
    return {
        name: Attachment.load(folder / value) if names_attachment(value) else value
        for name, value in options.items()
    }


def load_arrays(path: Path) -> dict[str, Array]:
    """The arrays of a .npz file, or that of a .npy file under "". Nothing is unpickled."""
    try:
        if path.stat().st_size > MAX_ARRAY_FILE_BYTES:
            raise ValueError(f"it is over {MAX_ARRAY_FILE_BYTES // 10**9} GB")
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {"": content}
        with content:
            if sum(entry.file_size for entry in content.zip.infolist()) > MAX_ARRAY_FILE_BYTES:
                raise ValueError(f"it unpacks to over {MAX_ARRAY_FILE_BYTES // 10**9} GB")
            return dict(content)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        cause = str(error).partition(". ")[0]
        raise UsageError(f"{path}: not a NumPy file of numbers or words ({cause})") from None
