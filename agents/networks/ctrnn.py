"""The compiled CTRNN step.

A cell is one agent in one world. A tile is a row of cells that share a network, so that each
weight is applied to all of them at once. It is filled and emptied in pieces of `WIDTH` cells.
"""

from typing import Any, NamedTuple

from agents.networks import functions
from agents.networks.population import ACTIVATION, AGGREGATION, BIAS, RESPONSE, TIME_CONSTANT
from comm_envs.compiled.jit import helper, kernel
from comm_envs.compiled.lanes import (
    WIDTH,
    any_lane,
    full_like,
    load,
    load_tile,
    maximum,
    minimum,
    store,
    where,
)
from comm_envs.core.arrays import Array

AGENT, CELLS, FIRST_WORLD = range(3)  # of a piece; FIRST_WORLD is -1 unless its worlds are a run
FIRST_OUTPUT, CHOICES, FIRST_FEATURE, IS_SPREAD, PLACE_VALUE = range(5)  # of an entry of the action
LOW, HIGH, STRETCHES = range(3)  # of its bounds


class Mode(NamedTuple):
    dt: float
    in_order: bool
    rests_first: bool


@helper
def _gather(pieces: Array, worlds: Array, tile: int, observations: Array, values: Array) -> None:
    for piece in range(pieces.shape[1]):
        agent, first = pieces[tile, piece, AGENT], pieces[tile, piece, FIRST_WORLD]
        start = piece * WIDTH
        for feature in range(observations.shape[1]):
            if first >= 0:
                store(values, (feature, start), load(observations, (agent, feature, first)))
                continue
            for cell in range(start, start + pieces[tile, piece, CELLS]):
                values[feature, cell] = observations[agent, feature, worlds[tile, cell]]


@helper
def _scatter(pieces: Array, worlds: Array, tile: int, values: Array, actions: Array) -> None:
    for piece in range(pieces.shape[1]):
        agent, first = pieces[tile, piece, AGENT], pieces[tile, piece, FIRST_WORLD]
        start = piece * WIDTH
        for feature in range(actions.shape[1]):
            if first >= 0:
                store(actions, (agent, feature, first), load(values, (feature, start)))
                continue
            for cell in range(start, start + pieces[tile, piece, CELLS]):
                actions[agent, feature, worlds[tile, cell]] = values[feature, cell]


@helper
def _drive(neurons: Array, n: int, sources: Array, weights: Array, values: Array) -> Any:
    """activation(bias + response * input) of neuron n, from its own edges."""
    spare = len(values) - 1
    total = full_like(load_tile(values, (0, 0)), 0.0)
    if neurons[n, AGGREGATION] == functions.SUM:
        for edge in range(len(sources)):
            total += load_tile(values, (sources[edge], 0)) * weights[edge]
    else:
        kind = int(neurons[n, AGGREGATION])
        for cell in range(values.shape[1]):
            values[spare, cell] = functions.rare_aggregation(kind, values, cell, sources, weights)
        total = load_tile(values, (spare, 0))
    z = total * neurons[n, RESPONSE] + neurons[n, BIAS]
    kind = int(neurons[n, ACTIVATION])
    if kind == functions.IDENTITY:
        return z
    if kind <= functions.SIGMOID:
        squashed = functions.sigmoid(z)
        return squashed * 2.0 - 1.0 if kind == functions.TANH else squashed
    store(values, (spare, 0), z)
    for cell in range(values.shape[1]):
        values[spare, cell] = functions.rare_activation(kind, float(values[spare, cell]))
    return load_tile(values, (spare, 0))


@helper
def _is_squashed(activation: float) -> bool:
    return functions.TANH <= activation <= functions.HAT


