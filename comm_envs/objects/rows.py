"""Finding rows in a table by their content."""

from typing import Any, Self

import numpy as np

from comm_envs.core.arrays import Array


class RowFinder:
    """Compares 64-bit hashes, so it holds no copy of the table. Copies of a policy share one."""

    def __init__(self, table: Array) -> None:
        self._is_real = table.dtype.kind == "f"
        factors = np.random.default_rng(0).integers(2**63, size=table.shape[1], dtype=np.uint64)
        self._factors = factors * np.uint64(2) + np.uint64(1)
        keys = self._keys_of(table)
        self._order = keys.argsort(kind="stable")
        self._keys = keys[self._order]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _keys_of(self, rows: Array) -> Array:
        bits = rows.astype(np.float32, copy=False).view(np.uint32) if self._is_real else rows
        return np.einsum("ij,j->i", bits, self._factors, dtype=np.uint64, casting="unsafe")

    def find(self, rows: Array) -> Array:
        """The place of the first row that equals each of these, or some place if none does."""
        return self._order.take(self._keys.searchsorted(self._keys_of(rows)), mode="clip")
