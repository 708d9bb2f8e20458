"""The one run loop: ask, score, choose the champion, tell."""

from array import array
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.evolvers import evolver_class
from agents.evolvers.tryouts import Tryouts
from agents.networks.network import Network
from agents.networks.population import Candidates
from agents.runs.spec import RunSpec, make_spec
from agents.tasks import make_task
from agents.tasks.task import Scores, Task
from agents.team import Team
from comm_envs.core.seeds import Purpose
from comm_envs.errors import UsageError

HISTORY_COLUMNS = ("generation", "best_fitness", "mean_fitness", "champion_fitness", "restarts")


class Champion(NamedTuple):
    """The best team so far, with the scores that it was chosen on."""

    networks: dict[str, Network]
    generation: int
    fitness: float
    solved: float


class Run:
    """A run in memory. Call `step` until it is `finished`."""

    champion: Champion

    def __init__(self, spec: RunSpec | Mapping[str, Any]) -> None:
        self.spec = spec = spec if isinstance(spec, RunSpec) else make_spec(spec)
        self.task = make_task(spec.env, **spec.options)
        kind = evolver_class(spec.algorithm)
        self.settings = kind.Settings.parse(spec.settings)
        self.evolver = (
            Tryouts(kind, self.task, self.settings, spec.seed)
            if self.settings.tryouts > 1
            else kind(self.task, self.settings, spec.seed)
        )
        self.generations = 0
        self._history = array("d")

    @property
    def perfect(self) -> bool:
        return self.generations > 0 and self.task.is_perfect(
            self.champion.fitness, self.champion.solved, self.settings
        )

    @property
    def finished(self) -> bool:
        return self.generations >= self.spec.generations or self.perfect

    @property
    def champion_fitness(self) -> float:
        """As reported: without the success bonus, which would pass for a better score."""
        return self.champion.fitness - self.settings.success_bonus * self.champion.solved

    @property
    def history(self) -> np.ndarray:
        """A row of `HISTORY_COLUMNS` for each generation."""
        return np.array(self._history).reshape(-1, len(HISTORY_COLUMNS))

    def step(self) -> None:
        generation, seed = self.generations, self.spec.seed
        teams = self.evolver.ask()

        def score(task: Task) -> Scores:
            return task.score(teams, self.settings, seed, generation)

        # Teams may train on a lesson, but only the game's own rules choose a champion.
        lesson = self.task.for_learners(self.evolver.maturity)
        scores = score(lesson)
        every = self.settings.validate_every
        if not every:
            self._challenge(teams, scores if lesson is self.task else score(self.task))
        elif generation % every == 0 or generation + 1 == self.spec.generations:
            contenders = self.evolver.contenders(teams, scores.fitness)
            validated = self.task.score(contenders, self.settings, seed, purpose=Purpose.VALIDATION)
            self._challenge(contenders, validated)
        earned = scores.fitness - self.settings.success_bonus * scores.solved
        self._history.extend(
            (generation, earned.max(), earned.mean(), self.champion_fitness, self.evolver.restarts)
        )
        self.evolver.tell(scores.fitness)
        self.generations += 1

    def _challenge(self, teams: Candidates, scores: Scores) -> None:
        best = int(scores.fitness.argmax())
        fitness, solved = float(scores.fitness[best]), float(scores.solved[best])
        if solved == 1 and (again := self.task.confirmation(self.settings)):
            context = self.spec.seed, self.generations
            scores = self.task.score(
                teams.select(slice(best, best + 1)), again, *context, purpose=Purpose.VALIDATION
            )
            fitness, solved = scores.fitness.item(), scores.solved.item()
        if self.generations == 0 or fitness > self.champion.fitness:
            self.champion = Champion(teams.networks(best), self.generations, fitness, solved)

    def team(self) -> Team:
        """The champion so far."""
        if not self.generations:
            raise UsageError("a run has no champion before its first step")
        origin = {
            "algorithm": self.spec.algorithm,
            "seed": self.spec.seed,
            "generation": self.champion.generation,
        }
        return Team(
            self.spec.env, self.task.portable(self.champion.networks), self.spec.options, origin
        )

    def summary(self) -> dict[str, Any]:
        """The run's result, with its champion's scores on test episodes."""
        test = self.team().evaluate(self.task.test_episodes, conditions=["deafened"])
        test_solved = test["conditions"]["intact"]["solved"]["mean"]
        return {
            "generations": self.generations,
            "solved": self.task.is_solved(self.champion.solved, test_solved),
            "restarts": self.evolver.restarts,
            "champion_generation": self.champion.generation,
            "champion_fitness": self.champion_fitness,
            "test": test,
        }

    def state(self) -> dict[str, Any]:
        networks = {role: network.as_dict() for role, network in self.champion.networks.items()}
        return {
            "history": self._history.tolist(),
            "champion": self.champion._asdict() | {"networks": networks},
            "evolver": self.evolver.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._history = array("d", state["history"])
        self.generations = len(self._history) // len(HISTORY_COLUMNS)
        networks = {role: Network(**saved) for role, saved in state["champion"]["networks"].items()}
        self.champion = Champion(**state["champion"] | {"networks": networks})
        self.evolver.restore(state["evolver"])
