"""The checks that arrays given to a measure pass."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.core.arrays import Array, as_numbers
from comm_envs.errors import UsageError

MAX_WORK = 5 * 10**10  # arithmetic steps in one call: about a minute

Distance = str | Callable[[Array, Array], float]
"""A metric's name in scipy.spatial.distance, or a function of two rows."""


def is_symbolic(values: ArrayLike) -> bool:
    return np.asarray(values).dtype.kind in "iub"


def require_work(name: str, rows: Array, steps: int) -> None:
    if steps > MAX_WORK:
        raise UsageError(
            f"{name} of {len(rows):,} rows of {rows.shape[1]:,} numbers takes {steps:.0e} steps, "
            f"over the limit of {MAX_WORK:.0e}; use a sample of them"
        )


def as_rows(name: str, values: ArrayLike, least: int = 1) -> Array:
    """Finite numbers as [items, features]; any further axes are flattened."""
    array = as_numbers(name, values)
    if array.ndim == 0 or len(array) < least or array.size == 0:
        raise UsageError(f"{name} needs at least {least} rows, but has shape {array.shape}")
    if not np.isfinite(array).all():
        raise UsageError(f"{name} contains NaN or infinity")
    return array.reshape(len(array), -1).astype(np.float64, order="C")


def same_length(**arrays: Array) -> None:
    if len({len(array) for array in arrays.values()}) > 1:
        sizes = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise UsageError(f"rows must pair up, but {sizes}")
