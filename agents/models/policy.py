"""Trained networks as a policy, and as the arrays that files hold."""

import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from agents.models.actor import Actor
from agents.models.registry import Design
from agents.task import Task
from comm_envs.core.arrays import Array, ByRole, Mask
from comm_envs.core.attachments import Attachment
from comm_envs.errors import UsageError

_RANGE = re.compile(r"[^.]+\.(scales|fields\.\d+\.(center|radius))")
_global_generator = threading.Lock()

if hasattr(os, "register_at_fork"):  # OpenMP's threads are gone in a child, which waits for them
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Modules draw their first weights from PyTorch's one generator, which is left as it was."""
    with _global_generator, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """A second thread gains little on networks this small, and would change their rounding."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def new_actors(
    task: Task, design: Design, seed: int, start: Attachment | None = None
) -> dict[str, Actor]:
    """Networks to train. A `start` gives the weights, and the task still gives the ranges."""
    with seeded(seed):
        actors = {role: Actor(task, role, design) for role in task.wirings}
    if start:
        own = {key: each for key, each in start.arrays.items() if key.split(".")[0] in actors}
        fresh = arrays_of(actors)
        load_arrays(actors, own | {key: fresh[key] for key in fresh if _RANGE.fullmatch(key)})
    return actors


def as_tensor(array: Array) -> Tensor:
    """A copy, since a batch reuses its arrays."""
    return torch.from_numpy(np.array(array, np.float32, order="C"))


def arrays_of(modules: Mapping[str, nn.Module]) -> dict[str, Array]:
    return {
        f"{name}.{key}": tensor.numpy().copy()
        for name, module in modules.items()
        for key, tensor in module.state_dict().items()
    }


def load_arrays(modules: Mapping[str, nn.Module], arrays: Mapping[str, Array]) -> None:
    given = {key: array.shape for key, array in arrays.items()}
    needed = {key: array.shape for key, array in arrays_of(modules).items()}
    for key in {**needed, **given}:
        if given.get(key) != needed.get(key):
            raise UsageError(
                f"the weights do not fit these options and this model: {key} has shape "
                f"{given.get(key)}, but needs {needed.get(key)}"
            )
    for name, module in modules.items():
        own = {key: torch.tensor(arrays[f"{name}.{key}"]) for key in module.state_dict()}
        module.load_state_dict(own)


class TrainedPolicy:
    """Plays each field's likeliest action, from an agent's own observations and memory."""

    def __init__(self, actors: Mapping[str, Actor]) -> None:
        self.actors = dict(actors)
        self._memories: dict[str, Tensor] = {}

    @classmethod
    def of(cls, task: Task, design: Design, weights: Mapping[str, Array]) -> "TrainedPolicy":
        actors = new_actors(task, design, 0)
        load_arrays(actors, weights)
        return cls(actors)

    def reset(self, mask: Mask) -> None:
        for role, actor in self.actors.items():
            if role not in self._memories or len(self._memories[role]) != len(mask):
                self._memories[role] = actor.blank_memory(len(mask))
            self._memories[role][torch.tensor(mask)] = 0

    def act(self, observations: ByRole) -> ByRole:
        actions = {}
        with torch.no_grad(), one_thread():
            for role, seen in observations.items():
                actor = self.actors[role]
                if len(self._memories.get(role, ())) != len(seen):
                    self._memories[role] = actor.blank_memory(len(seen))
                outputs, self._memories[role] = actor(as_tensor(seen), self._memories[role])
                picked = {path: head.best(outputs[path]) for path, head in actor.heads.items()}
                actions[role] = actor.clipped(actor.action(picked))
        return actions
