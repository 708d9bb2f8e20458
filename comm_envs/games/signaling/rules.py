"""The compiled rules of the channel and the guess. Arrays are [rows, worlds]."""

from typing import Any, NamedTuple

import numpy as np

from comm_envs.compiled.draws import Streams, normal
from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import SUCCESS, TERMINATED, Array, Mask

CONCEPT, ANSWER, STEPS, GUESS = range(4)  # rows of a game's `progress`


class Rules(NamedTuple):
    features: int
    channels: int
    alphabet: int  # 0 for samples
    window: int
    symbol_scores: int  # action rows that give one symbol
    guess_scores: int  # action rows that give the guess
    low: float
    high: float
    noise: float


@helper
def _choice(actions: Array, first: int, scores: int, world: int) -> Any:
    """The number played: one row rounded half to even, or the first maximum of several."""
    if scores == 1:
        return np.int64(np.rint(min(max(actions[first, world], -1.0), 1e6)))
    best = 0
    for score in range(1, scores):
        if actions[first + score, world] > actions[first + best, world]:
            best = score
    return best


@kernel
def start_episodes(
    packed_rules: tuple[Any, ...],
    mask: Mask,
    table: Array,
    progress: Array,
    observations: Array,
) -> None:
    """Begin the masked worlds with the concepts in `progress`."""
    rules = Rules(*packed_rules)
    heard_end = rules.features + rules.channels * max(rules.alphabet, 1)
    for world in range(len(mask)):
        if not mask[world]:
            continue
        concept = progress[CONCEPT, world]
        progress[ANSWER, world] = concept
        progress[STEPS, world] = 0
        for feature in range(rules.features):
            observations[feature, world] = table[concept, feature]
        for row in range(rules.features, heard_end):
            observations[row, world] = 0.0


@helper
def _transmit(
    rules: Rules, actions: Array, observations: Array, streams: Streams, finished: Mask
) -> None:
    worlds = len(streams)
    low, high = np.float32(rules.low), np.float32(rules.high)
    for channel in range(rules.channels):
        if rules.alphabet == 0:
            sent, heard = actions[channel], observations[rules.features + channel]
            for world in range(worlds):
                sample = min(max(sent[world], low), high)
                heard[world] = heard[world] if finished[world] else sample
            continue
        first = rules.features + channel * rules.alphabet
        for world in range(worlds):
            if not finished[world]:
                played = _choice(actions, channel * rules.symbol_scores, rules.symbol_scores, world)
                for symbol in range(rules.alphabet):
                    observations[first + symbol, world] = symbol == played
    if rules.noise > 0:
        for row in range(rules.channels * max(rules.alphabet, 1)):
            heard = observations[rules.features + row]
            for world in range(worlds):
                if not finished[world]:
                    heard[world] += rules.noise * normal(streams, world)


@kernel
def step_episodes(
    packed_rules: tuple[Any, ...],
    actions: Array,
    streams: Streams,
    progress: Array,
    observations: Array,
    rewards: Array,
    flags: Mask,
) -> None:
    rules = Rules(*packed_rules)
    finished, steps = flags[TERMINATED], progress[STEPS]
    _transmit(rules, actions, observations, streams, finished)
    any_at_end = False
    for world in range(len(streams)):
        rewards[world] = 0.0
        steps[world] += not finished[world]
        any_at_end |= steps[world] == rules.window
    if not any_at_end:
        return
    for world in range(len(streams)):
        if steps[world] == rules.window and not finished[world]:
            first = rules.channels * rules.symbol_scores
            progress[GUESS, world] = _choice(actions, first, rules.guess_scores, world)
            right = progress[GUESS, world] == progress[ANSWER, world]
            finished[world], flags[SUCCESS, world], rewards[world] = True, right, right - 1.0
