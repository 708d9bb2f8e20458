"""PyTorch's GRU cell as one step for autograd, with its gates in one compiled pass.

On a CPU it makes a dozen passes otherwise, and its products of narrow matrices are slow.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from comm_envs.compiled.jit import helper, kernel
from comm_envs.compiled.lanes import WIDTH, Lanes, exp, load, maximum, minimum, store
from comm_envs.core.arrays import Array


class GRUCell(nn.GRUCell):
    def forward(self, inputs: Tensor, memory: Tensor) -> Tensor:  # type: ignore[override, unused-ignore]
        if self.hidden_size % WIDTH:
            return super().forward(inputs, memory)
        return _Cell.apply(
            inputs, memory, self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        )


def as_array(tensor: Tensor) -> Array:
    return np.ascontiguousarray(tensor.numpy(force=True))


class _Cell(torch.autograd.Function):
    @staticmethod
    @np.errstate(all="ignore")  # as in PyTorch; the learner itself finds what is not finite
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        inputs, memory, input_weights, memory_weights, *biases = map(as_array, tensors)
        gates, from_memory = inputs @ input_weights.T, memory @ memory_weights.T
        after = np.empty_like(memory)
        _forward(gates, from_memory, *biases, memory, after)
        ctx.arrays = inputs, memory, input_weights, memory_weights, gates, from_memory
        return torch.from_numpy(after)

    @staticmethod
    @np.errstate(all="ignore")
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs, memory, input_weights, memory_weights, gates, from_memory = ctx.arrays
        to_inputs, to_memory, direct = map(np.empty_like, (gates, gates, memory))
        to_biases = np.zeros((2, gates.shape[1]), np.float32)
        _backward(
            gates,
            from_memory,
            memory,
            as_array(gradients[0]),
            to_inputs,
            to_memory,
            direct,
            to_biases,
        )
        direct += to_memory @ memory_weights
        of_inputs = torch.from_numpy(to_inputs @ input_weights) if ctx.needs_input_grad[0] else None
        found = direct, to_inputs.T @ inputs, to_memory.T @ memory, *to_biases
        return of_inputs, *map(torch.from_numpy, found)


@helper
def _sigmoid(value: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(minimum(40.0, maximum(-40.0, -value))))  # in this order, NaN stays


@kernel
def _forward(
    gates: Array,
    from_memory: Array,
    input_biases: Array,
    memory_biases: Array,
    memory: Array,
    after: Array,
) -> None:
    """`gates` holds the inputs' part, and is overwritten with the reset, update and new values."""
    size = memory.shape[1]
    for row in range(len(memory)):
        for unit in range(0, 3 * size, WIDTH):
            place = row, unit
            store(gates, place, load(gates, place) + load(input_biases, unit))
            store(from_memory, place, load(from_memory, place) + load(memory_biases, unit))
        for unit in range(0, size, WIDTH):
            first, second, third = (row, unit), (row, size + unit), (row, 2 * size + unit)
            reset = _sigmoid(load(gates, first) + load(from_memory, first))
            update = _sigmoid(load(gates, second) + load(from_memory, second))
            total = load(gates, third) + reset * load(from_memory, third)
            new = 2.0 * _sigmoid(2.0 * total) - 1.0
            store(gates, first, reset)
            store(gates, second, update)
            store(gates, third, new)
            store(after, first, new + update * (load(memory, first) - new))


@kernel
def _backward(
    gates: Array,
    from_memory: Array,
    memory: Array,
    gradient: Array,
    to_inputs: Array,
    to_memory: Array,
    direct: Array,
    to_biases: Array,
) -> None:
    size = memory.shape[1]
    for row in range(len(memory)):
        for unit in range(0, size, WIDTH):
            first, second, third = (row, unit), (row, size + unit), (row, 2 * size + unit)
            reset, update, new = load(gates, first), load(gates, second), load(gates, third)
            own = load(gradient, first)
            of_new = own * (1.0 - update) * (1.0 - new * new)
            of_update = own * (load(memory, first) - new) * update * (1.0 - update)
            of_reset = of_new * load(from_memory, third) * reset * (1.0 - reset)
            store(to_inputs, first, of_reset)
            store(to_inputs, second, of_update)
            store(to_inputs, third, of_new)
            store(to_memory, first, of_reset)
            store(to_memory, second, of_update)
            store(to_memory, third, of_new * reset)
            store(direct, first, own * update)
        for unit in range(0, 3 * size, WIDTH):
            store(to_biases, (0, unit), load(to_biases, (0, unit)) + load(to_inputs, (row, unit)))
            store(to_biases, (1, unit), load(to_biases, (1, unit)) + load(to_memory, (row, unit)))
