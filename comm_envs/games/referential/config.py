"""Options of the referential game."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import field_validator, model_validator

from comm_envs.core.options import option
from comm_envs.core.roles import Numbers
from comm_envs.games.signaling.config import MAX_CONCEPTS, ChannelConfig

MAX_FEATURES = 64
_PAPER_OBJECTS = (0b011, 0b101, 0b110, 0b010, 0b000, 0b111, 0b001, 0b100)


class ReferentialConfig(ChannelConfig):
    objects: int | tuple[tuple[int, ...], ...] = option(
        5, f"How many objects there are (2 to {MAX_CONCEPTS}), or their rows of binary features"
    )
    features: int = option(3, "Binary features of an object, if objects is a count", ge=1, le=12)
    shuffle: bool = option(
        False, "Show the receiver fresh candidates in random order, to pick the object from"
    )
    candidates: int = option(3, "Candidates shown with shuffle, the object included", ge=2, le=64)

    @property
    def size(self) -> int:
        return self.objects if isinstance(self.objects, int) else len(self.objects)

    @property
    def shown(self) -> int:
        """How many candidates the receiver sees."""
        return self.candidates if self.shuffle else 0

    @property
    def answers(self) -> int:
        return self.shown or self.size

    @property
    def is_random(self) -> bool:
        return self.shuffle or super().is_random

    @property
    def width(self) -> int:
        """The number of an object's features."""
        return self.features if isinstance(self.objects, int) else len(self.objects[0])

    def idle_options(self) -> dict[str, str]:
        idle = super().idle_options()
        if not self.shuffle:
            idle["candidates"] = "without shuffle"
        if not isinstance(self.objects, int):
            idle["features"] = "when objects gives the rows themselves"
        return idle

    def sender_sees(self) -> Numbers:
        return Numbers("object", size=self.width)

    def receiver_sees(self) -> list[Numbers]:
        return [Numbers("candidates", size=self.shown * self.width)] if self.shuffle else []

    def feature_table(self) -> NDArray[np.float32]:
        if not isinstance(self.objects, int):
            return np.array(self.objects, np.float32)
        codes = np.array(_PAPER_OBJECTS if self.features == 3 else range(self.size))[: self.size]
        return (codes[:, None] >> np.arange(self.features)[::-1] & 1).astype(np.float32)

    @field_validator("objects", mode="wrap")
    @classmethod
    def _check_objects(cls, given: Any, convert: Any) -> Any:
        try:
            objects = convert(given)
        except ValueError:
            raise ValueError("option objects must be a count, or rows of 0s and 1s") from None
        if not 2 <= (objects if isinstance(objects, int) else len(objects)) <= MAX_CONCEPTS:
            raise ValueError(f"option objects must give from 2 to {MAX_CONCEPTS} objects")
        if isinstance(objects, int):
            return objects
        if len({len(row) for row in objects}) > 1 or not 1 <= len(objects[0]) <= MAX_FEATURES:
            raise ValueError(f"option objects needs rows of one length, from 1 to {MAX_FEATURES}")
        if not {value for row in objects for value in row} <= {0, 1}:
            raise ValueError("option objects takes binary features: 0 or 1")
        if len(set(objects)) < len(objects):
            raise ValueError("option objects has two equal rows, which no sender could tell apart")
        return objects

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if isinstance(self.objects, int) and self.objects > 2**self.features:
            raise ValueError(
                f"{self.features} features give only {2**self.features} objects, "
                f"not {self.objects}; raise the option features"
            )
        if self.shown > len(self.drawn):
            raise ValueError(
                f"{self.shown} candidates cannot be drawn from {len(self.drawn)} objects"
            )
        return self
