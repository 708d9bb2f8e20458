"""Seeds for training, validation and testing that can never coincide."""

import hashlib
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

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
