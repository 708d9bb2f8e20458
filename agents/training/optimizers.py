"""An optimizer for each side of a game, with a fading step size and a state that files can hold."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn

from agents.learner import Diverged
from agents.training.settings import TrainingSettings
from agents.training.soap import Soap
from comm_envs.core.arrays import Array

_LARGEST_GRADIENT = 1.0
_LAST_RATE = 0.03  # as a share of the first, so that a run that is extended still learns
_CRITIC_RATE = 0.003

Side = tuple[Sequence[nn.Module], Sequence[nn.Module]]
"""Its actors and its critics."""


class Optimizers:
    def __init__(self, sides: Iterable[Side], settings: TrainingSettings) -> None:
        rates = (settings.learning_rate, settings.weight_decay), (_CRITIC_RATE, 0.0)
        self._each: list[torch.optim.Optimizer] = []
        for side in sides:
            groups = [
                {
                    "params": nn.ModuleList(modules).parameters(),
                    "first": rate,
                    "weight_decay": decay,
                }
                for modules, (rate, decay) in zip(side, rates, strict=True)
                if modules
            ]
            is_soap = settings.optimizer == "soap"
            self._each.append(Soap(groups) if is_soap else torch.optim.AdamW(groups, fused=True))

    def descend(self, loss: Tensor, share_left: float) -> None:
        """`share_left` is how much of the annealing still lies ahead."""
        loss.backward()
        for optimizer in self._each:
            for group in optimizer.param_groups:
                group["lr"] = group["first"] * max(share_left, _LAST_RATE)
                norm = nn.utils.clip_grad_norm_(group["params"], _LARGEST_GRADIENT, foreach=True)
                if not norm.isfinite():
                    raise Diverged("a gradient is not finite")
            optimizer.step()
            optimizer.zero_grad()

    def arrays(self) -> dict[str, Array]:
        return {
            f"optimizer.{side}.{place}.{name}": tensor.numpy().copy()
            for side, optimizer in enumerate(self._each)
            for place, state in optimizer.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self._each]
        for key, array in arrays.items():
            _, side, place, name = key.split(".")
            states[int(side)].setdefault(int(place), {})[name] = torch.tensor(array)
        for optimizer, state in zip(self._each, states, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
