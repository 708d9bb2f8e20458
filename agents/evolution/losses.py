"""How far off a network's guesses are. Counting errors alone would give a search no slope."""

import numpy as np

from agents.networks.policy import NetworkPolicy
from agents.networks.wiring import Wiring
from comm_envs.core.arrays import Array
from comm_envs.core.fields import Field

_HUGE = 1e100
_MISS_SCALE = 3.0  # much lower, and a search gives up on hard cases to perfect the rest


def guess_loss(policy: NetworkPolicy, wiring: Wiring, field: Field, answers: Array) -> Array:
    """Each world's mean loss over a field's entries and agents, from the last outputs."""
    span = wiring.outputs_of(field)
    outputs = policy.outputs(field.role)[..., span.start : span.stop]
    outputs = np.nan_to_num(outputs, nan=-_HUGE).clip(-_HUGE, _HUGE)
    right = np.asarray(answers).reshape(len(outputs), -1, field.size)
    if not field.choices:
        low, high = field.bounds
        if wiring.style.stretches and np.isfinite([low, high]).all():
            outputs = (outputs * 0.5 + 0.5) * (high - low) + low
        return _regression_loss(outputs - right).mean((1, 2))
    groups = (
        np.split(outputs, np.cumsum(field.choices[:-1]), axis=-1) if field.size > 1 else [outputs]
    )
    losses = [_classification_loss(each, right[..., [i]]) for i, each in enumerate(groups)]
    return sum(losses).mean(1) / len(losses)  # type: ignore[union-attr]


def _regression_loss(misses: Array) -> Array:
    """Squared near the answer and logarithmic far from it, so that no episode drowns the rest."""
    return (2 * _MISS_SCALE) ** 2 * np.log1p((misses / _MISS_SCALE) ** 2)  # 1 at a miss of 0.5


def _classification_loss(scores: Array, answers: Array) -> Array:
    """log(1 + cross-entropy), for the same reason."""
    scores = scores - scores.max(-1, keepdims=True)
    picked = np.take_along_axis(scores, answers.astype(np.intp), -1)[..., 0]
    return np.log1p(np.log(np.exp(scores).sum(-1)) - picked)
