"""The compiled rules. Arrays are [rows, worlds]."""

from typing import Any, NamedTuple

import numpy as np

from comm_envs.compiled.draws import Streams, below, uniform
from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import SUCCESS, TERMINATED, Array, Mask
from comm_envs.games.attribute.config import STOP

OBJECT, STEPS, HEARD, LENGTH, SENDER_STOPPED, RECEIVER_STOPPED = range(6)  # rows of `progress`
SILENCE = -1


class Rules(NamedTuple):
    alphabet: int
    message_length: int
    stop_symbol: bool
    length_cost: float
    noise: float


@kernel
def start_episodes(
    mask: Mask, codes: Array, first_rows: Array, progress: Array, observations: Array
) -> None:
    """Show the masked worlds' objects. `first_rows` says where each attribute's one-hot begins."""
    for row in range(len(observations)):
        seen = observations[row]
        for world in range(len(mask)):
            seen[world] = 0.0 if mask[world] else seen[world]
    for world in range(len(mask)):
        if mask[world]:
            for attribute in range(len(first_rows)):
                row = first_rows[attribute] + codes[progress[OBJECT, world], attribute]
                observations[row, world] = 1.0
            progress[STEPS, world] = progress[LENGTH, world] = 0
            progress[SENDER_STOPPED, world] = progress[RECEIVER_STOPPED, world] = 0
            progress[HEARD, world] = SILENCE


@helper
def _send(
    rules: Rules, said: int, streams: Streams, progress: Array, world: int
) -> tuple[int, bool]:
    """The symbol that arrives, and whether the sender pays for it.

    The listener's message ends at the first stop that it hears. If silence began at the sender's
    stop, the length would get past any noise.
    """
    pays = not progress[SENDER_STOPPED, world]
    symbol = said if pays else STOP
    progress[SENDER_STOPPED, world] = rules.stop_symbol and symbol == STOP
    if progress[RECEIVER_STOPPED, world]:
        return SILENCE, pays
    if rules.noise > 0 and uniform(streams, world) < rules.noise:
        symbol = below(streams, world, rules.alphabet)
    progress[RECEIVER_STOPPED, world] = rules.stop_symbol and symbol == STOP
    return symbol, pays


@kernel
def step_episodes(
    packed_rules: tuple[Any, ...],
    codes: Array,
    actions: Array,
    streams: Streams,
    progress: Array,
    observations: Array,
    rewards: Array,
    flags: Mask,
) -> None:
    """Every episode is equally long: an early end would tell even a deaf receiver when to guess."""
    rules = Rules(*packed_rules)
    attributes, first_heard = codes.shape[1], len(observations) - rules.alphabet
    for world in range(len(streams)):
        rewards[world] = 0.0
        if flags[TERMINATED, world]:
            continue
        if progress[HEARD, world] != SILENCE:
            observations[first_heard + progress[HEARD, world], world] = 0.0
        progress[STEPS, world] += 1
        if progress[STEPS, world] <= rules.message_length:
            heard, pays = _send(rules, np.int64(actions[0, world]), streams, progress, world)
            progress[HEARD, world] = heard
            progress[LENGTH, world] += pays
            rewards[world] -= rules.length_cost * pays
            if heard != SILENCE:
                observations[first_heard + heard, world] = 1.0
            continue
        right = 0
        for attribute in range(attributes):
            right += actions[1 + attribute, world] == codes[progress[OBJECT, world], attribute]
        progress[HEARD, world], rewards[world] = SILENCE, right / attributes
        flags[TERMINATED, world], flags[SUCCESS, world] = True, right == attributes
