"""Gradients from a listener to the speaker, with no second copy of the game's channel."""

from typing import Any

import torch
from torch import Tensor


class Hearing(torch.autograd.Function):
    """An observation just as the game delivered it, whose heard features' gradient goes to those
    who spoke. `routes` is [worlds, listeners, slots], and holds a speaker's index or -1."""

    @staticmethod
    def forward(
        ctx: Any, observation: Tensor, spoken: Tensor, routes: Tensor, features: slice
    ) -> Tensor:
        ctx.spoken_shape, ctx.routes, ctx.features = spoken.shape, routes, features
        return observation.view_as(observation)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        (worlds, speakers, width), (gradient,) = ctx.spoken_shape, gradients
        heard = gradient[..., ctx.features].reshape(worlds, -1, width)
        places = (ctx.routes.reshape(worlds, -1, 1) + 1).expand_as(heard)
        gathered = torch.zeros(worlds, 1 + speakers, width).scatter_add_(1, places, heard)
        return gradient, gathered[:, 1:], None, None
