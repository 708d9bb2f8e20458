"""The two general models."""

import torch
from torch import Tensor, nn

from agents.models.gru import GRUCell
from agents.models.registry import ModelShape, check_weight_count


def _readout(shape: ModelShape) -> nn.Linear:
    """It starts small, so that the first actions are all about equally likely."""
    layer = nn.Linear(shape.hidden, shape.outputs)
    with torch.no_grad():
        layer.weight *= 0.1
        layer.bias.zero_()
    return layer


class Recurrent(nn.Module):
    """A GRU and a linear readout."""

    def __init__(self, shape: ModelShape) -> None:
        super().__init__()
        check_weight_count(shape.hidden * (3 * (shape.inputs + shape.hidden) + shape.outputs))
        self.memory_size = shape.hidden
        self.cell, self.readout = GRUCell(shape.inputs, shape.hidden), _readout(shape)
        # PyTorch's own scale ignores the inputs, and leaves a few one-hot ones barely felt.
        nn.init.normal_(self.cell.weight_ih, std=len(shape.input_parts) ** -0.5)

    def forward(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        memory = self.cell(inputs, memory)
        return self.readout(memory), memory


class FeedForward(nn.Module):
    """Two hidden layers, and no memory."""

    memory_size = 0

    def __init__(self, shape: ModelShape) -> None:
        super().__init__()
        check_weight_count(shape.hidden * (shape.inputs + shape.hidden + shape.outputs))
        first, second = nn.Linear(shape.inputs, shape.hidden), nn.Linear(shape.hidden, shape.hidden)
        nn.init.normal_(first.weight, std=len(shape.input_parts) ** -0.5)
        self.layers = nn.Sequential(first, nn.Tanh(), second, nn.Tanh(), _readout(shape))

    def forward(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self.layers(inputs), memory
