"""A team's signals that matter: groups of what it says, whose loss costs it fitness."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from comm_envs.core.arrays import Array, ByRole
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import MixedPolicy, PolicyLike, make_policy
from comm_envs.evaluation.episodes import play_like
from comm_envs.evaluation.intervals import Estimate, mean_interval
from comm_envs.evaluation.interventions import replaced
from comm_envs.games.navigation.actions import speech_levels

MOST_GROUPS = 8
_GRID, _NEAR, _APART = 0.05, 0.11, 0.2  # as shares of the range of speech
_MOST_CELLS, _RAREST = 1000, 0.005
_PLAYED_ROBOT_STEPS = 3_200_000  # for each test: 4,000 default episodes


class Signal(NamedTuple):
    """A group that is not the usual one."""

    loss: Estimate
    matters: bool
    same_as: int | None
    """An earlier group that can stand in for it."""


def group_centers(said: Array) -> Array:
    """The levels that [rows, channels] speech gathers around, the most usual first."""
    cells, labels, counts = np.unique(
        np.rint(said / _GRID), axis=0, return_inverse=True, return_counts=True
    )
    means = np.column_stack([np.bincount(labels.ravel(), own) / counts for own in said.T])
    frequent = np.argsort(-counts, kind="stable")[:_MOST_CELLS]
    cells, means, counts = cells[frequent] * _GRID, means[frequent], counts[frequent]
    distances = np.linalg.norm(cells[:, None] - cells, axis=-1)
    centers: list[Array] = []
    while len(centers) < MOST_GROUPS and counts.any():
        masses = (distances <= _NEAR) @ counts * (counts > 0)
        densest = np.lexsort((counts, masses))[-1]
        if centers and masses[densest] < _RAREST * len(said):
            break
        peak = (counts * (distances[densest] <= _NEAR)).argmax()
        centers.append(means[peak])
        counts = counts * (distances[peak] > _APART)
    return np.array(centers)


def groups_of(said: Array, centers: Array) -> Array:
    """The nearest center for each of [..., channels] speech."""
    groups, least = np.zeros_like(said[..., 0], np.int8), np.full_like(said[..., 0], np.inf)
    for group, center in enumerate(centers.astype(said.dtype)):
        distances = ((said - center) ** 2).sum(-1)
        groups = np.where(distances < least, np.int8(group), groups)
        least = np.minimum(distances, least)
    return groups


class _Rephrased(MixedPolicy):
    """Speakers say the center of one group wherever they meant to say something of another."""

    def __init__(
        self, game: BatchEnv, policy: PolicyLike, centers: Array, lost: int, instead: int
    ) -> None:
        super().__init__(make_policy(game, policy), {})
        self._game, self._centers, self._lost = game, centers, lost
        self._instead = {
            field: field.encode(np.rint(level * field.bounds[1]) if field.choices else level)
            for field, level in zip(game.contract.speech, centers[instead], strict=True)
        }

    def act(self, observations: ByRole) -> ByRole:
        actions = super().act(observations)
        said = speech_levels(self._game.contract, np.asarray(actions["robot"]))
        is_lost = (groups_of(said, self._centers) == self._lost)[..., None]
        return replaced(
            actions, self._instead, lambda field, own: np.where(is_lost, self._instead[field], own)
        )


def tested_episodes(config: Any) -> int:
    return min(max(50, _PLAYED_ROBOT_STEPS // (config.max_cycles * config.n_robots)), 4000)


def weigh_signals(game: BatchEnv, policy: PolicyLike, centers: Array) -> dict[int, Signal]:
    """Replace each group in turn with the usual speech, on the compiled physics.

    A group matters if its paired loss lies above zero, at 95% for all groups together. Two that
    matter are one signal if neither suffers from being replaced with the other.
    """
    game = type(game)(game.config.replace(physics="compiled"), 1)
    episodes = tested_episodes(game.config)
    intact = play_like(game, policy, episodes).scores
    widening = ndtri(1 - 0.025 / max(len(centers) - 1, 1)) / ndtri(0.975)

    def loss_of(lost: int, instead: int) -> tuple[Estimate, bool]:
        changed = play_like(game, _Rephrased(game, policy, centers, lost, instead), episodes)
        loss = mean_interval(intact - changed.scores)
        return loss, bool(loss.mean > widening * (loss.mean - loss.low))

    signals = {group: Signal(*loss_of(group, 0), None) for group in range(1, len(centers))}
    mattering = [group for group, signal in signals.items() if signal.matters]
    for earlier, later in itertools.combinations(mattering, 2):
        is_open = signals[earlier].same_as is None and signals[later].same_as is None
        if is_open and not loss_of(later, earlier)[1] and not loss_of(earlier, later)[1]:
            signals[later] = signals[later]._replace(same_as=earlier)
    return signals
