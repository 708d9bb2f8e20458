"""The check that every array given to a measure passes."""

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.core.batch import Array, as_numbers
from comm_envs.errors import UsageError


def as_rows(name: str, values: ArrayLike, least: int = 1) -> Array:
    """Finite numbers as [items, features]; any further axes are flattened."""
    array = as_numbers(name, values)
    if array.ndim == 0 or len(array) < least or array.size == 0:
        raise UsageError(f"{name} needs at least {least} rows, but has shape {array.shape}")
    if not np.isfinite(array).all():
        raise UsageError(f"{name} contains NaN or infinity")
    return array.reshape(len(array), -1).astype(np.float64)


def same_length(**arrays: Array) -> None:
    if len({len(array) for array in arrays.values()}) > 1:
        sizes = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise UsageError(f"rows must pair up, but {sizes}")
