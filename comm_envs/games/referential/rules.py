"""Drawing the candidates that a receiver picks from. Arrays are [rows, worlds]."""

from typing import Any

from comm_envs.compiled.draws import Streams, below
from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import Array, Mask


@helper
def _fill(streams: Streams, world: int, pool: Array, out: Array, filled: int, stop: int) -> None:
    """Add distinct draws from `pool` to the first `filled` of `out`, until it holds `stop`."""
    while filled < stop:
        out[filled] = pool[below(streams, world, len(pool))]
        fresh = True
        for earlier in range(filled):
            fresh &= out[earlier] != out[filled]
        filled += fresh


@helper
def _draw_kinds(
    streams: Streams,
    world: int,
    kind: int,
    is_held_out: bool,
    trained: Array,
    held_out: Array,
    out: Array,
) -> int:
    """Fill `out` with the right object or label and distinct others, and return its place."""
    out[0] = kind
    if is_held_out:
        # Among familiar objects it would stand out, so they only fill the places that are left.
        novel = min(len(out), len(held_out))
        _fill(streams, world, held_out, out, 1, novel)
        _fill(streams, world, trained, out, novel, len(out))
        for last in range(len(out) - 1, 1, -1):
            other = 1 + below(streams, world, last)
            out[last], out[other] = out[other], out[last]
    else:
        _fill(streams, world, trained, out, 1, len(out))
    place = below(streams, world, len(out))
    out[0], out[place] = out[place], out[0]
    return place


@helper
def _another_row(
    streams: Streams,
    world: int,
    label: int,
    is_held_out: bool,
    rows: Array,
    first: Array,
    seen: int,
) -> Any:
    """A row with that label, held out if possible when the sender's is, but never the sender's."""
    group = 2 * label + (is_held_out and first[2 * label + 2] > first[2 * label + 1])
    while True:
        row = rows[first[group] + below(streams, world, first[group + 1] - first[group])]
        if row != seen:
            return row


@kernel
def show_candidates(
    mask: Mask,
    concepts: Array,
    is_held_out: Mask,
    trained: Array,
    held_out: Array,
    labels: Array,
    rows: Array,
    first: Array,
    table: Array,
    streams: Streams,
    kinds: Array,
    answers: Array,
    shown: Array,
) -> None:
    """Write the masked worlds' candidates into `shown`, and the right one's place into `answers`.

    `trained` and `held_out` list objects or, if there are `labels`, those. `kinds` is scratch.
    """
    features = table.shape[1]
    for world in range(len(mask)):
        if not mask[world]:
            continue
        concept = concepts[world]
        kind, is_novel = labels[concept] if len(labels) else concept, is_held_out[concept]
        answers[world] = _draw_kinds(streams, world, kind, is_novel, trained, held_out, kinds)
        for place in range(len(kinds)):
            row = kinds[place]
            if len(labels):
                row = _another_row(streams, world, row, is_novel, rows, first, concept)
            for feature in range(features):
                shown[place * features + feature, world] = table[row, feature]
