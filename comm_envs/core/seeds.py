"""Seeds for training, validation and testing that can never coincide."""

import hashlib
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comm_envs.errors import UsageError

MAX_SEED = 2**63 - 1


class Purpose(IntEnum):
    TRAINING = 1
    VALIDATION = 2
    TEST = 3


def episode_seeds(purpose: Purpose, count: int, *context: int) -> NDArray[np.uint64]:
    """One seed for each of `count` episodes. The top two bits hold the purpose."""
    digest = hashlib.blake2b(repr([int(part) for part in context]).encode(), digest_size=8).digest()
    first = purpose << 62 | int.from_bytes(digest) >> 3
    return np.arange(count, dtype=np.uint64) + np.uint64(first)


def checked_seeds(seed: Any, worlds: int) -> NDArray[np.uint64]:
    """One seed, or one for each world, as an array."""
    is_list = isinstance(seed, list | tuple)
    is_large = is_list and all(isinstance(each, int) and 0 <= each < 2**64 for each in seed)
    seeds = np.asarray(seed, np.uint64 if is_large else None)  # NumPy would make them floats
    if seeds.dtype.kind not in "iu" or seeds.shape not in ((), (worlds,)):
        raise UsageError("a seed must be a whole number below 2**64, or one for each world")
    if seeds.dtype.kind == "i" and seeds.min() < 0:
        raise UsageError("a seed cannot be negative")
    return seeds.astype(np.uint64).reshape(-1)
