"""The compiled rules. Arrays are [rows, worlds]."""

from typing import Any

from comm_envs.compiled.channel import Line, choice, silence, transmit
from comm_envs.compiled.draws import Streams, below
from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import SUCCESS, TERMINATED, Array, Mask

OBJECT, STEPS, WANTED = range(3)  # rows of `progress`; the last is one for each asked attribute


@helper
def _is_wanted(wanted: Array, count: int, attribute: int, world: int) -> bool:
    found = False
    for place in range(count):
        found |= wanted[place, world] == attribute
    return found


@kernel
def draw_tasks(mask: Mask, attributes: int, streams: Streams, wanted: Array) -> None:
    for world in range(len(mask)):
        place = 0
        while mask[world] and place < len(wanted):
            wanted[place, world] = attribute = below(streams, world, attributes)
            place += not _is_wanted(wanted, place, attribute, world)


@kernel
def start_episodes(
    mask: Mask, codes: Array, first_rows: Array, progress: Array, observations: Array
) -> None:
    """Show the masked worlds' tasks and objects. `first_rows` has each attribute's first row."""
    attributes = len(first_rows)
    for row in range(len(observations)):
        seen = observations[row]
        for world in range(len(mask)):
            seen[world] = 0.0 if mask[world] else seen[world]
    for world in range(len(mask)):
        if mask[world]:
            progress[STEPS, world] = 0
            for place in range(len(progress) - WANTED):
                observations[place * attributes + progress[WANTED + place, world], world] = 1.0
            for attribute in range(attributes):
                row = first_rows[attribute] + codes[progress[OBJECT, world], attribute]
                observations[row, world] = 1.0


@helper
def _speak(
    line: Line,
    turn: int,
    last_step: int,
    arrays: tuple[Array, Array, Streams, Array, Mask, Mask],
) -> None:
    """Deliver one direction in the worlds where its turn has come, and silence it in the rest."""
    actions, observations, streams, steps, finished, scratch = arrays
    any_speaks = False
    for world in range(len(streams)):
        scratch[world] = not finished[world]
    silence(line, observations, scratch)
    for world in range(len(streams)):
        speaks = scratch[world] & (steps[world] & 1 == turn) & (steps[world] < last_step)
        scratch[world] = not speaks
        any_speaks |= speaks
    if any_speaks:
        transmit(line, actions, observations, streams, scratch)


@kernel
def step_episodes(
    packed_questions: tuple[Any, ...],
    packed_answers: tuple[Any, ...],
    last_step: int,
    guess_scores: int,
    codes: Array,
    actions: Array,
    streams: Streams,
    progress: Array,
    scratch: Mask,
    observations: Array,
    rewards: Array,
    flags: Mask,
) -> None:
    """`guess_scores` counts the action rows that give one guessed value."""
    questions, steps, finished = Line(*packed_questions), progress[STEPS], flags[TERMINATED]
    arrays = actions, observations, streams, steps, finished, scratch
    _speak(questions, 0, last_step, arrays)
    _speak(Line(*packed_answers), 1, last_step, arrays)
    any_at_end, asked = False, len(progress) - WANTED
    for world in range(len(streams)):
        rewards[world] = 0.0
        steps[world] += not finished[world]
        any_at_end |= steps[world] > last_step
    if not any_at_end:
        return
    for world in range(len(streams)):
        if steps[world] > last_step and not finished[world]:
            right = 0
            for place in range(asked):
                first = questions.symbol_scores + place * guess_scores
                value = codes[progress[OBJECT, world], progress[WANTED + place, world]]
                right += choice(actions, first, guess_scores, world) == value
            finished[world], flags[SUCCESS, world] = True, right == asked
            rewards[world] = right / asked
