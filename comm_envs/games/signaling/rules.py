"""The compiled rules of the signal and the guess. Arrays are [rows, worlds]."""

from typing import Any

from comm_envs.compiled.channel import Line, choice, silence, transmit
from comm_envs.compiled.draws import Streams
from comm_envs.compiled.jit import kernel
from comm_envs.core.arrays import SUCCESS, TERMINATED, Array, Mask

CONCEPT, ANSWER, STEPS, GUESS = range(4)  # rows of a game's `progress`


@kernel
def start_episodes(
    packed_line: tuple[Any, ...], mask: Mask, table: Array, progress: Array, observations: Array
) -> None:
    """Begin the masked worlds with the concepts in `progress`."""
    silence(Line(*packed_line), observations, mask)
    for world in range(len(mask)):
        if not mask[world]:
            continue
        concept = progress[CONCEPT, world]
        progress[ANSWER, world] = concept
        progress[STEPS, world] = 0
        for feature in range(table.shape[1]):
            observations[feature, world] = table[concept, feature]


@kernel
def step_episodes(
    packed_line: tuple[Any, ...],
    window: int,
    guess_scores: int,
    actions: Array,
    streams: Streams,
    progress: Array,
    observations: Array,
    rewards: Array,
    flags: Mask,
) -> None:
    """`guess_scores` counts the action rows that give the guess."""
    line = Line(*packed_line)
    finished, steps = flags[TERMINATED], progress[STEPS]
    transmit(line, actions, observations, streams, finished)
    any_at_end = False
    for world in range(len(streams)):
        rewards[world] = 0.0
        steps[world] += not finished[world]
        any_at_end |= steps[world] == window
    if not any_at_end:
        return
    for world in range(len(streams)):
        if steps[world] == window and not finished[world]:
            first = line.channels * line.symbol_scores
            progress[GUESS, world] = choice(actions, first, guess_scores, world)
            right = progress[GUESS, world] == progress[ANSWER, world]
            finished[world], flags[SUCCESS, world], rewards[world] = True, right, right - 1.0
