"""A sender and a receiver that share a fixed code."""

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError
from comm_envs.games.scripts import ScriptedTeam
from comm_envs.games.signaling.config import ChannelConfig
from comm_envs.objects.rows import RowFinder


class ScriptedPair(ScriptedTeam):
    """Sends concept i as a constant level, or spells it in symbols; decodes by averaging.

    The levels are spread evenly over [0, 1] when the amplitude is limited, and are i otherwise.
    """

    def __init__(self, config: ChannelConfig, meanings: Array | None = None) -> None:
        """`meanings` has the number to send for each concept, if that is not its own."""
        table = config.feature_table()
        self._config, self._width, self._rows = config, table.shape[1], RowFinder(table)
        self._meanings = np.arange(len(table)) if meanings is None else meanings
        self._count = int(self._meanings.max()) + 1
        self._spacing = min(1.0, config.sample_range[1] / (self._count - 1))
        self._period = 1  # steps until the code repeats
        while config.alphabet and config.alphabet ** (self._period * config.channels) < self._count:
            self._period += 1
        if self._period > config.window - 1:
            raise UsageError(
                f"the scripted code needs a window of {self._period + 1} to spell {self._count} "
                "concepts; raise window, channels or alphabet, or pass another partner"
            )
        # Digits past the last one that any concept needs are 0; capping them avoids overflow.
        powers = range(self._period * config.channels)
        places = [min((config.alphabet or 1) ** power, self._count) for power in powers]
        self._places = np.reshape(places, (self._period, config.channels))
        super().__init__(config.roles(), np.zeros((self._period, config.heard_size)))

    def _play(self, role: str, seen: Array, steps: Array) -> Array:
        return (self._send if role == "sender" else self._receive)(seen, steps)

    def _meanings_of(self, features: Array) -> Array:
        return self._meanings[self._rows.find(features)]

    def _send(self, features: Array, steps: Array) -> Array:
        config = self._config
        concepts = self._meanings_of(features)[:, None]
        if not config.alphabet:
            return (concepts * self._spacing).repeat(config.channels, 1)
        symbols = concepts // self._places[steps % self._period] % config.alphabet
        return self._played(symbols, config.alphabet)

    def _receive(self, seen: Array, steps: Array) -> Array:
        config, worlds = self._config, len(seen)
        position = (steps - 1) % self._period
        self._memory[np.arange(worlds), position] += seen[:, : config.heard_size]
        if config.alphabet:
            symbols = self._memory.reshape(worlds, *self._places.shape, -1).argmax(-1)
            decoded = (symbols * self._places * (self._places < self._count)).sum((1, 2))
        else:
            level = self._memory.mean((1, 2)) / np.maximum(steps, 1)
            decoded = np.rint(level / self._spacing)
        guesses = decoded.clip(0, self._count - 1).astype(np.int64)
        guesses = self._answers(guesses, seen[:, config.heard_size :])
        if config.decoding == "regression":
            return guesses[:, None]
        return self._played(guesses[:, None], config.answers)

    def _answers(self, concepts: Array, also_seen: Array) -> Array:
        """The guesses that name these concepts."""
        return concepts

    def _played(self, picks: Array, choices: int) -> Array:
        if not self._config.continuous_actions:
            return picks
        return (picks[..., None] == np.arange(choices)).reshape(len(picks), -1)
