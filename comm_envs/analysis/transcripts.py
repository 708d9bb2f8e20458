"""Test episodes with all that the game declares of them: meanings, routes and answers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from comm_envs.core.arrays import Array, ByRole, as_numbers
from comm_envs.core.batch import BatchEnv
from comm_envs.core.fields import Field
from comm_envs.core.policy import PolicyLike, make_policy, seed_policy
from comm_envs.core.rollout import record, recorded_values
from comm_envs.errors import UsageError, whole_number
from comm_envs.evaluation.episodes import MAX_EPISODES, Cases, count_cases, test_episodes
from comm_envs.evaluation.interventions import replaced

_MEASURED_VALUES = 40_000_000
_USUAL_STEPS = 100  # for a game that does not say how long its episodes are


def meanings_now(env: BatchEnv) -> dict[str, dict[str, Array]]:
    """A copy of the game's `speaker_meanings`, each as [worlds, agents]."""
    checked: dict[str, dict[str, Array]] = {}
    for role, named in env.speaker_meanings().items():
        if not any(field.role == role for field in env.contract.speech):
            raise UsageError(f"speaker_meanings names {role!r}, which is no role that speaks")
        shape, checked[role] = (env.num_worlds, env.roles[role].count), {}
        for name, values in named.items():
            array = as_numbers(f"the meaning {name}", values)
            if array.shape not in (shape, shape[:1]):
                raise UsageError(f"the meaning {name} has shape {array.shape}, not {shape}")
            checked[role][name] = np.broadcast_to(array.reshape(shape[0], -1).copy(), shape)
    return checked


class Transcript:
    """A policy's test episodes in the game and options of `game`.

    It holds as many of `episodes` as are quick to measure, and each of the `cases` at least twice.
    """

    def __init__(
        self, game: BatchEnv, policy: PolicyLike, episodes: int, cases: Cases | None = None
    ) -> None:
        listed: Any = cases or game.test_starts()
        steps = game.config.episode_steps or _USUAL_STEPS
        fitting = _MEASURED_VALUES // (recorded_values(game) * steps)
        episodes = min(whole_number("episodes", episodes, 2, MAX_EPISODES), fitting)
        seeds, starts = test_episodes(max(episodes, 2 * count_cases(listed)), 0, listed)
        self.env, self.policy = type(game)(game.config, len(seeds)), policy
        meant: list[dict[str, dict[str, Array]]] = []
        routed: list[dict[str, Array]] = []

        def note() -> None:
            meant.append(meanings_now(self.env))
            routed.append({path: each.copy() for path, each in self.env.channel_routes().items()})

        self.recording = record(self.env, policy, seeds, starts, note)
        self.running = self.recording.running
        self.meanings = {
            role: {name: np.stack([step[role][name] for step in meant]) for name in named}
            for role, named in meant[0].items()
        }
        """By role and name, [steps, worlds, agents]."""
        self.routes = {path: np.stack([step[path] for step in routed]) for path in routed[0]}
        """By heard field, [steps, worlds, listeners, slots]."""

    def said(self, field: Field) -> Array:
        """What went into a channel, as [steps, worlds, agents, size]."""
        return field.read(self.recording.actions[field.role])

    def delivered(self, field: Field) -> Array:
        """[steps, worlds, agents]: whether that speech reached a listener in time to act on it."""
        agents = np.arange(self.env.roles[field.role].count)
        reached = np.zeros((*self.running.shape, len(agents)), np.bool_)
        for speech, heard in self.env.contract.channels.values():
            if speech is field and heard.path in self.routes:
                reached[:-1] |= (self.routes[heard.path][1:, ..., None] == agents).any((2, 3))
            elif speech is field:
                reached[:-1] = True
        reached[:-1] &= self.running[1:, :, None]
        return reached

    def replay(self, rehear: Callable[[Field, Array], Array]) -> ByRole:
        """What agents would have done, had each step's heard features passed through `rehear`.

        A policy with a `seed` method makes the same draws in every replay.
        """
        player, recording = make_policy(self.env, self.policy), self.recording
        seed_policy(player, 0)
        player.reset(np.ones(self.env.num_worlds, np.bool_))
        actions = {name: np.empty_like(played) for name, played in recording.actions.items()}
        for step in range(len(self.running)):
            seen = {name: steps[step] for name, steps in recording.observations.items()}
            for name, action in player.act(replaced(seen, self.env.contract.heard, rehear)).items():
                actions[name][step] = action
        return actions
