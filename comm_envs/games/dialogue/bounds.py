"""The best accuracy without any channel, and without questions. Both know the objects tested."""

import itertools
import math

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.games.dialogue.config import DialogueConfig

_MOST_WORK = 5_000_000  # objects times sets of wanted attributes


def _tested(config: DialogueConfig, held_out: bool) -> tuple[Array, Array]:
    """The objects' values, and how often each object comes up."""
    pool = config.pool
    numbers = pool.tested_held_out if held_out else pool.trained
    shares = np.full(len(numbers), 1 / len(numbers)) if held_out else pool.shares
    return config.world.codes[numbers], shares


def _shares_of_rows(rows: Array, shares: Array) -> Array:
    """How often each distinct row comes up, the likeliest first."""
    labels = np.zeros(len(rows), np.int64)
    for column in rows.T:
        labels = np.unique(labels * (column.max() + 1) + column, return_inverse=True)[1]
    return np.sort(np.bincount(labels, shares))[::-1]


def chance(config: DialogueConfig, held_out: bool) -> float | None:
    """For each task, a deaf questioner does best to name the likeliest values."""
    codes, shares = _tested(config, held_out)
    if math.comb(codes.shape[1], config.asked) * len(codes) > _MOST_WORK:
        return None
    tasks = itertools.combinations(range(codes.shape[1]), config.asked)
    return float(np.mean([_shares_of_rows(codes[:, task], shares)[0] for task in tasks]))


def one_way_ceiling(config: DialogueConfig) -> float | None:
    """What no team can pass without questions; None if more than one attribute goes unasked.

    The answers then split the objects into groups, with one guess for each group and task. If all
    but one of n attributes are asked, two tasks fix an object. A group can therefore be right in
    one of the n tasks for each of its objects, and in only n - 1 cases more.
    """
    codes, shares = _tested(config, held_out=False)
    attributes = codes.shape[1]
    if config.answer_alphabet is None or config.asked < attributes - 1:
        return None
    groups = min(config.answer_alphabet**config.rounds, len(codes))
    named = float(_shares_of_rows(codes, shares)[:groups].sum())
    tasks = math.comb(attributes, config.asked)
    return min(1.0, named if tasks == 1 else (1 + (tasks - 1) * named) / tasks)
