"""How far off a network's guesses are. Counting errors alone would give a search no slope."""

from collections.abc import Mapping

import numpy as np

from agents.networks.policy import NetworkPolicy
from agents.networks.wiring import Wiring
from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.core.fields import Field

_HUGE = 1e100
_MISS_SCALE = 3.0  # much lower, and a search gives up on hard cases to perfect the rest


class Grader:
    """Gathers each world's loss at its own last step, after which its networks run on."""

    def __init__(
        self,
        env: BatchEnv,
        policy: NetworkPolicy,
        wirings: Mapping[str, Wiring],
        guesses: list[Field],
    ) -> None:
        self._env, self._policy, self._wirings, self._guesses = env, policy, wirings, guesses
        self._graded = np.zeros(env.num_worlds, np.bool_)
        self.losses = np.zeros(env.num_worlds)

    def note(self) -> None:
        finished = self._env.finished
        answers, fresh = self._env.right_answers(), finished & ~self._graded
        for field in self._guesses:
            loss = _guess_loss(self._policy, self._wirings[field.role], field, answers[field.path])
            self.losses += loss * fresh
        self._graded = finished


def _guess_loss(policy: NetworkPolicy, wiring: Wiring, field: Field, answers: Array) -> Array:
    """Each world's mean loss over a field's entries and agents, from the last outputs."""
    span = wiring.outputs_of(field)
    outputs = policy.outputs(field.role)[..., span.start : span.stop]
    outputs = np.minimum(np.fmax(outputs, -_HUGE), _HUGE)  # NaN becomes the lowest
    right = np.asarray(answers).reshape(len(outputs), -1, field.size)
    if not field.choices:
        low, high = field.bounds
        if wiring.style.stretches and np.isfinite([low, high]).all():
            outputs = (outputs * 0.5 + 0.5) * (high - low) + low
        return _mean_by_world(_regression_loss(outputs - right))
    ends = np.cumsum(field.choices).tolist()
    losses = [
        _classification_loss(outputs[..., end - count : end], right[..., entry])
        for entry, (count, end) in enumerate(zip(field.choices, ends, strict=True))
    ]
    return _mean_by_world(np.stack(losses, axis=-1))


def _mean_by_world(losses: Array) -> Array:
    return losses.ravel() if losses.size == len(losses) else losses.mean((1, 2))


def _regression_loss(misses: Array) -> Array:
    """Squared near the answer and logarithmic far from it, so that no episode drowns the rest."""
    return (2 * _MISS_SCALE) ** 2 * np.log1p((misses / _MISS_SCALE) ** 2)  # 1 at a miss of 0.5


def _classification_loss(scores: Array, answers: Array) -> Array:
    """log(1 + cross-entropy), for the same reason."""
    rows = scores.reshape(-1, scores.shape[-1])
    rows = rows - rows.max(1, keepdims=True)
    right = np.broadcast_to(answers, scores.shape[:2]).astype(np.intp).ravel()
    losses = np.log1p(np.log(np.exp(rows).sum(1)) - rows[np.arange(len(rows)), right])
    return losses.reshape(scores.shape[:2])
