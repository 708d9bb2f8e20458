"""A channel of samples or symbols under Gaussian noise, for any game. Arrays are [rows, worlds]."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from comm_envs.compiled.draws import Streams, normal
from comm_envs.compiled.jit import helper

Array = NDArray[Any]
Mask = NDArray[np.bool_]


class Line(NamedTuple):
    """Where a speaker's action lies, where it is heard, and what happens on the way."""

    first_action: int
    first_heard: int
    channels: int
    alphabet: int  # 0 for samples
    symbol_scores: int  # action rows that give one symbol
    low: float
    high: float
    noise: float


@helper
def choice(actions: Array, first: int, scores: int, world: int) -> Any:
    """The number played: one row rounded half to even, or the first maximum of several."""
    if scores == 1:
        return np.int64(np.rint(min(max(actions[first, world], -1.0), 1e6)))
    best = 0
    for score in range(1, scores):
        if actions[first + score, world] > actions[first + best, world]:
            best = score
    return best


@helper
def heard_rows(line: Line) -> Any:
    return range(line.first_heard, line.first_heard + line.channels * max(line.alphabet, 1))


@helper
def transmit(
    line: Line, actions: Array, observations: Array, streams: Streams, skipped: Mask
) -> None:
    """Deliver what was said, in all worlds but those that are `skipped`."""
    worlds = len(streams)
    low, high = np.float32(line.low), np.float32(line.high)
    for channel in range(line.channels):
        said = line.first_action + channel * line.symbol_scores
        if line.alphabet == 0:
            sent, heard = actions[said], observations[line.first_heard + channel]
            for world in range(worlds):
                sample = min(max(sent[world], low), high)
                heard[world] = heard[world] if skipped[world] else sample
            continue
        first = line.first_heard + channel * line.alphabet
        for world in range(worlds):
            if not skipped[world]:
                played = choice(actions, said, line.symbol_scores, world)
                for symbol in range(line.alphabet):
                    observations[first + symbol, world] = symbol == played
    if line.noise > 0:
        for row in heard_rows(line):
            heard = observations[row]
            for world in range(worlds):
                if not skipped[world]:
                    heard[world] += line.noise * normal(streams, world)


@helper
def silence(line: Line, observations: Array, mask: Mask) -> None:
    for row in heard_rows(line):
        heard = observations[row]
        for world in range(len(mask)):
            heard[world] = 0.0 if mask[world] else heard[world]
