"""PyTorch's GRU cell with its gates in one compiled pass. On a CPU it makes a dozen otherwise."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from comm_envs.compiled.jit import helper, kernel
from comm_envs.compiled.lanes import WIDTH, Lanes, exp, load, maximum, minimum, store
from comm_envs.core.arrays import Array


class GRUCell(nn.GRUCell):
    def forward(self, inputs: Tensor, memory: Tensor) -> Tensor:  # type: ignore[override, unused-ignore]
        if self.hidden_size % WIDTH:
            return super().forward(inputs, memory)
        from_inputs = linear(inputs, self.weight_ih, self.bias_ih)
        from_memory = linear(memory, self.weight_hh, self.bias_hh)
        return _Gates.apply(from_inputs, from_memory, memory)


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


class _Gates(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, from_inputs: Tensor, from_memory: Tensor, memory: Tensor) -> Tensor:
        ctx.arrays = _array(from_inputs), _array(from_memory), _array(memory)
        after = torch.empty(memory.shape)
        _forward(*ctx.arrays, after.numpy())
        return after

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        found = tuple(torch.empty(each.shape) for each in ctx.arrays)
        _backward(*ctx.arrays, _array(gradients[0]), *(each.numpy() for each in found))
        return found


@helper
def _sigmoid(value: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(minimum(40.0, maximum(-40.0, -value))))  # in this order, NaN stays


@kernel
def _forward(gates: Array, from_memory: Array, memory: Array, after: Array) -> None:
    """`gates` holds the inputs' part, and is overwritten with the reset, update and new values."""
    size = memory.shape[1]
    for row in range(len(memory)):
        for unit in range(0, size, WIDTH):
            first, second, third = (row, unit), (row, size + unit), (row, 2 * size + unit)
            reset = _sigmoid(load(gates, first) + load(from_memory, first))
            update = _sigmoid(load(gates, second) + load(from_memory, second))
            new = (
                2.0 * _sigmoid(2.0 * (load(gates, third) + reset * load(from_memory, third))) - 1.0
            )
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
