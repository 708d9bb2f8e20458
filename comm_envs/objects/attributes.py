"""Objects that are made of attributes: every combination of values, or the rows of a table."""

import functools
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from comm_envs.core.arrays import Array
from comm_envs.core.attachments import Attachment
from comm_envs.core.options import option
from comm_envs.errors import UsageError
from comm_envs.objects.options import ObjectOptions, as_array, checked_by
from comm_envs.objects.pools import Pool, drawn_split, prior_weights
from comm_envs.objects.rows import RowFinder
from comm_envs.objects.sources import category_objects, description

MAX_OBJECTS = 1_000_000
MAX_VALUES = 100_000  # of all attributes together

CategoryTable: Any = checked_by(lambda given: None if given is None else category_objects(given))


class AttributeWorld:
    """`codes[object, attribute]` counts that attribute's `values`, which are names."""

    def __init__(self, codes: Array, names: list[str], values: list[list[str]]) -> None:
        self.codes, self.names, self.values = codes, names, values
        self.sizes = [len(own) for own in values]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def numbers_of(self, rows: Array) -> Array:
        """The numbers of objects that are given by their values."""
        if rows.ndim == 1:
            rows = rows[:, None] if len(self.names) == 1 else rows[None]
        if rows.shape[1] != len(self.names):
            raise UsageError(
                f"an object needs a value for each of the {len(self.names)} attributes"
            )
        wanted = np.empty(rows.shape, np.int32)
        for place, values in enumerate(self.values):
            distinct, order = np.unique(rows[:, place], return_inverse=True)
            codes = {value: code for code, value in enumerate(values)}
            spelled = [v if isinstance(v, str) else f"{v:.15g}" for v in distinct.tolist()]
            if missing := [value for value in spelled if value not in codes]:
                raise UsageError(f"no object has the value {missing[0]!r} for {self.names[place]}")
            wanted[:, place] = np.array([codes[value] for value in spelled])[order]
        numbers = self.rows.find(wanted)
        if (is_missing := (self.codes[numbers] != wanted).any(1)).any():
            raise UsageError(f"there is no object {rows[is_missing.argmax()].tolist()}")
        return numbers

    @functools.cached_property
    def rows(self) -> RowFinder:
        return RowFinder(self.codes)


@functools.lru_cache(maxsize=2)
def _world(attributes: int, values: int, objects: Attachment | None) -> AttributeWorld:
    if objects is not None:
        about = description(objects)
        return AttributeWorld(objects.arrays["codes"], about["columns"], about["values"])
    codes = np.indices([values] * attributes, np.int32).reshape(attributes, -1).T.copy()
    codes.flags.writeable = False
    names = [f"attribute {place}" for place in range(attributes)]
    return AttributeWorld(codes, names, [list(map(str, range(values)))] * attributes)


@functools.lru_cache(maxsize=4)
def _pool(world: AttributeWorld, prior: Any, held_out: Any, seed: int) -> Pool:
    count = len(world.codes)
    if isinstance(held_out, float):
        numbers = drawn_split(count, held_out, seed, world.codes.T) if held_out else np.arange(0)
    else:
        numbers = world.numbers_of(as_array(held_out))
    return Pool.without(count, numbers, prior_weights(prior, count))


class AttributeOptions(ObjectOptions):
    attributes: int = option(3, "Attributes of an object", ge=1, le=19)
    values: int = option(
        5, "Values of each attribute; all combinations are objects", ge=2, le=MAX_VALUES
    )
    objects: CategoryTable = option(
        None, "Your own objects: rows of numbers or words, as an array, a DataFrame or a file"
    )

    @property
    def world(self) -> AttributeWorld:
        return _world(self.attributes, self.values, self.objects)

    @property
    def pool(self) -> Pool:
        return _pool(self.world, self.prior, self.held_out, self.split_seed)

    @property
    def is_random(self) -> bool:
        return not self.pool.can_be_listed

    def idle_options(self) -> dict[str, str]:
        idle = super().idle_options()
        if self.objects is not None:
            idle |= dict.fromkeys(
                ("attributes", "values"), "when objects gives the rows themselves"
            )
        return idle

    @model_validator(mode="after")
    def _check_world(self) -> Self:
        if self.objects is None and self.values**self.attributes > MAX_OBJECTS:
            raise ValueError(
                f"{self.attributes} attributes of {self.values} values make "
                f"over {MAX_OBJECTS:,} objects"
            )
        if sum(self.world.sizes) > MAX_VALUES:
            raise ValueError(
                f"the attributes have {sum(self.world.sizes):,} values in all, over the limit of "
                f"{MAX_VALUES:,}; this game takes categories, and not measurements"
            )
        pool, share = self.pool, self.held_out
        is_asked = isinstance(share, float) and share != type(self).model_fields["held_out"].default
        if is_asked and len(pool.held_out) < round(share * pool.count):
            raise ValueError(
                f"option held_out is too large: only {len(pool.held_out):,} objects can be held "
                "out while every value of every attribute stays in training"
            )
        return self
