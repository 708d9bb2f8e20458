"""Scripted teams: a pair with a fixed code, and a jammer that does not know the code."""

from collections.abc import Callable

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError
from comm_envs.games.jamming.codes import spread_code
from comm_envs.games.jamming.config import JammedConfig
from comm_envs.games.scripts import ScriptedTeam

_MOST_SAMPLES = 5_000_000  # of all signals together

Jammer = Callable[[Array], Array]
"""From the last samples, the push on each channel, from -1 to 1."""


def _against(heard: Array) -> Array:
    """Toward the other end, in case the sender stays where it was."""
    return np.where(heard > 0.5, -1.0, 1.0)


def _along(heard: Array) -> Array:
    """The opposite, in case the sender changes sides."""
    return -_against(heard)


def _up(heard: Array) -> Array:
    return np.ones_like(heard)


def _down(heard: Array) -> Array:
    return -np.ones_like(heard)


def _silent(heard: Array) -> Array:
    return np.zeros_like(heard)


JAMMERS: dict[str, Jammer] = {
    "against": _against,
    "along": _along,
    "up": _up,
    "down": _down,
    "silent": _silent,
}


class JammedTeam(ScriptedTeam):
    """The pair uses signals that lie far apart. The jammer spreads its budget over the window.

    The receiver remembers how far what it heard lies from each signal.
    """

    def __init__(self, config: JammedConfig, jammer: Jammer = _against) -> None:
        self._config, self._jammer, self._heard_steps = config, jammer, config.window - 1
        super().__init__(config.roles(), np.zeros(config.size, np.float32))

    def _play(self, role: str, seen: Array, steps: Array) -> Array:
        plays = {"sender": self._send, "receiver": self._receive, "jammer": self._jam}
        return plays[role](seen, steps)

    def _code(self, count: int, length: int) -> Array:
        return spread_code(count, length)

    def _samples(self, steps: Array) -> Array:
        """[concepts, worlds, channels]: what each concept's signal has at these steps."""
        config = self._config
        if config.size * (length := self._heard_steps * config.channels) > _MOST_SAMPLES:
            raise UsageError(f"the scripted code may have {_MOST_SAMPLES:,} samples in all")
        code = self._code(config.size, length).reshape(config.size, -1, config.channels)
        return code[:, steps.clip(0, self._heard_steps - 1)]

    def _send(self, seen: Array, steps: Array) -> Array:
        size = self._config.size
        concepts = np.rint(seen[:, 0] * size).astype(np.int64).clip(0, size - 1)
        return self._samples(steps)[concepts, np.arange(len(seen))]

    def _receive(self, seen: Array, steps: Array) -> Array:
        self._memory += ((self._samples(steps - 1) - seen) ** 2).sum(-1).T * (steps > 0)[:, None]
        guesses = self._memory.argmin(1)[:, None]
        return (
            guesses == np.arange(self._config.size) if self._config.continuous_actions else guesses
        )

    def _jam(self, seen: Array, steps: Array) -> Array:
        heard, left = seen[:, :-1], seen[:, -1:]
        samples_left = np.maximum(self._heard_steps - steps, 1)[:, None] * heard.shape[1]
        return self._jammer(heard) * left / np.sqrt(samples_left)


class LevelsTeam(JammedTeam):
    """The signaling game's scripted pair, whose constant levels lie close together."""

    def _code(self, count: int, length: int) -> Array:
        return np.broadcast_to(np.linspace(0, 1, count)[:, None], (count, length))
