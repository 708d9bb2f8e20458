"""One role's network: it scales an observation, runs the model, and shares out its outputs."""

from collections.abc import Mapping

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from agents.models.heads import ChoiceHead, Head, NumberHead
from agents.models.registry import Design, ModelShape, model_maker
from agents.task import Task
from comm_envs.core.arrays import Array, largest_sizes
from comm_envs.core.fields import Field
from comm_envs.errors import UsageError

ByField = dict[str, Tensor]
"""By a field's path."""


class Actor(nn.Module):
    scales: Tensor

    def __init__(self, task: Task, role: str, design: Design) -> None:
        super().__init__()
        contract, wiring = task.contract, task.wirings[role]
        self.agents, self._bumps = wiring.agents, design.bumps
        scales = np.concatenate([_scales(task, field) for field in wiring.observed])
        self.register_buffer("scales", torch.tensor(scales, dtype=torch.float32))
        self._bumped = [field for field in wiring.observed if self._is_bumped(task, field)]
        self._observed, self._action_space = wiring.observed, contract.roles[role].action_space
        parts = [
            (width * (design.bumps if field in self._bumped else 1), field in contract.heard)
            for field in wiring.observed
            for width in field.choices or [field.width]
        ]
        widths, is_heard = zip(*parts, strict=True)
        heights = tuple(each for field in wiring.acted for each in field.choices or [field.size])
        steps = task.config.episode_steps
        self.shape = ModelShape(
            sum(widths), wiring.outputs, design.hidden, steps, widths, heights, is_heard
        )
        self.model = model_maker(design.model)(self.shape)
        _check_model(design.model, self.model, self.shape)
        self.heads: dict[str, Head] = {
            field.path: ChoiceHead(field)
            if field.choices
            else NumberHead(field, field in contract.speech)
            for field in wiring.acted
        }
        self.fields = nn.ModuleList(self.heads.values())
        self._sizes = [len(wiring.outputs_of(field)) for field in wiring.acted]
        self.eval()  # dropout would make a replay differ from the episode that was played

    def _is_bumped(self, task: Task, field: Field) -> bool:
        is_number = not field.choices and field not in task.contract.heard
        return bool(self._bumps) and is_number and bool(np.isfinite(field.bounds).all())

    def blank_memory(self, worlds: int) -> Tensor:
        return torch.zeros(worlds, self.agents, self.model.memory_size)

    def forward(self, observation: Tensor, memory: Tensor) -> tuple[ByField, Tensor]:
        """Each field's outputs, and the next memory. All are [worlds, agents, ...]."""
        outputs, kept = self.model(self._inputs(observation).flatten(0, 1), memory.flatten(0, 1))
        outputs = outputs.unflatten(0, memory.shape[:2])
        pieces = outputs.split(self._sizes, -1) if len(self._sizes) > 1 else [outputs]
        return dict(zip(self.heads, pieces, strict=True)), kept.reshape(memory.shape)

    def action(self, picked: Mapping[str, Tensor]) -> Array:
        """What the game takes, from what was picked in each field."""
        features = [head.features(picked[path]) for path, head in self.heads.items()]
        is_joint = isinstance(self._action_space, Discrete)
        return np.sum(features, axis=0) if is_joint else np.concatenate(features, axis=-1)

    def clipped(self, action: Array) -> Array:
        space = self._action_space
        return action.clip(space.low, space.high) if isinstance(space, Box) else action

    def _is_unscaled(self) -> bool:
        """Not kept from the start, since loading weights may change the scales."""
        return bool((self.scales.numpy() == 1).all())

    def _inputs(self, observation: Tensor) -> Tensor:
        scaled = observation if self._is_unscaled() else observation * self.scales
        if not self._bumped:
            return scaled
        pieces = [
            _as_bumps(observation, field, self._bumps)
            if field in self._bumped
            else scaled[..., field.features]
            for field in self._observed
        ]
        return torch.cat(pieces, -1)


def _scales(task: Task, field: Field) -> Array:
    """What brings each feature within -1 to 1. Zero stays zero, since it stands for silence."""
    if field in task.contract.heard and "deafened" in task.config.idle_interventions():
        return np.zeros(field.width)  # weights that never learned must not act in another arena
    if field.choices:
        return np.ones(field.width)
    spoken = [speech for speech, heard in task.contract.channels.values() if heard is field]
    # The range of a heard field grows with the noise, and that of the speech does not.
    largest = largest_sizes(*spoken[0].bounds).max() if spoken else largest_sizes(*field.bounds)
    return np.broadcast_to(1 / largest, field.width)


def _as_bumps(observation: Tensor, field: Field, count: int) -> Tensor:
    """Triangles spaced evenly over each number's range, so that near values can act apart."""
    low, high = (torch.tensor(end, dtype=torch.float32) for end in field.bounds)
    places = (observation[..., field.features] - low) * (
        (count - 1) / (high - low).clamp(min=1e-30)
    )
    return (1 - (places[..., None] - torch.arange(count)).abs()).clamp(min=0).flatten(-2)


def _check_model(name: str, model: object, shape: ModelShape) -> None:
    size = getattr(model, "memory_size", None)
    if not isinstance(model, nn.Module) or not isinstance(size, int):
        raise UsageError(f"the model {name} must be a torch.nn.Module with a whole memory_size")
    with torch.no_grad():
        given = model.eval()(torch.zeros(2, shape.inputs), torch.zeros(2, size))
    needed = [(2, shape.outputs), (2, size)]
    if not isinstance(given, tuple) or [getattr(each, "shape", None) for each in given] != needed:
        raise UsageError(
            f"the model {name} must return (outputs, memory), shaped [rows, {shape.outputs}] "
            f"and [rows, {size}]"
        )
