"""Which objects training draws, how often, and which it never sees."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from comm_envs.compiled.draws import Streams, below, fill_uniform, seed_streams, uniform
from comm_envs.compiled.jit import kernel
from comm_envs.core.arrays import Array, Mask
from comm_envs.errors import UsageError
from comm_envs.objects.options import as_array

MOST_LISTED = 512  # objects that training and tests cycle through; more are sampled
_MOST_TESTED = 10_000  # held-out objects


def shuffled_range(count: int, seed: int) -> Array:
    """By our own generator, since a stored split must not change with NumPy's."""
    stream, everywhere, draws = np.zeros(1, np.uint64), np.ones(1, np.bool_), np.empty((1, count))
    seed_streams(stream, everywhere, np.array([seed], np.uint64))
    fill_uniform(stream, everywhere, draws)
    return draws[0].argsort()


def drawn_split(count: int, share: float, seed: int, categories: Iterable[Array]) -> Array:
    """That share of the objects, or as many as leave each column's every value in training."""
    order, is_needed = shuffled_range(count, seed), np.zeros(count, np.bool_)
    is_needed[-1] = True
    for column in categories:
        last_with = np.full(column.max() + 1, -1)
        np.maximum.at(last_with, column[order], np.arange(count))
        is_needed[last_with[last_with >= 0]] = True
    return order[~is_needed][: round(share * count)]


def prior_weights(prior: Any, count: int) -> Array | None:
    """A weight for each object, or None if they are equally likely."""
    if prior == "uniform":
        return None
    weights = 1 / np.arange(1, count + 1) if prior == "zipf" else as_array(prior)
    if len(weights) != count:
        raise UsageError(f"option prior has {len(weights):,} weights, for {count:,} objects")
    return weights


class Pool:
    """The objects of a game by their numbers. All its worlds, and all copies, share one."""

    def __init__(self, count: int, trained: Array, weights: Array | None = None) -> None:
        if not len(trained):
            raise UsageError("every object is held out, and none is left for training")
        self.count, self.weights = count, weights
        self.trained = trained.astype(np.int32)
        self.is_held_out = np.ones(count, np.bool_)
        self.is_held_out[trained] = False
        self.held_out = np.flatnonzero(self.is_held_out).astype(np.int32)
        self._cumulative = np.empty(0) if weights is None else self.shares.cumsum()

    @classmethod
    def without(cls, count: int, held_out: Array, weights: Array | None) -> "Pool":
        return cls(count, np.delete(np.arange(count), held_out), weights)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Pool":
        return self

    @property
    def shares(self) -> Array:
        """How often training draws each of `trained`."""
        weights = np.ones(len(self.trained)) if self.weights is None else self.weights[self.trained]
        return weights / weights.sum()

    @property
    def can_be_listed(self) -> bool:
        return self.weights is None and len(self.trained) <= MOST_LISTED

    @functools.cached_property
    def tested_held_out(self) -> Array:
        """All held-out objects, or a fixed sample of very many."""
        return np.sort(self.held_out[shuffled_range(len(self.held_out), 0)[:_MOST_TESTED]])

    def draw(self, streams: Streams, mask: Mask, objects: Array) -> None:
        """Draw an object of training for each masked world, from that world's stream."""
        _draw(self.trained, self._cumulative, streams, mask, objects)


@kernel
def _draw(trained: Array, cumulative: Array, streams: Streams, mask: Mask, objects: Array) -> None:
    for world in range(len(mask)):
        if not mask[world]:
            continue
        if len(cumulative) == 0:
            objects[world] = trained[below(streams, world, len(trained))]
            continue
        share, low, high = uniform(streams, world), 0, len(trained) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if cumulative[middle] <= share else (low, middle)
        objects[world] = trained[low]


def checked_numbers(name: str, numbers: Array, count: int) -> Array:
    """The numbers of objects that a user gave."""
    if numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= count:
        raise UsageError(f"{name} must be a whole number from 0 to {count - 1}")
    return numbers.astype(np.int32)
