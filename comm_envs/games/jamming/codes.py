"""Binary signals that lie far apart, which is all that protects a pair from a jammer."""

import functools

import numpy as np

from comm_envs.core.arrays import Array

_MOST_FLIPS, _MOST_WORK = 1500, 30_000_000


@functools.lru_cache(maxsize=8)
def spread_code(count: int, length: int) -> Array:
    """[count, length] bits from a seeded search that moves each signal away from its nearest."""
    rng = np.random.default_rng(0)
    code = rng.integers(2, size=(count, length)).astype(np.float32)
    for flip in range(min(_MOST_FLIPS, _MOST_WORK // code.size)):
        differs = np.delete(code != code[flip % count], flip % count, axis=0)
        distances = differs.sum(1)
        closeness = 4.0 ** (distances.min() - distances)
        after = closeness @ np.where(differs, 4.0, 0.25) / closeness.sum()
        # A little heat lets it out of dead ends, and fades.
        heat = 0.5 * max(0.0, 1 - 1.2 * flip / _MOST_FLIPS)
        costs = np.log(np.append(after, 1.0)) - heat * rng.gumbel(size=length + 1)
        if (place := costs.argmin()) < length:
            code[flip % count, place] = 1 - code[flip % count, place]
    code.flags.writeable = False
    return code
