"""Finding rows in a table by their content."""

from typing import Any, Self

import numpy as np

from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import Array


@helper
def _key(rows: Array, row: int, factors: Array) -> np.uint64:
    key = np.uint64(0)
    for column in range(len(factors)):
        key += np.uint64(rows[row, column]) * factors[column]
    return key


@kernel
def _write_keys(rows: Array, factors: Array, keys: Array) -> None:
    for row in range(len(rows)):
        keys[row] = _key(rows, row, factors)


@kernel
def _search(rows: Array, factors: Array, keys: Array, order: Array, places: Array) -> None:
    for row in range(len(rows)):
        key, low, span = _key(rows, row, factors), 0, len(keys)
        while span > 1:  # without a branch, which would be mispredicted half of the time
            half = span // 2
            low += half * (keys[low + half - 1] < key)
            span -= half
        places[row] = order[low]


class RowFinder:
    """Compares 64-bit hashes, so it holds no copy of the table. Copies of a policy share one."""

    def __init__(self, table: Array) -> None:
        self._is_real = table.dtype.kind == "f"
        factors = np.random.default_rng(0).integers(2**63, size=table.shape[1], dtype=np.uint64)
        self._factors = factors * np.uint64(2) + np.uint64(1)
        keys = np.empty(len(table), np.uint64)
        _write_keys(self._bits(table), self._factors, keys)
        self._order = keys.argsort(kind="stable")
        self._keys = keys[self._order]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _bits(self, rows: Array) -> Array:
        if rows.shape[1:] != self._factors.shape:
            raise ValueError(f"rows of shape {rows.shape} cannot be in this table")
        return rows.astype(np.float32, copy=False).view(np.uint32) if self._is_real else rows

    def find(self, rows: Array) -> Array:
        """The place of the first row that equals each of these, or some place if none does."""
        places = np.empty(len(rows), np.int64)
        _search(self._bits(rows), self._factors, self._keys, self._order, places)
        return places
