"""The referential game's split into training and held-out objects, with or without labels."""

import functools
from typing import Any

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.attachments import Attachment
from comm_envs.errors import UsageError
from comm_envs.objects.options import as_array
from comm_envs.objects.pools import (
    Pool,
    checked_numbers,
    drawn_split,
    prior_weights,
    shuffled_range,
)
from comm_envs.objects.sources import description


class LabeledPool(Pool):
    """Group g, which is twice a label plus 1 if held out, holds `rows[first[g]:first[g + 1]]`."""

    def __init__(self, count: int, trained: Array, labels: Array) -> None:
        super().__init__(count, trained)
        self.labels = labels
        self.groups = 2 * labels + self.is_held_out
        self.rows = self.groups.argsort(kind="stable").astype(np.int32)
        self.sizes = np.bincount(self.groups, minlength=2 * labels.max() + 2)
        self.first = np.append(0, self.sizes.cumsum())
        self.trained_labels, self.held_out_labels = (
            np.flatnonzero(self.sizes[part::2]).astype(np.int32) for part in (0, 1)
        )


@functools.lru_cache(maxsize=4)
def split_objects(
    count: int, labeled: Attachment | None, concepts: Any, prior: Any, held_out: Any, seed: int
) -> Pool:
    weights = prior_weights(prior, count)
    if concepts is not None and held_out:
        raise UsageError("options concepts and held_out both say what training shows; give one")
    if labeled is not None and weights is not None:
        raise UsageError("option prior cannot go with label: the rows say how common a label is")
    if not isinstance(held_out, float):
        numbers = checked_numbers("an object of option held_out", as_array(held_out), count).ravel()
    elif labeled is not None:
        numbers = _split_by_label(labeled.arrays["labels"], held_out, seed)
    else:
        numbers = drawn_split(count, held_out, seed, ()) if held_out else np.arange(0)
    if held_out and not len(numbers):
        raise UsageError("option held_out is too small a share to hold out any of these objects")
    trained = np.array(concepts) if concepts else np.delete(np.arange(count), numbers)
    if labeled is None:
        return Pool(count, trained, weights)
    pool = LabeledPool(count, trained, labeled.arrays["labels"])
    if (pool.sizes == 1).any():
        label, is_held_out = divmod(int((pool.sizes == 1).argmax()), 2)
        raise UsageError(
            f"only one {'held-out' if is_held_out else 'training'} row has the label "
            f"{description(labeled)['labels'][label]!r}, and the right candidate must be another"
        )
    return pool


def _split_by_label(labels: Array, share: float, seed: int) -> Array:
    """That share of each label's rows, where two can be held out and two stay."""
    order = shuffled_range(len(labels), seed)
    order = order[labels[order].argsort(kind="stable")]
    counts = np.bincount(labels)
    taken = np.minimum(np.rint(share * counts), counts - 2)
    taken[taken < 2] = 0
    places = np.arange(len(labels)) - (counts.cumsum() - counts).repeat(counts)
    return order[places < taken.repeat(counts)]
