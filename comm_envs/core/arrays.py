"""The arrays that a batch takes and gives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from comm_envs.errors import UsageError, unknown

Array = NDArray[Any]
Mask = NDArray[np.bool_]
ByRole = dict[str, Array]
"""One array for each role, shaped [worlds, agents of that role, features]."""

TERMINATED, TRUNCATED, SUCCESS = range(3)  # rows of a batch's flags


def as_numbers(what: str, value: Any) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise UsageError(f"{what} has rows of unequal length") from None
    if array.dtype.kind not in "fiub":
        raise UsageError(f"{what} must be numbers, not {value!r:.60}")
    return array


def fill(what: str, buffer: Array, value: Any) -> None:
    """Copy one number, or an array that differs at most by axes of length 1, into a buffer."""
    if value is buffer:
        return
    given = as_numbers(what, value)
    if given.ndim and given.squeeze().shape != buffer.squeeze().shape:
        raise UsageError(f"{what} has shape {given.shape}, but must have {buffer.shape}")
    buffer[...] = given.reshape(buffer.shape) if given.ndim else given


class Buffers(dict[str, Array]):
    """A batch's arrays by role. Assigning to one fills it, since the batch reads it in place."""

    def __setitem__(self, role: str, value: Any) -> None:
        if role not in self:
            raise unknown("role", role, self)
        fill(f"the array for {role}", self[role], value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Buffers, (dict(self),)


def largest_sizes(low: Array, high: Array) -> Array:
    """What to divide by to bring each range within -1 to 1; 1 for one that is endless or empty."""
    largest = np.maximum(abs(low), abs(high))
    return np.where(np.isfinite(largest) & (largest > 0), largest, 1)
