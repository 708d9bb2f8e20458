"""Gradients from a listener to the speaker, with no second copy of the game's channel."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from comm_envs.compiled.jit import kernel
from comm_envs.core.arrays import Array


class Hearing(torch.autograd.Function):
    """An observation just as the game delivered it, whose heard features' gradient goes to those
    who spoke. `routes` is [worlds, listeners, slots], and holds a speaker's index or -1."""

    @staticmethod
    def forward(
        ctx: Any, observation: Tensor, spoken: Tensor, routes: Tensor, features: slice
    ) -> Tensor:
        ctx.spoken_shape, ctx.features = spoken.shape, features
        ctx.routes = routes.reshape(*observation.shape[:2], -1)  # which checks it for the kernel
        return observation.view_as(observation)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        (gradient,), gathered = gradients, np.zeros(ctx.spoken_shape, np.float32)
        _gather(gradient.numpy()[..., ctx.features], ctx.routes.numpy(), gathered)
        return gradient, torch.from_numpy(gathered), None, None


@kernel
def _gather(heard: Array, routes: Array, spoken: Array) -> None:
    _, speakers, width = spoken.shape
    for world in range(len(heard)):
        for listener in range(heard.shape[1]):
            own = heard[world, listener]
            for slot in range(routes.shape[2]):
                speaker = routes[world, listener, slot]
                if 0 <= speaker < speakers:
                    for feature in range(width):
                        spoken[world, speaker, feature] += own[slot * width + feature]
