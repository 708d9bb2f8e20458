"""SOAP (Vyas et al. 2024): Adam, along the principal axes of each weight matrix's gradients.

It is written here because checkpoints hold its state, which must mean the same in every release.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.9, 0.99
_REFRESH_EVERY = 10  # steps
_LARGEST_ROTATED = 512  # rows or columns; finding more axes would cost more than it gains


class Soap(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.001, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override, unused-ignore]
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    direction = _direction(self.state[weights], weights.grad)
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    weights.sub_(direction, alpha=group["lr"])


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    if not state:
        state |= {"step": torch.zeros(()), "mean": 0 * gradient, "square": 0 * gradient}
        for side, size in zip(("rows", "columns"), gradient.shape, strict=False):
            if gradient.ndim == 2 and size <= _LARGEST_ROTATED:
                state[side] = torch.zeros(size, size)
    step = int(state["step"].add_(1))
    for side in state.keys() & {"rows", "columns"}:
        own = gradient if side == "rows" else gradient.T
        state[side].addmm_(own, own.T, beta=_MEMORY, alpha=1 - _MEMORY)
        if step % _REFRESH_EVERY == 1:
            # In float32, LAPACK can fail to converge on the tiny values of an idle input.
            state[f"{side}_axes"] = torch.linalg.eigh(state[side].double())[1].float().contiguous()
    rows, columns = state.get("rows_axes"), state.get("columns_axes")

    def turned(matrix: Tensor, back: bool = False) -> Tensor:
        if rows is not None:
            matrix = (rows if back else rows.T) @ matrix
        return matrix if columns is None else matrix @ (columns.T if back else columns)

    state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    state["square"].lerp_(turned(gradient).square(), 1 - _MEMORY)
    spread = (state["square"] / (1 - _MEMORY**step)).sqrt_().add_(1e-8)
    return turned(turned(state["mean"]) / (spread * (1 - _MOMENTUM**step)), back=True)
