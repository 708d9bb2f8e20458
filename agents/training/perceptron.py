"""The critic's network as one step for autograd, a cache's worth of rows at a time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.models.gru import as_array
from comm_envs.compiled.jit import kernel
from comm_envs.compiled.lanes import WIDTH, load, maximum, store, where
from comm_envs.core.arrays import Array

_HIDDEN = 64
_CACHED_ROWS = 512


class Perceptron(nn.Sequential):
    """Two rectified layers and one output for each row. Its inputs get no gradient."""

    def __init__(self, inputs: int) -> None:
        first, second = nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN)
        super().__init__(first, nn.ReLU(), second, nn.ReLU(), nn.Linear(_HIDDEN, 1))

    def forward(self, input: Tensor) -> Tensor:
        return _Layers.apply(input, *self.parameters())


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + _CACHED_ROWS) for start in range(0, rows, _CACHED_ROWS)]


class _Layers(torch.autograd.Function):
    @staticmethod
    @np.errstate(all="ignore")
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        inputs, first, first_bias, second, second_bias, last, last_bias = map(as_array, tensors)
        lower, upper = np.empty((2, len(inputs), _HIDDEN), np.float32)
        outputs = np.empty((len(inputs), 1), np.float32)
        for rows in _blocks(len(inputs)):
            _rectify(np.matmul(inputs[rows], first.T, out=lower[rows]), first_bias)
            _rectify(np.matmul(lower[rows], second.T, out=upper[rows]), second_bias)
            outputs[rows] = upper[rows] @ last.T + last_bias
        ctx.arrays = inputs, lower, upper, first, second, last
        return torch.from_numpy(outputs)

    @staticmethod
    @np.errstate(all="ignore")
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, lower, upper, first, second, last), given = ctx.arrays, as_array(gradients[0])
        to_first, to_second, to_last = map(np.zeros_like, (first, second, last))
        to_first_bias, to_second_bias = np.zeros((2, _HIDDEN), np.float32)
        for rows in _blocks(len(inputs)):
            to_last += given[rows].T @ upper[rows]
            to_upper = given[rows] * last
            _gate(to_upper, upper[rows], to_second_bias)
            to_second += to_upper.T @ lower[rows]
            to_lower = to_upper @ second
            _gate(to_lower, lower[rows], to_first_bias)
            to_first += to_lower.T @ inputs[rows]
        found = to_first, to_first_bias, to_second, to_second_bias, to_last, given.sum(0)
        return None, *map(torch.from_numpy, found)


@kernel
def _rectify(values: Array, biases: Array) -> None:
    for row in range(len(values)):
        for unit in range(0, _HIDDEN, WIDTH):
            store(values, (row, unit), maximum(0.0, load(values, (row, unit)) + load(biases, unit)))


@kernel
def _gate(gradients: Array, values: Array, to_biases: Array) -> None:
    """Pass the gradients back through the rectifier, in place, and add them to the biases'."""
    for row in range(len(values)):
        for unit in range(0, _HIDDEN, WIDTH):
            passed = where(load(values, (row, unit)) > 0.0, load(gradients, (row, unit)), 0.0)
            store(gradients, (row, unit), passed)
            store(to_biases, unit, load(to_biases, unit) + passed)
