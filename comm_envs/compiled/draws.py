"""Random draws from one SplitMix64 stream a world, so that no world depends on another."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comm_envs.compiled.jit import helper, kernel

Streams = NDArray[np.uint64]

MAX_SIGMAS = 13.0  # with 53-bit uniforms, `normal` cannot reach this
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_TAIL = 3.6541528853610088  # where a ziggurat of 256 layers hands over to the tail
_LAYER_AREA = 0.00492867323399


def _ziggurat_edges() -> NDArray[np.float64]:
    edges = [_LAYER_AREA / math.exp(-0.5 * _TAIL**2), _TAIL]
    while len(edges) < 256:
        height = _LAYER_AREA / edges[-1] + math.exp(-0.5 * edges[-1] ** 2)
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat_edges()
_HEIGHTS = np.exp(-0.5 * _EDGES**2)


@helper
def _mix(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def _next_bits(streams: Streams, world: int) -> Any:
    streams[world] += _GOLDEN
    return _mix(streams[world])


@helper
def uniform(streams: Streams, world: int) -> Any:
    """A draw from [0, 1)."""
    return np.int64(_next_bits(streams, world) >> np.uint64(11)) * 2.0**-53


@helper
def below(streams: Streams, world: int, count: int) -> int:
    """A draw from range(count)."""
    return int(uniform(streams, world) * count)


@helper
def normal(streams: Streams, world: int) -> Any:
    """A standard normal draw, by Marsaglia and Tsang's ziggurat."""
    while True:
        bits = _next_bits(streams, world)
        layer = np.int64(bits & np.uint64(255))
        x = (np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer]
        if abs(x) < _EDGES[layer + 1]:
            return x
        if layer == 0:
            while True:
                beyond = -math.log(1.0 - uniform(streams, world)) / _TAIL
                if -2.0 * math.log(1.0 - uniform(streams, world)) > beyond * beyond:
                    return math.copysign(_TAIL + beyond, x)
        low, high = _HEIGHTS[layer], _HEIGHTS[layer + 1]
        if low + uniform(streams, world) * (high - low) < math.exp(-0.5 * x * x):
            return x


@kernel
def seed_streams(streams: Streams, mask: NDArray[np.bool_], seeds: Streams) -> None:
    """Start the masked streams from one seed each, or else from one seed and their places."""
    shared = len(seeds) == 1
    for world in range(len(mask)):
        if mask[world]:
            place = np.uint64(world if shared else 0)
            streams[world] = _mix(_mix(seeds[0 if shared else world] + _GOLDEN) + place)


@kernel
def branch_streams(streams: Streams, mask: NDArray[np.bool_], branches: Streams) -> None:
    """Start the masked worlds' [branches, worlds] streams, each independent of its source."""
    for world in range(len(mask)):
        if mask[world]:
            for branch in range(len(branches)):
                branches[branch, world] = _next_bits(streams, world)


@kernel
def fill_uniform(streams: Streams, mask: NDArray[np.bool_], out: NDArray[np.float64]) -> None:
    for world in range(len(mask)):
        if mask[world]:
            for column in range(out.shape[1]):
                out[world, column] = uniform(streams, world)
