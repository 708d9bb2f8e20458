"""Whether one team's speakers are understood by another's listeners."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from comm_envs.core.arrays import Array, ByRole
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import MixedPolicy, Policy, PolicyLike, make_policy
from comm_envs.errors import UsageError
from comm_envs.evaluation.episodes import play_like
from comm_envs.registry import make_reference


class _CrossedTeams(MixedPolicy):
    """Each team acts for all roles, as it does on its own: it may not know how to act for some."""

    def __init__(self, rest: Policy, lent: Policy, role: str) -> None:
        super().__init__(rest, {role: lent})
        self._lent, self._role = lent, role

    def act(self, observations: ByRole) -> ByRole:
        if self._lent is self._rest:
            return self._rest.act(observations)
        return self._rest.act(observations) | {self._role: self._lent.act(observations)[self._role]}


def lent_role(game: BatchEnv) -> str | None:
    """The first role that speaks to a partner of another role."""
    contract = game.contract
    team = contract.sides[contract.first_side]
    for speech, heard in contract.channels.values():
        if speech.role != heard.role and {speech.role, heard.role} <= set(team):
            return speech.role
    return None


def cross_play(
    env_id: str, policies: Sequence[PolicyLike], episodes: int = 1000, seed: int = 0, **options: Any
) -> Array:
    """Score each team's speaker with the rest of every team, all on the same test episodes.

    Args:
        env_id: The game's id.
        policies: A list of loaded teams, scripted teams' names or policies.
        episodes: The number of test episodes.
        seed: Picks the episodes.
        **options: The game's options.

    Returns:
        `[speakers, listeners]`. The diagonal has each team's own score.
    """
    game = make_reference(env_id, 1, **options)
    if (role := lent_role(game)) is None:
        raise UsageError(
            f"cross-play needs a speaker and a listener, and {env_id} has no such pair"
        )
    scores = np.empty((len(policies), len(policies)))
    for speaker, listener in np.ndindex(scores.shape):
        lent, rest = (make_policy(game, policies[each]) for each in (speaker, listener))
        mixed = _CrossedTeams(rest, lent, role)
        scores[speaker, listener] = play_like(game, mixed, episodes, seed).scores.mean()
    return scores
