"""Pairs that share a fixed code. Where there are too few messages, some objects share one."""

import itertools

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.contract import Contract
from comm_envs.games.attribute.config import STOP, AttributeConfig
from comm_envs.games.scripts import ScriptedTeam
from comm_envs.objects.pools import shuffled_range
from comm_envs.objects.rows import RowFinder

_LONGEST = 64  # symbols that a code needs at most


def _digits(numbers: Array, base: int, count: int) -> Array:
    """[numbers, count], the least significant first."""
    digits = np.empty((len(numbers), count), np.int16)
    for place in range(count):
        numbers, digits[:, place] = np.divmod(numbers, base)
    return digits


def _digits_needed(values: int, base: int) -> int:
    return next(count for count in itertools.count(1) if base**count >= values)


class _FixedCode(ScriptedTeam):
    """`messages` has a row for each object, which holds only 0 once it has stopped."""

    def __init__(self, config: AttributeConfig, messages: Array) -> None:
        self._world, self._messages, self._readings = config.world, messages, RowFinder(messages)
        self._seen = Contract(config.roles()).observed_field("sender.object")
        super().__init__(config.roles(), np.zeros(messages.shape[1], np.int16))

    def _play(self, role: str, seen: Array, steps: Array) -> Array:
        return (self._send if role == "sender" else self._receive)(seen, steps)

    def _send(self, seen: Array, steps: Array) -> Array:
        messages, objects = self._messages, self._world.rows.find(self._seen.read(seen))
        symbols = messages[objects, steps.clip(max=messages.shape[1] - 1)]
        return np.where(steps < messages.shape[1], symbols, STOP)[:, None]

    def _receive(self, seen: Array, steps: Array) -> Array:
        (listening,) = np.nonzero((steps > 0) & (steps <= self._memory.shape[1]))
        self._memory[listening, steps[listening] - 1] = seen.argmax(1)[listening]
        return self._world.codes[self._readings.find(self._memory)]


class CompositionalCode(_FixedCode):
    """Spells each attribute in positions of its own or, if they do not fit, the object's number."""

    def __init__(self, config: AttributeConfig) -> None:
        world, first = config.world, int(config.stop_symbol)
        base = config.alphabet - first
        if base == 1:  # only the length can tell anything
            messages = _shortest_first(config, np.arange(len(world.codes)))
        elif (
            sum(counts := [_digits_needed(size, base) for size in world.sizes])
            <= config.message_length
        ):
            pairs = zip(world.codes.T, counts, strict=True)
            messages = first + np.hstack([_digits(column, base, count) for column, count in pairs])
        else:
            count = min(config.message_length, _digits_needed(len(world.codes), base))
            messages = first + _digits(np.arange(len(world.codes)), base, count)
        super().__init__(config, messages)


class HolisticCode(_FixedCode):
    """Gives each object an arbitrary name. With a stop symbol, frequent ones get the shortest."""

    def __init__(self, config: AttributeConfig) -> None:
        pool = config.pool
        ranks = shuffled_range(pool.count, 1)
        if config.stop_symbol:
            if pool.weights is not None:
                ranks = np.lexsort((ranks, -pool.weights)).argsort()
            messages = _shortest_first(config, ranks)
        else:
            length = min(config.message_length, _digits_needed(2**40, config.alphabet))
            room = config.alphabet**length
            names = np.random.default_rng(0).choice(room, min(room, pool.count), replace=False)
            messages = _digits(names[ranks % len(names)], config.alphabet, length)
        super().__init__(config, messages)


def _shortest_first(config: AttributeConfig, ranks: Array) -> Array:
    """The empty message for rank 0, then all of one symbol, and so on."""
    base = config.alphabet - 1
    columns: list[Array] = []
    while len(columns) < min(config.message_length, _LONGEST) and (ranks.any() or not columns):
        columns.append(np.where(ranks > 0, (ranks - 1) % base + 1, STOP).astype(np.int16))
        ranks = np.maximum(ranks - 1, 0) // base
    return np.stack(columns, axis=1)
