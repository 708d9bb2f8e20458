"""A model with its own weights for each step of an episode."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.models.registry import ModelShape, check_weight_count
from comm_envs.errors import UsageError

_GATE_PACE = 0.15  # gates as quick as the weights would settle before there is a code to attend to
_FIRST_SPREAD = 0.1


class _Block(nn.Module):
    """Each step's linear map from the inputs that are heard, or from those that are not.

    An output part shares its attention among the parts seen in a step, or among those heard in all.
    """

    def __init__(self, shape: ModelShape, steps: int, is_heard: bool) -> None:
        super().__init__()
        is_own, widths = torch.tensor(shape.is_heard) == is_heard, torch.tensor(shape.input_parts)
        columns = is_own.repeat_interleave(widths).nonzero().flatten()
        self._columns, self._is_heard = None if is_own.all() else columns, is_heard
        self._widths, self._heights = widths[is_own], torch.tensor(shape.output_parts)
        self.weights = nn.ParameterList(
            torch.randn(len(columns), shape.outputs) * _FIRST_SPREAD for _ in range(steps)
        )
        has_choice = len(self._heights if is_heard else self._widths) > 1
        gates = torch.zeros(steps, len(self._widths), len(self._heights))
        self.gates = nn.Parameter(gates) if has_choice else None

    def own(self, inputs: Tensor) -> Tensor:
        return inputs if self._columns is None else inputs[:, self._columns]

    def weights_at(self, step: int) -> Tensor:
        if self.gates is None:
            return self.weights[step]
        gates = self.gates * _GATE_PACE
        if self._is_heard:
            shares = gates.flatten(0, 1).softmax(0).view_as(gates)[step] * len(gates)
        else:
            shares = gates[step].softmax(0)
        shares = shares.repeat_interleave(self._widths, 0).repeat_interleave(self._heights, 1)
        return self.weights[step] * shares


class Positional(nn.Module):
    """Outputs are linear in what is seen now, and in all that has been heard, step by step.

    Gates let a symbol attend to one attribute and a guess to a few positions, which is what
    carries a code over to unseen objects. Memory is the sum over what was heard, and the step.
    """

    def __init__(self, shape: ModelShape) -> None:
        super().__init__()
        if shape.steps is None:
            raise UsageError("the positional model needs a game that declares its episode_steps")
        check_weight_count(shape.steps * shape.inputs * shape.outputs)
        self._last = shape.steps - 1
        self.seen = None if all(shape.is_heard) else _Block(shape, shape.steps, is_heard=False)
        self.heard = _Block(shape, shape.steps, is_heard=True) if any(shape.is_heard) else None
        self.biases = nn.Parameter(torch.zeros(shape.steps if self.seen else 1, shape.outputs))
        self.memory_size = (shape.outputs if self.heard else 0) + 1
        self._tick = functional.pad(torch.ones(1), (self.memory_size - 1, 0))

    def forward(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        steps = memory[:, -1].detach().clamp(max=self._last)
        if (steps == steps[0]).all():
            return self._at(int(steps[0]), inputs, memory)
        groups = [(steps == step).nonzero().flatten() for step in steps.unique()]
        results = [self._at(int(steps[rows[0]]), inputs[rows], memory[rows]) for rows in groups]
        outputs, memories = zip(*results, strict=True)
        return _in_order(outputs, groups), _in_order(memories, groups)

    def _at(self, step: int, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        memory = memory + self._tick
        if self.heard and (heard := self.heard.own(inputs)).any():
            memory = memory.addmm(heard, functional.pad(self.heard.weights_at(step), (0, 1)))
        if self.seen is None:
            if step == 0:
                memory = memory + functional.pad(self.biases, (0, 1))
            return memory[:, :-1], memory
        outputs = self.biases[step].addmm(self.seen.own(inputs), self.seen.weights_at(step))
        return outputs + memory[:, :-1] if self.heard else outputs, memory


def _in_order(pieces: Sequence[Tensor], groups: list[Tensor]) -> Tensor:
    return torch.cat(list(pieces))[torch.cat(groups).argsort()]
