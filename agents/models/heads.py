"""From a model's outputs to what is played in one field. Tensors are [..., outputs or entries]."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Normal
from torch.nn import functional

from comm_envs.core.arrays import Array
from comm_envs.core.fields import Field

_FIRST_LOG_SPREAD = -0.5


class NumberHead(nn.Module):
    """A Gaussian on a scale where the field's range is -1 to 1.

    Speech is squashed into its range, so that a listener's gradient never meets a flat clip.
    """

    center: Tensor
    radius: Tensor

    def __init__(self, field: Field, is_speech: bool) -> None:
        super().__init__()
        low, high = (torch.tensor(end, dtype=torch.float32) for end in field.bounds)
        is_bounded = low.isfinite() & high.isfinite()
        self.register_buffer("center", torch.where(is_bounded, low / 2 + high / 2, 0))
        self.register_buffer("radius", torch.where(is_bounded, high / 2 - low / 2, 1))
        self.log_spread = nn.Parameter(torch.full([field.size], _FIRST_LOG_SPREAD))
        self._field, self._squashes = field, is_speech and bool(is_bounded.all())

    def best(self, outputs: Tensor) -> Tensor:
        return outputs.detach()

    def sample(self, outputs: Tensor, generator: torch.Generator) -> Tensor:
        noise = torch.randn(outputs.shape, generator=generator)
        return self.best(outputs) + noise * self.log_spread.detach().exp()

    def features(self, picked: Tensor) -> Array:
        """As the game's action takes them."""
        return self._stretched(picked).numpy()

    def spoken(self, outputs: Tensor, picked: Tensor) -> Tensor:
        """As a listener observes it, in a form that gradients pass through."""
        return self._stretched(outputs + (picked - outputs.detach()))

    def log_prob_and_entropy(self, outputs: Tensor, picked: Tensor) -> tuple[Tensor, Tensor]:
        spread = self.log_spread.exp()
        scaled = Normal(0.0, 1.0, validate_args=False).log_prob((picked - outputs) / spread)
        # Noise wider than the range, or in a signal that gradients shape, earns no bonus.
        entropy = self.log_spread.clamp(max=0).sum() * (not self._squashes)
        return (scaled - self.log_spread).sum(-1), entropy.expand(outputs.shape[:-1])

    def loss(self, outputs: Tensor, answers: Tensor) -> Tensor:
        guesses = self._stretched(outputs)
        right = answers.float().expand_as(guesses)
        return functional.huber_loss(guesses, right, reduction="none").sum(-1)

    def _stretched(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.center, values.tanh() if self._squashes else values, self.radius)


class ChoiceHead(nn.Module):
    """A categorical distribution for each entry. The outputs are its logits."""

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._field = field

    def best(self, outputs: Tensor) -> Tensor:
        picks = [each.numpy().argmax(-1) for each in self._entries(outputs.detach())]
        return torch.from_numpy(np.stack(picks, -1))  # NumPy's argmax is many times faster

    def sample(self, outputs: Tensor, generator: torch.Generator) -> Tensor:
        draws = torch.rand((*outputs.shape[:-1], self._field.size), generator=generator)
        picks = [
            torch.searchsorted(each.softmax(-1).cumsum(-1), draw.contiguous()).clamp(max=count - 1)
            for each, draw, count in zip(
                self._entries(outputs.detach()),
                draws.split(1, -1),
                self._field.choices,
                strict=True,
            )
        ]
        return torch.cat(picks, -1)

    def features(self, picked: Tensor) -> Array:
        return self._field.encode(picked.numpy())

    def spoken(self, outputs: Tensor, picked: Tensor) -> Tensor:
        """The probabilities stand in for the one-hot symbol: a straight-through estimate."""
        return torch.cat([each.softmax(-1) for each in self._entries(outputs)], -1)

    def log_prob_and_entropy(self, outputs: Tensor, picked: Tensor) -> tuple[Tensor, Tensor]:
        each = [Categorical(logits=own, validate_args=False) for own in self._entries(outputs)]
        log_probs = [own.log_prob(pick) for own, pick in zip(each, picked.unbind(-1), strict=True)]
        return torch.stack(log_probs).sum(0), torch.stack([own.entropy() for own in each]).sum(0)

    def loss(self, outputs: Tensor, answers: Tensor) -> Tensor:
        """The cross-entropy."""
        right = answers.long().expand(*outputs.shape[:-1], -1).split(1, -1)
        pairs = zip(self._entries(outputs), right, strict=True)
        return -torch.cat([own.log_softmax(-1).gather(-1, each) for own, each in pairs], -1).sum(-1)

    def _entries(self, outputs: Tensor) -> tuple[Tensor, ...]:
        choices = self._field.choices
        return outputs.split(list(choices), -1) if len(choices) > 1 else (outputs,)


Head = NumberHead | ChoiceHead
