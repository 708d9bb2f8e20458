"""Arrays that options and teams hold. They are too large for JSON, so a file only names them."""

import hashlib
import re
import weakref
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import safetensors.numpy

from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError

MAX_ARRAY_FILE_BYTES = 2 * 10**9
_WEIGHTS = ".safetensors"
_FILE_NAME = re.compile(r"[a-z_]+-[0-9a-f]{16}\.(npz|safetensors)")
_alive: weakref.WeakValueDictionary[str, "Attachment"] = weakref.WeakValueDictionary()


class Attachment(str):
    """Read-only `arrays`. Its text is the name of their file, which their content decides.

    So it passes through dicts of options as any text does, and equal ones share their memory.
    """

    arrays: Mapping[str, Array]

    @classmethod
    def of(cls, kind: str, arrays: Mapping[str, Array], suffix: str = ".npz") -> "Attachment":
        """It takes over the arrays, which nobody may change afterwards."""
        digest, own = hashlib.sha256(), {}
        for key in sorted(arrays):
            own[key] = array = np.asarray(arrays[key], order="C")
            array.flags.writeable = False
            digest.update(f"{key} {array.dtype.str} {array.shape}".encode())
            digest.update(array.reshape(-1).view(np.uint8).data)
        attachment = cls(f"{kind}-{digest.hexdigest()[:16]}{suffix}")
        attachment.arrays = own
        return _alive.setdefault(str(attachment), attachment)

    @classmethod
    def of_weights(cls, kind: str, arrays: Mapping[str, Array]) -> "Attachment":
        return cls.of(kind, arrays, _WEIGHTS)

    @classmethod
    def load(cls, path: Path) -> "Attachment":
        attachment = _alive.get(path.name) if path.is_file() else None
        read = _load_weights if path.suffix == _WEIGHTS else load_arrays
        attachment = attachment or cls.of(path.name.rpartition("-")[0], read(path), path.suffix)
        if attachment != path.name:
            raise UsageError(f"{path} is corrupt or edited")
        return attachment

    def write(self, file: BinaryIO) -> None:
        if self.endswith(_WEIGHTS):
            file.write(safetensors.numpy.save(dict(self.arrays)))
        else:
            np.savez(file, **self.arrays)  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[Any, ...]:
        return Attachment.of, (self.rpartition("-")[0], dict(self.arrays), Path(self).suffix)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def names_attachment(value: Any) -> bool:
    return type(value) is str and bool(_FILE_NAME.fullmatch(value))


def with_attachments(stored: Any, folder: Path) -> Any:
    """A stored value or nested tables, with the arrays that they name read from the same folder."""
    if isinstance(stored, dict):
        return {name: with_attachments(value, folder) for name, value in stored.items()}
    return Attachment.load(folder / stored) if names_attachment(stored) else stored


def attachments_in(value: Any) -> list[Attachment]:
    if isinstance(value, Mapping):
        return [each for inner in value.values() for each in attachments_in(inner)]
    return [value] if isinstance(value, Attachment) else []


def _load_weights(path: Path) -> dict[str, Array]:
    try:
        if path.stat().st_size > MAX_ARRAY_FILE_BYTES:
            raise UsageError(f"{path}: it is over {MAX_ARRAY_FILE_BYTES // 10**9} GB")
        return safetensors.numpy.load(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (safetensors.SafetensorError, KeyError) as error:
        raise UsageError(f"{path} is corrupt or edited ({error})") from None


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
