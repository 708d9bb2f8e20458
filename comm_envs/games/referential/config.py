"""Options of the referential game."""

import functools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from comm_envs.core.arrays import Array
from comm_envs.core.attachments import Attachment
from comm_envs.core.options import fold_keys, option
from comm_envs.core.roles import Numbers
from comm_envs.errors import UsageError
from comm_envs.games.referential.pools import LabeledPool, split_objects
from comm_envs.games.signaling.config import MAX_CONCEPTS, ChannelConfig
from comm_envs.objects.options import ObjectOptions, checked_by
from comm_envs.objects.pools import Pool
from comm_envs.objects.sources import feature_objects

_MOST_WRITTEN_FEATURES = 64
_PAPER_OBJECTS = (0b011, 0b101, 0b110, 0b010, 0b000, 0b111, 0b001, 0b100)


def _count_or_rows(given: Any) -> Any:
    """A table has been read by now. One of a few binary rows is written out in a run's files."""
    if isinstance(given, Attachment | tuple):
        return given
    if not (isinstance(given, int | float | np.number) and given in range(2, MAX_CONCEPTS + 1)):
        raise UsageError(f"option objects must be a count from 2 to {MAX_CONCEPTS}, or a table")
    return int(given)


Objects: Any = checked_by(_count_or_rows)


@functools.lru_cache(maxsize=4)
def _range_of(objects: Attachment) -> tuple[float, float]:
    features = objects.arrays["features"]
    return min(0.0, float(features.min())), max(1.0, float(features.max()))


class ReferentialConfig(ObjectOptions, ChannelConfig):
    objects: Objects = option(
        5,
        f"A count from 2 to {MAX_CONCEPTS}, or rows of numbers as an array, a DataFrame or a file",
    )
    label: int | str | None = option(
        None, "The column of objects that holds each row's class, which the signal must then carry"
    )
    features: int = option(3, "Binary features of an object, if objects is a count", ge=1, le=12)
    shuffle: bool = option(
        False, "Show the receiver fresh candidates in random order, to pick the object from"
    )
    candidates: int = option(
        3, "Candidates shown with shuffle or label, the right one included", ge=2, le=64
    )

    @model_validator(mode="before")
    @classmethod
    def _read_objects(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        given, label = fold_keys(values).get("objects", 5), values.get("label")
        if isinstance(given, int | float | np.number):
            if label is not None:
                raise UsageError("option label names a column, so objects must be a table")
            return values
        objects: Any = feature_objects(given, label)
        rows = objects.arrays["features"]
        is_small = len(rows) <= MAX_CONCEPTS and rows.shape[1] <= _MOST_WRITTEN_FEATURES
        if is_small and label is None and np.isin(rows, (0, 1)).all():
            objects = tuple(map(tuple, rows.astype(int).tolist()))
        return {**values, "objects": objects}

    @property
    def size(self) -> int:
        return self.objects if isinstance(self.objects, int) else len(self.feature_table())

    @property
    def width(self) -> int:
        """The number of an object's features."""
        return self.features if isinstance(self.objects, int) else self.feature_table().shape[1]

    @property
    def labels(self) -> Array | None:
        """Each object's class, counted from 0."""
        return None if self.label is None else self.objects.arrays["labels"]

    @property
    def pool(self) -> Pool:
        labeled = None if self.label is None else self.objects
        return split_objects(
            self.size, labeled, self.concepts, self.prior, self.held_out, self.split_seed
        )

    @property
    def is_listed(self) -> bool:
        if isinstance(self.objects, Attachment):
            return self.pool.can_be_listed
        return self.pool.weights is None

    @property
    def shown(self) -> int:
        """How many candidates the receiver sees."""
        return self.candidates if self.shuffle or self.label is not None else 0

    @property
    def answers(self) -> int:
        return self.shown or self.size

    @property
    def is_random(self) -> bool:
        return bool(self.shown or self.noise or not self.is_listed)

    def idle_options(self) -> dict[str, str]:
        idle = super().idle_options()
        if not self.shown:
            idle["candidates"] = "without shuffle or label"
        if not isinstance(self.objects, int):
            idle["features"] = "when objects gives the rows themselves"
        return idle

    @property
    def feature_range(self) -> tuple[float, float]:
        return _range_of(self.objects) if isinstance(self.objects, Attachment) else (0.0, 1.0)

    def sender_sees(self) -> Numbers:
        return Numbers("object", *self.feature_range, self.width)

    def receiver_sees(self) -> list[Numbers]:
        size = self.shown * self.width
        return [Numbers("candidates", *self.feature_range, size)] if size else []

    def feature_table(self) -> Array:
        if isinstance(self.objects, Attachment):
            return self.objects.arrays["features"]
        return _binary_table(self.objects, self.features)

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if isinstance(self.objects, int) and self.objects > 2**self.features:
            raise ValueError(
                f"{self.features} features give only {2**self.features} objects, "
                f"not {self.objects}; raise the option features"
            )
        pool = self.pool
        kinds, what = len(pool.trained), "objects"
        if isinstance(pool, LabeledPool):
            kinds, what = len(pool.trained_labels), "labels"
        if self.shown > kinds:
            raise ValueError(f"{self.shown} candidates cannot be drawn from {kinds} {what}")
        return self


@functools.lru_cache(maxsize=4)
def _binary_table(objects: int | tuple[tuple[int, ...], ...], features: int) -> Array:
    if isinstance(objects, int):
        codes = np.array(_PAPER_OBJECTS if features == 3 else range(objects))[:objects]
        table = (codes[:, None] >> np.arange(features)[::-1] & 1).astype(np.float32)
    else:
        table = np.array(objects, np.float32)
    table.flags.writeable = False
    return table
