"""Explicit SIMD for numba: one value holds a quantity of `WIDTH` worlds.

Arithmetic and comparisons work lane by lane, and plain numbers take the lanes' precision. Kernels
written this way always vectorize, and a world's result does not depend on its place in the batch.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from comm_envs.compiled.jit import intrinsic

WIDTH = 16
TILE_BYTES = 256  # `load_tile` takes enough lanes to hide the latency of a chain of additions

Lanes: TypeAlias = Any


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def world_rows(rows: tuple[int, ...], worlds: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros shaped [*rows, worlds padded to whole blocks]."""
    blocks = -(-worlds // WIDTH) | 1  # an odd stride keeps rows out of each other's cache sets
    return aligned_zeros((*rows, blocks * WIDTH), dtype)


load = intrinsic("comm_envs.compiled.simd:load")
load_tile = intrinsic("comm_envs.compiled.simd:load_tile")
store = intrinsic("comm_envs.compiled.simd:store")
local_lanes = intrinsic("comm_envs.compiled.simd:local_lanes")
full_like = intrinsic("comm_envs.compiled.simd:full_like")
where = intrinsic("comm_envs.compiled.simd:where")
any_lane = intrinsic("comm_envs.compiled.simd:any_lane")
minimum = intrinsic("comm_envs.compiled.simd:minimum")
maximum = intrinsic("comm_envs.compiled.simd:maximum")
least_positive = intrinsic("comm_envs.compiled.simd:least_positive")
sqrt = intrinsic("comm_envs.compiled.simd:sqrt")
rint = intrinsic("comm_envs.compiled.simd:rint")
exp = intrinsic("comm_envs.compiled.simd:exp")
