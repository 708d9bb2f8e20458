"""What each agent can expect to earn, and how much better than that each action did."""

import numpy as np
import torch
from torch import Tensor, nn

from agents.models.actor import Actor
from agents.task import Task
from agents.training.perceptron import Perceptron
from agents.training.segments import Segment, Unroll

_FORGETTING = 0.02


class Critic(nn.Module):
    """A central one sees the game's state, and any other only an agent's observation and memory.

    Its network works in units of the returns' running mean and spread, whatever the game pays.
    """

    moments: Tensor

    def __init__(self, task: Task, role: str, actor: Actor, is_central: bool) -> None:
        super().__init__()
        self._task, self._role = task, role
        self._scales, self._is_central = actor.scales, is_central
        seen = np.array(task.sample.observations[role], np.float32)
        inputs = seen.shape[-1] + actor.model.memory_size
        if is_central:
            states = np.array(task.sample.state(), np.float32)
            inputs = task.preset.critic_view(task.sample, role, states, seen).shape[-1]
        self.layers = Perceptron(inputs)
        self.register_buffer("moments", torch.zeros(3, dtype=torch.float64))

    def views(self, segment: Segment, unroll: Unroll) -> Tensor:
        """What it sees, as [steps + 1, worlds, agents, features]."""
        task, role, moments = self._task, self._role, [*segment.moments, segment.after]
        seen = torch.stack([moment.observations[role] for moment in moments])
        if not self._is_central:
            memories = torch.stack([each[role] for each in (*unroll.remembered, unroll.memories)])
            return torch.cat([seen * self._scales, memories.detach()], -1)
        states = torch.cat([moment.states for moment in moments]).numpy()
        views = task.preset.critic_view(task.sample, role, states, seen.flatten(0, 1).numpy())
        return torch.from_numpy(views).unflatten(0, seen.shape[:2])

    def forward(self, views: Tensor) -> Tensor:
        mean, spread = self.units()
        return self.layers(views.flatten(0, -2)).view(views.shape[:-1]) * spread + mean

    def units(self) -> tuple[float, float]:
        weight, total, squares = self.moments.tolist()
        if not weight:
            return 0.0, 1.0
        mean = total / weight
        return mean, max(squares / weight - mean * mean, 1e-6) ** 0.5

    def note(self, returns: Tensor) -> None:
        wide = returns.double()
        self.moments.lerp_(torch.tensor([1, wide.mean(), wide.square().mean()]), _FORGETTING)


def advantages(
    rewards: Tensor, values: Tensor, is_last: Tensor, is_cut: Tensor, discount: float, gae: float
) -> Tensor:
    """Generalized advantage estimates, as [steps, worlds, agents]. `values` has one step more.

    Where an episode was cut short, its last value stands in for that of the step that never came.
    """
    is_last, is_cut = is_last[..., None], is_cut[..., None]
    following = torch.where(is_cut, values[:-1], values[1:]) * ~is_last
    found = rewards + discount * following - values[:-1]
    carried = ~(is_last | is_cut) * (discount * gae)
    for step in reversed(range(len(found) - 1)):
        found[step].addcmul_(found[step + 1], carried[step])
    return found


def less_the_others(returns: Tensor, repeats: int) -> Tensor:
    """Each of [steps, worlds, agents] returns, less the mean of the other plays of its episode."""
    grouped = returns.unflatten(1, (-1, repeats))
    return (grouped - grouped.mean(2, keepdim=True)).flatten(1, 2) * (repeats / (repeats - 1))
