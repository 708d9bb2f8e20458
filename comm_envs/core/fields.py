"""A named slice of an observation or an action, and how values are laid out in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike

from comm_envs.core.arrays import Array
from comm_envs.core.roles import Choice, Numbers, Role


@dataclass(frozen=True, eq=False)
class Field:
    """`size` entries, each a number or a choice, that take up the `features` of a flat space."""

    role: str
    name: str
    features: slice
    choices: tuple[int, ...]
    """How many possibilities each entry has; empty for numbers."""
    space: Box | None
    """The flat space, or None if that holds choices as whole numbers."""
    labels: Sequence[str] = ()
    place_value: int = 0
    """If the choice is one digit of a joint action, what a step of it adds to that action."""

    @property
    def path(self) -> str:
        return f"{self.role}.{self.name}"

    @property
    def width(self) -> int:
        return self.features.stop - self.features.start

    @property
    def size(self) -> int:
        return len(self.choices) or self.width

    @property
    def is_spread(self) -> bool:
        """Whether each possibility of a choice has a feature: one-hot, or as scores."""
        return bool(self.choices) and self.space is not None

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The least and the most that each entry can be."""
        if self.space is None or self.choices:
            return np.zeros(self.size), np.subtract(self.choices, 1)
        return np.ravel(self.space.low)[self.features], np.ravel(self.space.high)[self.features]

    def read(self, flat: Array) -> Array:
        """[..., size] out of [..., features]: numbers clipped to their range, or whole numbers."""
        own = flat[..., self.features]
        if not self.choices:
            return own.clip(*self.bounds)
        if self.place_value:
            return own.astype(np.int64) // self.place_value % self.choices[0]
        if not self.is_spread:
            return own.astype(np.int64)
        if len(set(self.choices)) == 1:
            return own.reshape(*own.shape[:-1], self.size, self.choices[0]).argmax(-1)
        groups = np.split(own, list(accumulate(self.choices[:-1])), axis=-1)
        return np.stack([group.argmax(-1) for group in groups], axis=-1)

    def one_hot(self, values: ArrayLike) -> Array:
        """[..., size] as a listener would observe them: numbers as they are, choices one-hot."""
        values = np.asarray(values)
        if not self.choices:
            return values.astype(np.float32)
        possibilities = np.concatenate([np.arange(count) for count in self.choices])
        return (values.repeat(self.choices, axis=-1) == possibilities).astype(np.float32)

    def encode(self, values: ArrayLike) -> Array:
        """[..., size] as this field's [..., width] features. Those of a joint action add up."""
        if self.is_spread:
            return self.one_hot(values)
        return np.asarray(values, np.float32) * (self.place_value or 1)

    def names(self) -> list[str]:
        """A label for each number, and for each possibility of each choice."""
        entries = list(self.labels) or [f"{self.name} {i}" for i in range(self.size)]
        if self.size == 1 and not self.labels:
            entries = [self.name]
        if not self.choices:
            return entries
        pairs = zip(entries, self.choices, strict=True)
        return [f"{entry} = {value}" for entry, count in pairs for value in range(count)]


def observed_fields(name: str, role: Role) -> tuple[Field, ...]:
    if role.observes:
        return tuple(_placed(name, role.observes, role.observation_space))
    runs = _runs(role.observation_size, role.hears, "heard", "seen")
    return tuple(Field(name, *run, (), role.observation_space) for run in runs)


def acted_fields(name: str, role: Role) -> tuple[Field, ...]:
    space = role.action_space if isinstance(role.action_space, Box) else None
    if len(role.acts) > 1 and isinstance(role.action_space, Discrete):
        return tuple(_digits(name, role.acts))
    if role.acts:
        return tuple(_placed(name, role.acts, space))
    return tuple(
        Field(name, label, features, () if space else role.choices[features], space)
        for label, features in _runs(role.action_size, role.speaks, "speech", "action")
    )


def _placed(role: str, declared: Sequence[Numbers | Choice], space: Box | None) -> Iterator[Field]:
    stop = 0
    for field in declared:
        counts = field.counts if isinstance(field, Choice) else ()
        width = (sum(counts) if space else len(counts)) or field.size
        yield Field(
            role, field.name, slice(stop, stop := stop + width), counts, space, field.labels
        )


def _digits(role: str, declared: Sequence[Any]) -> Iterator[Field]:
    place_value = 1
    for field in declared:
        yield Field(role, field.name, slice(0, 1), field.counts, None, field.labels, place_value)
        place_value *= field.counts[0]


def _runs(
    size: int, marked: Sequence[int], inside: str, outside: str
) -> Iterator[tuple[str, slice]]:
    """The stretches of a flat space that are in the channel or not, with a name for each."""
    stop, members = 0, set(marked)
    for number, (is_marked, run) in enumerate(groupby(range(size), members.__contains__)):
        name = (inside if is_marked else outside) + (f"_{number // 2 + 1}" if number > 1 else "")
        yield name, slice(stop, stop := stop + len(list(run)))
