"""The jammer's part of a step, after the signaling game's. Arrays are [rows, worlds]."""

import math

import numpy as np

from comm_envs.compiled.jit import kernel
from comm_envs.core.arrays import Array, Mask


@kernel
def start_episodes(mask: Mask, budget: float, left: Array, seen: Array) -> None:
    """`seen` has the jammer's rows: what it hears, and then the budget that is left."""
    for row in range(len(seen)):
        value = np.float32(budget if row == len(seen) - 1 else 0.0)
        for world in range(len(mask)):
            seen[row, world] = value if mask[world] else seen[row, world]
    for world in range(len(mask)):
        left[world] = budget if mask[world] else left[world]


@kernel
def jam(
    was_finished: Mask,
    most: float,
    actions: Array,
    left: Array,
    shares: Array,
    observations: Array,
    rewards: Array,
) -> None:
    """Add the jammer's action to the samples, scaled down to the budget that is `left`."""
    worlds, channels = len(left), (len(observations) - 2) // 2
    first_jam = len(actions) - channels
    shares[:] = 0.0
    for channel in range(channels):
        wished = actions[first_jam + channel]
        for world in range(worlds):
            shares[world] += min(abs(wished[world]), most) ** 2
    budget = observations[len(observations) - 1]
    for world in range(worlds):
        wish = math.sqrt(shares[world])
        spent = 0.0 if was_finished[world] else min(wish, left[world])
        shares[world] = spent / max(wish, 1e-300)
        left[world] = math.sqrt(left[world] ** 2 - spent**2)
        budget[world] = left[world]
        rewards[1, world] = 0.0 - rewards[0, world]
    for channel in range(channels):
        sent, wished = actions[channel], actions[first_jam + channel]
        received, overheard = observations[1 + channel], observations[1 + channels + channel]
        for world in range(worlds):
            received[world] += shares[world] * min(max(wished[world], -most), most)
            sample = min(max(sent[world], np.float32(0)), np.float32(1))
            overheard[world] = overheard[world] if was_finished[world] else sample
