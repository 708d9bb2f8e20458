"""Policies whose channel is tampered with, to see what the signals were worth.

Each acts on every channel, or on the one direction that `channel` names. Speech is replaced as it
enters the channel, so that noise and range still apply. Only where other listeners must go on
hearing it is it replaced as it comes out.
"""

import functools
from collections.abc import Callable, Iterable
from typing import ClassVar

import numpy as np

from comm_envs.core.arrays import Array, ByRole, Mask
from comm_envs.core.batch import BatchEnv
from comm_envs.core.fields import Field
from comm_envs.core.policy import Policy, PolicyLike, make_policy, seed_policy
from comm_envs.errors import UsageError, unknown

SPEECH_LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)


def idle_kinds(env: BatchEnv) -> dict[str, str]:
    """The kinds of intervention that could change nothing in this game, each with the reason."""
    if not env.contract.heard:
        return dict.fromkeys(("deafened", "shuffled", "held"), "no role hears anything")
    if not env.contract.speech:
        return dict.fromkeys(("shuffled", "held"), "no role speaks")
    return env.config.idle_interventions()


class _Intervention:
    kind: ClassVar[str]

    def __init__(self, env: BatchEnv, policy: PolicyLike, channel: str | None = None) -> None:
        self._policy = make_policy(env, policy)
        # Deaf agents may be deafened: they do hear 0. Speech that a game overrides is not held.
        if self.kind != "deafened" and (reason := idle_kinds(env).get(self.kind)):
            raise UsageError(f"speech cannot be {self.kind} here: {reason}")
        channels = env.contract.channels
        if channel is not None and channel not in channels:
            raise unknown("channel", channel, channels)
        self._speech: list[Field] = []
        self._heard: list[Field] = []
        if channel is None and self.kind == "deafened":
            self._heard = env.contract.heard
        elif channel is None:
            self._speech = env.contract.speech
        else:
            self._source, heard = channels[channel]
            listeners = sum(each.speech is self._source for each in channels.values())
            if self.kind == "deafened" or listeners > 1:
                self._heard = [heard]
            else:
                self._speech = [self._source]

    def seed(self, seed: int) -> None:
        seed_policy(self._policy, seed)

    def seed_worlds(self, seeds: Array, mask: Mask) -> None:
        seed_policy(self._policy, seeds, mask)

    def reset(self, mask: Mask) -> None:
        self._policy.reset(mask)

    def act(self, observations: ByRole) -> ByRole:
        actions = self._policy.act(replaced(observations, self._heard, self._hear))
        return replaced(actions, self._speech, self._say)

    def _hear(self, field: Field, heard: Array) -> Array | float:
        raise NotImplementedError

    def _say(self, field: Field, intended: Array) -> Array | float:
        raise NotImplementedError


def replaced(
    arrays: ByRole, fields: Iterable[Field], change: Callable[[Field, Array], Array | float]
) -> ByRole:
    """Observations or actions in which the features of each field have passed through `change`."""
    result = dict(arrays)
    for field in fields:
        if field.role in result:
            result[field.role] = own = np.array(result[field.role], np.float32, order="K")
            if field.place_value:
                digit = field.encode(field.read(own))
                own += change(field, digit) - digit
            else:
                own[..., field.features] = change(field, own[..., field.features])
    return result


class Deafened(_Intervention):
    """A policy in which every listener hears 0.

    Args:
        env: A batch from `make_batch`.
        policy: A loaded team, a scripted team's name, or any policy.
        channel: One direction, such as `"sender to receiver"`. The default is every channel.
    """

    kind = "deafened"

    def _hear(self, field: Field, heard: Array) -> float:
        return 0.0


class HeldSpeech(_Intervention):
    """A policy in which every speaker says one thing, whatever it meant to say.

    Args:
        env: A batch from `make_batch`.
        policy: A loaded team, a scripted team's name, or any policy.
        level: The number to say, or the index of the symbol.
        channel: One direction, such as `"sender to receiver"`. The default is every channel.
    """

    kind = "held"

    def __init__(
        self, env: BatchEnv, policy: PolicyLike, level: float, channel: str | None = None
    ) -> None:
        super().__init__(env, policy, channel)
        self._level = level
        for field in self._speech or [self._source]:
            if field.choices and level not in range(min(field.choices)):
                raise UsageError(f"{field.path} has no symbol {level!r} to be held at")

    def _say(self, field: Field, intended: Array) -> Array:
        return field.encode(np.full(field.size, self._level))

    def _hear(self, field: Field, heard: Array) -> Array:
        source = self._source
        said = np.full(source.size, self._level).clip(*source.bounds)
        held = source.one_hot(said) if field.width > source.size else said
        return np.resize(held, field.width) * heard.any(-1, keepdims=True)  # silence stays


class ShuffledSpeech(_Intervention):
    """A policy in which every speaker says what its twin in another world says.

    Args:
        env: A batch from `make_batch`.
        policy: A loaded team, a scripted team's name, or any policy.
        channel: One direction, such as `"sender to receiver"`. The default is every channel.
    """

    kind = "shuffled"

    def __init__(self, env: BatchEnv, policy: PolicyLike, channel: str | None = None) -> None:
        super().__init__(env, policy, channel)
        self._seed = 0
        self._takes_turns = bool(env.test_starts())

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self._seed = seed

    def seed_worlds(self, seeds: Array, mask: Mask) -> None:
        super().seed_worlds(seeds, mask)
        self._seed = int(seeds[0])

    def reset(self, mask: Mask) -> None:
        super().reset(mask)
        if len(mask) < 2:
            raise UsageError("shuffling speech between worlds needs at least two of them")
        if mask.all():
            self._twins = np.random.default_rng(self._seed).permutation(len(mask))
            # Where worlds take turns with a few starts, any twin but the world itself would have
            # another start too often, and the score would fall below chance.
            if not self._takes_turns:
                cycle = self._twins.copy()
                self._twins[cycle] = np.roll(cycle, 1)

    def _say(self, field: Field, intended: Array) -> Array:
        return intended[self._twins]

    def _hear(self, field: Field, heard: Array) -> Array:
        return heard[self._twins]


def conditions_of(env: BatchEnv) -> dict[str, Callable[[BatchEnv, PolicyLike], Policy]]:
    """The standard interventions by name. Each name begins with its kind."""
    conditions: dict[str, Callable[[BatchEnv, PolicyLike], Policy]] = {
        "deafened": Deafened,
        "shuffled": ShuffledSpeech,
    }
    for level in _held_levels(env.contract.speech):
        conditions[f"held at {level:g}"] = functools.partial(HeldSpeech, level=level)
    channels = env.contract.channels
    for name, channel in channels.items():
        is_separate = sum(each.heard is channel.heard for each in channels.values()) == 1
        if len(channels) > 1 and is_separate:
            conditions[f"deafened {name}"] = functools.partial(Deafened, channel=name)
            conditions[f"shuffled {name}"] = functools.partial(ShuffledSpeech, channel=name)
    return conditions


def _held_levels(speech: list[Field]) -> Iterable[float]:
    """From 0 to 1 if speech can be that, or else across its range; for symbols, the first."""
    if any(field.choices for field in speech):
        return (0.0,)
    low = max((field.bounds[0].max() for field in speech), default=0.0)
    high = min((field.bounds[1].min() for field in speech), default=1.0)
    if (low <= 0 and high >= 1) or not 0 < high - low < np.inf:
        return SPEECH_LEVELS
    return [float(low + (high - low) * level) for level in SPEECH_LEVELS]
