"""Scoring teams of networks through the public batch API."""

import copy
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.evolution.losses import Grader
from agents.evolvers.base import EvolverSettings
from agents.networks.policy import NetworkPolicy
from agents.networks.population import Candidates
from agents.task import Task
from comm_envs.compiled.threads import split
from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import MixedPolicy, Policy
from comm_envs.core.rollout import play
from comm_envs.core.seeds import Purpose, episode_seeds
from comm_envs.errors import UsageError
from comm_envs.evaluation.episodes import count_cases

MAX_TEAM_EPISODES = 1_000_000
_BATCH_BYTES = 200_000_000  # for each thread
_IDLE_BATCHES = 8


class Scores(NamedTuple):
    """Each team's fitness, and its share of solved episodes."""

    fitness: Array
    solved: Array

    def merit(self, settings: EvolverSettings) -> Array:
        """What selection goes by. The success bonus is added here alone, and is never reported."""
        return self.fitness + settings.success_bonus * self.solved


def team_episodes(task: Task, trials: int, config: Any = None) -> tuple[dict[str, Array], int]:
    """The starts that every team meets in so many trials, and how many episodes that makes.

    `config` has a warm-up's options, which may bring luck into a game that has none.
    """
    cases = task.sample.test_starts()
    if not cases:
        return {}, trials
    count = count_cases(cases) * (trials if (config or task.config).is_random else 1)
    if count > MAX_TEAM_EPISODES:
        raise UsageError(
            f"{trials:,} trials of each case make over {MAX_TEAM_EPISODES:,} episodes; "
            "lower trials or validation_trials"
        )
    return {
        name: np.asarray(own)[np.arange(count) % len(own)] for name, own in cases.items()
    }, count


class Scorer:
    """Plays a task's teams on all threads, under its options with any `changes`."""

    def __init__(
        self, task: Task, settings: EvolverSettings, changes: Mapping[str, Any] | None = None
    ) -> None:
        self.task, self.settings = task, settings
        self.config = task.config.replace(**changes) if changes else task.config
        self._guesses = task.guesses if settings.graded else []
        self._episodes: dict[int, tuple[dict[str, Array], int]] = {}
        self._idle: list[tuple[BatchEnv, NetworkPolicy]] = []
        self._lock = threading.Lock()

    def score(
        self,
        candidates: Candidates,
        *context: int,
        purpose: Purpose = Purpose.TRAINING,
        trials: int | None = None,
        opponent: Policy | None = None,
    ) -> Scores:
        """Play every team. `context`, such as a seed and a generation, decides the episodes.

        `opponent` plays the roles that are not the task's.
        """
        settings, is_training = self.settings, purpose == Purpose.TRAINING
        trials = trials or (settings.trials if is_training else settings.validation_trials)
        if trials not in self._episodes:
            self._episodes[trials] = team_episodes(self.task, trials, self.config)
        (starts, episodes), teams = self._episodes[trials], candidates.size
        scores = Scores(np.empty(teams), np.empty(teams))
        fitting = max(1, _BATCH_BYTES // self._world_bytes(candidates))
        batches = min(teams, -(-teams * episodes // min(self.task.preset.batch_worlds, fitting)))
        batches += batches % 2 if 1 < batches < teams else 0  # so that two threads end together
        seeds = episode_seeds(purpose, episodes, *context)
        apart = 0 if settings.common_trials or not is_training else episodes

        def play_part(part: slice, turn: slice) -> tuple[Array, Array]:
            groups = np.arange(part.start, part.stop) // candidates.same_episodes
            own_seeds = (groups * apart).astype(np.uint64)[:, None] + seeds[turn]
            own_starts = {name: values[turn] for name, values in starts.items()}
            return self._play(candidates.select(part), own_seeds, own_starts, opponent)

        def play_batches(first: int, last: int) -> None:
            for batch in range(first, last):
                part = slice(teams * batch // batches, teams * (batch + 1) // batches)
                turns = [slice(start, start + fitting) for start in range(0, episodes, fitting)]
                played = zip(*(play_part(part, turn) for turn in turns), strict=True)
                for column, pieces in zip(scores, played, strict=True):
                    column[part] = np.concatenate(pieces, axis=1).mean(1)

        split(play_batches, batches, 1)
        return scores

    def _play(
        self, teams: Candidates, seeds: Array, starts: dict[str, Array], opponent: Policy | None
    ) -> tuple[Array, Array]:
        """The fitness and the success of each team in each of its [teams, episodes] seeds."""
        task = self.task
        env, networks = self._borrow(seeds.size, teams)
        policy: Policy = networks
        if opponent is not None:
            policy = MixedPolicy(copy.deepcopy(opponent), dict.fromkeys(task.wirings, networks))
        grader = Grader(env, networks, task.wirings, self._guesses) if self._guesses else None
        tiled = {name: np.tile(own.T, len(seeds)).T for name, own in starts.items()}
        note = grader.note if grader else None
        outcome = play(env, policy, seeds.ravel(), tiled, task.side, on_ending=note)
        fitness = task.preset.fitness(outcome, grader.losses if grader else None)
        with self._lock:
            self._idle.append((env, networks))
        return fitness.reshape(seeds.shape), outcome.success.reshape(seeds.shape)

    def _world_bytes(self, candidates: Candidates) -> int:
        """The game's memory for one world, with the networks' state and copies of their outputs."""
        neurons = sum(
            self.task.wirings[role].agents * population.largest
            for role, population in candidates.populations.items()
        )
        return self.task.sample.world_bytes + 24 * neurons

    def _borrow(self, worlds: int, candidates: Candidates) -> tuple[BatchEnv, NetworkPolicy]:
        with self._lock:
            for place, (env, policy) in enumerate(self._idle):
                if env.num_worlds == worlds:
                    del self._idle[place]
                    policy.load(candidates)
                    return env, policy
            del self._idle[:-_IDLE_BATCHES]  # sizes that are no longer asked for
        return self.task.game(self.config, worlds), self.task.policy(candidates)
