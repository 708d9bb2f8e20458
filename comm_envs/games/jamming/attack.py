"""The least that it takes to fool a pair, for a jammer that knows the concept from the start.

The game's jammer knows less, so this shows how much a pair can bear at worst. It is a search, and
a better one might find smaller attacks.
"""

import numpy as np

from comm_envs.analysis.cases import case_speech
from comm_envs.core.arrays import Array, ByRole, Mask
from comm_envs.core.policy import MixedPolicy, PolicyLike, make_policy
from comm_envs.core.rollout import rollout
from comm_envs.games.jamming.config import JammedConfig
from comm_envs.games.jamming.game import JammedSignalGame

_RIVALS, _TRIES, _ROUNDS, _STRAIGHT_ROUNDS = 4, 64, 150, 3
_SIZES = np.geomspace(0.003, 0.3, _TRIES)  # of the changes tried, as shares of an attack's norm


class _Replay:
    """A jammer that plays [worlds, steps, channels] attacks."""

    def __init__(self, attacks: Array) -> None:
        self._attacks = attacks

    def reset(self, mask: Mask) -> None:
        self._step = -1

    def act(self, observations: ByRole) -> ByRole:
        self._step += 1
        return {"jammer": self._attacks[:, None, self._step]}


def _norms(attacks: Array) -> Array:
    return np.sqrt((attacks**2).sum((-2, -1)))


def _varied(attacks: Array, rng: np.random.Generator) -> Array:
    """Random changes of each attack, each a little smaller than it."""
    changes = rng.normal(size=(len(attacks), _TRIES, *attacks.shape[1:]))
    changes[:, :, -1] = 0
    changes *= (_SIZES * _norms(attacks)[:, None] / _norms(changes))[..., None, None]
    return attacks[:, None] * (1 - _SIZES / 4)[:, None, None] + changes


def breaking_budgets(config: JammedConfig, policy: PolicyLike, concepts: Array) -> Array:
    """For each concept, the norm of the smallest attack found that changes the guess; or infinity.

    An attack begins as the way to one of the nearest other signals, and then shrinks, first
    straight and then by random changes, for as long as it works. It is played without noise.
    """
    enough = 2 * np.sqrt(config.window * config.channels)
    config, rng = config.replace(jam_budget=enough, noise=0), np.random.default_rng(0)
    signals = case_speech(JammedSignalGame(config, 1), policy, {"concept": concepts})
    signals[:, -1] = 0  # the last sample arrives too late
    ways = signals[None] - signals[:, None]
    nearest = (_norms(ways) + enough * np.eye(len(ways))).argsort(1)[:, :_RIVALS]
    attacks = np.concatenate([own[picks] for own, picks in zip(ways, nearest, strict=True)])
    env = JammedSignalGame(config, len(attacks) * _TRIES)
    pair, starts = (
        make_policy(env, policy),
        {"concept": concepts.repeat(env.num_worlds // len(ways))},
    )
    least = np.full(len(attacks), np.inf)
    for number in range(_ROUNDS):
        if number < _STRAIGHT_ROUNDS:  # exact for a receiver that picks the nearest signal
            shares = 1 - np.linspace(0, 1, _TRIES) / (_TRIES / 2) ** number
            tried = attacks[:, None] * shares[:, None, None]
        else:
            tried = _varied(attacks, rng)
        jammer = _Replay(tried.reshape(env.num_worlds, *attacks.shape[1:]))
        is_right = rollout(env, MixedPolicy(pair, {"jammer": jammer}), 0, starts).success
        norms = np.where(is_right.reshape(-1, _TRIES), np.inf, _norms(tried))
        is_better = norms.min(1) < least
        attacks[is_better] = tried[is_better, norms.argmin(1)[is_better]]
        least = np.minimum(least, norms.min(1))
    return least.reshape(len(concepts), -1).min(1)
