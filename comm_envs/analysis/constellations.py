"""Signals as points in the space that they span."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from comm_envs.analysis.checks import as_rows, require_work
from comm_envs.core.arrays import Array


class Constellation(NamedTuple):
    basis: Array
    """[dimension, samples], orthonormal."""
    points: Array
    """[signals, dimension]."""

    @property
    def dimension(self) -> int:
        return len(self.basis)


def constellation(signals: ArrayLike, tolerance: float = 1e-4) -> Constellation:
    """Express signals as points in the space that they span, by Gram-Schmidt.

    Args:
        signals: `[signals, samples]`.
        tolerance: A remainder shorter than this adds no dimension. Nor does one that is only the
            rounding error of a loud signal.

    Returns:
        A `Constellation`, with its `dimension`, a `[dimension, samples]` `basis` and `[signals,
        dimension]` `points`.
    """
    rows = as_rows("signals", signals)
    rounding = np.finfo(np.result_type(np.asarray(signals), np.float32)).eps
    tolerance = max(tolerance, 4 * rounding * np.linalg.norm(rows, axis=1).max())
    require_work("a constellation", rows, rows.size * min(rows.shape))
    room = np.empty((min(rows.shape), rows.shape[1]))
    basis = room[:0]
    for rest in rows:
        for _ in range(2):  # the second pass removes what rounding left of the first
            rest = rest - basis @ rest @ basis
        if (length := np.linalg.norm(rest)) and length >= tolerance and len(basis) < len(room):
            basis = room[: len(basis) + 1]
            basis[-1] = rest / length
    return Constellation(basis, rows @ basis.T)
