"""Scoring teams of networks through the public batch API."""

import threading
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from agents.networks.network import MAX_NEURONS, Activation, Network
from agents.networks.policy import NetworkPolicy, Wiring
from agents.networks.population import Candidates
from comm_envs.compiled.threads import split
from comm_envs.core.batch import Array, BatchEnv
from comm_envs.core.options import Options, option
from comm_envs.core.rollout import Outcome, play
from comm_envs.core.seeds import Purpose, episode_seeds
from comm_envs.errors import UsageError
from comm_envs.registry import game_class

MAX_TRIALS = 100_000
_BATCH_BYTES = 200_000_000  # for each thread


class Training(Options):
    """How teams are scored, and champions chosen."""

    trials: int = option(
        64, "Episodes a team plays each generation (per concept, if any)", ge=1, le=MAX_TRIALS
    )
    common_trials: bool = option(True, "Whether all teams of a generation meet the same episodes")
    graded: bool = option(True, "Signaling games: score how far off a guess is, not only errors")
    success_bonus: float = option(0.0, "Fitness added for each solved episode", ge=0, le=1000)
    validate_every: int = option(
        10, "Generations between validations; 0 chooses the champion by training fitness", ge=0
    )
    validation_trials: int = option(1024, "Like trials, for validation", ge=1, le=MAX_TRIALS)
    stopping: Literal["confirmed", "paper"] = option(
        "confirmed",
        "Signaling games: whether a pair without errors must also pass 1,000 episodes to end a run",
    )


class Scores(NamedTuple):
    """Each team's fitness, and its share of solved episodes."""

    fitness: Array
    solved: Array


class Task:
    """A game as evolvers see it."""

    default_algorithm: ClassVar[str]
    batch_worlds: ClassVar[int]
    """About how many worlds play at once."""
    self_connected_outputs: ClassVar[bool] = False
    progress: ClassVar[float] = 0.002
    """The relative gain in fitness that puts off a restart."""
    test_episodes: ClassVar[int] = 1000

    def __init__(self, env_id: str, options: Mapping[str, Any]) -> None:
        self.env_id, self.game = env_id, game_class(env_id)
        self.config: Any = self.game.Config.parse(options)
        self.wirings = self._wirings()
        if any(max(each.inputs, each.outputs) > MAX_NEURONS for each in self.wirings.values()):
            raise UsageError(f"networks take at most {MAX_NEURONS:,} inputs and as many outputs")
        self._game_bytes = self.config.world_bytes()
        self._idle: list[tuple[BatchEnv, NetworkPolicy]] = []
        self._lock = threading.Lock()

    def _wirings(self) -> dict[str, Wiring]:
        return {name: Wiring(role) for name, role in self.config.roles().items()}

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """This game's `generations` and settings for an algorithm, beside the `given` settings."""
        raise NotImplementedError

    def neat_defaults(self, role: str) -> dict[str, Any]:
        raise NotImplementedError

    def output_activation(self, role: str) -> Activation:
        """The activation of a fixed topology's outputs."""
        return "tanh"

    def feature_names(self, role: str) -> tuple[list[str], list[str]]:
        """Labels for a network's inputs and outputs."""
        wiring = self.wirings[role]
        hears, speaks = wiring.role.hears, wiring.role.speaks
        return (
            [f"{'heard' if i in hears else 'in'} {i}" for i in range(wiring.inputs)],
            [f"{'said' if i in speaks else 'out'} {i}" for i in range(wiring.outputs)],
        )

    def is_perfect(self, fitness: float, solved: float, training: Training) -> bool:
        """Whether a champion is so good that the run can stop."""
        return False

    def confirmation(self, training: Training) -> Training | None:
        """How to score a flawless team again, if too few episodes chose it to rule out luck."""
        return None

    def is_solved(self, selection_solved: float, test_solved: float) -> bool:
        """The verdict on a run, from its champion's shares of solved episodes."""
        return test_solved >= 0.5

    def portable(self, networks: dict[str, Network]) -> dict[str, Network]:
        """A champion without the weights that this game's options left free to drift."""
        return networks

    def for_learners(self, maturity: float) -> "Task":
        """The task to train on, as a search matures from 0 to 1. At 1 it is this one."""
        return self

    def policy(self, candidates: Candidates) -> NetworkPolicy:
        return NetworkPolicy(self.wirings, candidates)

    def score(
        self,
        candidates: Candidates,
        training: Training,
        *context: int,
        purpose: Purpose = Purpose.TRAINING,
    ) -> Scores:
        """Play every team. `context`, such as a seed and a generation, decides the episodes."""
        is_training = purpose == Purpose.TRAINING
        starts, episodes = self.trials(
            training.trials if is_training else training.validation_trials
        )
        teams = candidates.size
        scores = Scores(np.empty(teams), np.empty(teams))
        fitting = max(1, _BATCH_BYTES // self._world_bytes(candidates))
        batches = min(teams, -(-teams * episodes // min(self.batch_worlds, fitting)))
        batches += batches % 2 if 1 < batches < teams else 0  # so that two threads end together
        seeds = episode_seeds(purpose, episodes, *context)
        apart = 0 if training.common_trials or not is_training else episodes

        def play_teams(part: slice, turn: slice) -> tuple[Array, Array]:
            """The fitness and success of some teams in some of the episodes, a row a team."""
            groups = np.arange(part.start, part.stop) // candidates.rivals
            team_seeds = (groups * apart).astype(np.uint64)[:, None] + seeds[turn]
            env, policy = self._borrow(team_seeds.size, candidates.select(part))
            tiled = {name: np.tile(values[turn], len(groups)) for name, values in starts.items()}
            outcome = play(env, policy, team_seeds.ravel(), tiled)
            fitness = self._fitness(env, policy, outcome, training)
            with self._lock:
                self._idle.append((env, policy))
            return fitness.reshape(len(groups), -1), outcome.success.reshape(len(groups), -1)

        def play_batches(first: int, last: int) -> None:
            for batch in range(first, last):
                part = slice(teams * batch // batches, teams * (batch + 1) // batches)
                turns = [slice(start, start + fitting) for start in range(0, episodes, fitting)]
                played = zip(*(play_teams(part, turn) for turn in turns), strict=True)
                fitness, solved = (np.concatenate(each, axis=1).mean(1) for each in played)
                scores.fitness[part] = fitness + training.success_bonus * solved
                scores.solved[part] = solved

        split(play_batches, batches, 1)
        return scores

    def _world_bytes(self, candidates: Candidates) -> int:
        """The game's memory for one world, with the networks' state and copies of their outputs."""
        neurons = sum(
            self.wirings[role].role.count * population.largest
            for role, population in candidates.populations.items()
        )
        return self._game_bytes + 24 * neurons

    def _borrow(self, worlds: int, candidates: Candidates) -> tuple[BatchEnv, NetworkPolicy]:
        with self._lock:
            for place, (env, policy) in enumerate(self._idle):
                if env.num_worlds == worlds:
                    del self._idle[place]
                    policy.load(candidates)
                    return env, policy
            del self._idle[:-8]  # sizes that are no longer asked for
        return self.game(self.config, worlds), self.policy(candidates)

    def trials(self, trials: int) -> tuple[dict[str, Array], int]:
        """The starts that every team meets, and how many episodes that makes."""
        return {}, trials

    def _fitness(
        self, env: Any, policy: NetworkPolicy, outcome: Outcome, training: Training
    ) -> Array:
        """What each episode is worth."""
        return outcome.scores
