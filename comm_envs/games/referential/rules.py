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
def _contains(ordered: Array, value: int) -> Any:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low < len(ordered) and ordered[low] == value


@helper
def _draw_candidates(
    streams: Streams, world: int, concept: int, drawn: Array, held_out: Array, out: Array
) -> int:
    """Fill `out` with the concept and distinct distractors, and return the concept's place."""
    out[0] = concept
    if _contains(held_out, concept):
        # Among familiar objects it would stand out, so they only fill the places that are left.
        novel = min(len(out), len(held_out))
        _fill(streams, world, held_out, out, 1, novel)
        _fill(streams, world, drawn, out, novel, len(out))
        for last in range(len(out) - 1, 1, -1):
            other = 1 + below(streams, world, last)
            out[last], out[other] = out[other], out[last]
    else:
        _fill(streams, world, drawn, out, 1, len(out))
    place = below(streams, world, len(out))
    out[0], out[place] = out[place], out[0]
    return place


@kernel
def show_candidates(
    mask: Mask,
    concepts: Array,
    drawn: Array,
    held_out: Array,
    table: Array,
    streams: Streams,
    candidates: Array,
    answers: Array,
    shown: Array,
) -> None:
    """Write the masked worlds' candidates into `shown`, and the object's place into `answers`."""
    features = table.shape[1]
    for world in range(len(mask)):
        if not mask[world]:
            continue
        answers[world] = _draw_candidates(
            streams, world, concepts[world], drawn, held_out, candidates
        )
        for place in range(len(candidates)):
            for feature in range(features):
                shown[place * features + feature, world] = table[candidates[place], feature]