@helper
def _choose(state: Array, tile: int, outputs: Array, entry: Array, values: Array) -> None:
    """The first maximum of the softmax over a choice's outputs."""
    first, choices, feature = entry[FIRST_OUTPUT], entry[CHOICES], entry[FIRST_FEATURE]
    top = full_like(load_tile(values, (0, 0)), -1e38)
    for choice in range(choices):
        top = maximum(load_tile(state, (tile, outputs[first + choice], 0)), top)
    picked = full_like(top, 0.0)
    for choice in range(choices - 1, -1, -1):
        gap = load_tile(state, (tile, outputs[first + choice], 0)) - top
        # Scores tie in a softmax when exp(gap), here 1 + gap, rounds to 1.
        picked = where(gap + 1.0 >= 1.0, choice, picked)
    if entry[IS_SPREAD]:
        for choice in range(choices):
            store(values, (feature + choice, 0), maximum(1.0 - abs(picked - choice), 0.0))
    elif entry[PLACE_VALUE] > 1:  # the digits before it are there already
        store(values, (feature, 0), load_tile(values, (feature, 0)) + picked * entry[PLACE_VALUE])
    else:
        store(values, (feature, 0), picked)


@kernel
def advance(
    start: int,
    stop: int,
    values: Array,
    packed_mode: tuple[Any, ...],
    tile_members: Array,
    pieces: Array,
    worlds: Array,
    first_neuron: Array,
    neurons: Array,
    first_edge: Array,
    sources: Array,
    weights: Array,
    outputs: Array,
    entries: Array,
    bounds: Array,
    state: Array,
    observations: Array,
    actions: Array,
) -> None:
    """Update the tiles from `start` to `stop`, and write their actions.

    `state` is [tiles, neurons + 1, cells], its last row 1 where the episode has begun. `values`
    is scratch memory. Observations and actions are [agents, features, worlds].
    """
    mode = Mode(*packed_mode)
    inputs, begun_row = observations.shape[1], state.shape[1] - 1
    for tile in range(start, stop):
        member = tile_members[tile]
        base, size = first_neuron[member], first_neuron[member + 1] - first_neuron[member]
        if mode.rests_first and not any_lane(load_tile(state, (tile, begun_row, 0)) > 0.0):
            size = 0
        _gather(pieces, worlds, tile, observations, values)
        for slot in range(size):
            store(values, (inputs + slot, 0), load_tile(state, (tile, slot, 0)))
        for slot in range(size):
            first, last = first_edge[base + slot], first_edge[base + slot + 1]
            if first == last and not mode.in_order:
                continue
            drive = _drive(neurons, base + slot, sources[first:last], weights[first:last], values)
            old = load_tile(state, (tile, slot, 0))
            new = old + (drive - old) * (mode.dt / neurons[base + slot, TIME_CONSTANT])
            if neurons[base + slot, TIME_CONSTANT] == mode.dt and not _is_squashed(
                neurons[base + slot, ACTIVATION]
            ):
                # Such a neuron has no memory, but beside a huge old value the sum loses the new.
                new = where(abs(new - drive) <= abs(drive) * 1e-6 + 1e-6, new, drive)
            if mode.rests_first:
                new = where(load_tile(state, (tile, begun_row, 0)) > 0.0, new, old)
            store(state, (tile, slot, 0), new)
            if mode.in_order:
                store(values, (inputs + slot, 0), new)
        if mode.rests_first:
            store(state, (tile, begun_row, 0), full_like(load_tile(values, (0, 0)), 1.0))
        for entry in range(len(entries)):
            if entries[entry, CHOICES]:
                _choose(state, tile, outputs[member], entries[entry], values)
                continue
            slot = outputs[member, entries[entry, FIRST_OUTPUT]]
            low, high = bounds[entry, LOW], bounds[entry, HIGH]
            value = load_tile(state, (tile, slot, 0))
            if bounds[entry, STRETCHES]:
                if not functions.SIGMOID <= neurons[base + slot, ACTIVATION] <= functions.HAT:
                    value = value * 0.5 + 0.5
                value = value * (high - low) + low
            value = minimum(maximum(value, low), high)  # NaN becomes low
            store(values, (entries[entry, FIRST_FEATURE], 0), value)
        _scatter(pieces, worlds, tile, values, actions)
