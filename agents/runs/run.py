"""The one run loop, over any learner."""

import json
import math
from array import array
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.learner import Plan
from agents.runs.spec import RunSpec, learner_class, make_spec
from agents.task import make_task
from agents.team import Team
from comm_envs.core.arrays import Array
from comm_envs.core.tables import Tabular
from comm_envs.errors import UsageError
from comm_envs.evaluation.interventions import idle_kinds

TEST_EPISODES = 1000
COUNTS = ("generation", "restarts", "world_steps")


class FinalTest(NamedTuple):
    """How a run's champion is tested at the end."""

    episodes: int = TEST_EPISODES
    is_thorough: bool = False
    """Whether it has the shuffled condition and the measures of the language too."""


USUAL_TEST = FinalTest()


def history_columns(names: Sequence[str], rows: Array) -> dict[str, Array]:
    return {
        name: values.astype(np.int64) if name in COUNTS else values
        for name, values in zip(names, rows.T, strict=True)
    }


class Run(Tabular):
    """A run in memory, without a folder. Its one table is `history`.

    Args:
        spec: A dict with `env`, and optionally `algorithm`, `seed`, `generations`, `options` and
            `settings`, or a `RunSpec`.

    Attributes:
        generations: How many generations have run.
        finished: Whether the budget is spent, or the game is solved.
    """

    def __init__(self, spec: RunSpec | Mapping[str, Any]) -> None:
        self.spec = spec = spec if isinstance(spec, RunSpec) else make_spec(spec)
        self.task = make_task(spec.env, **spec.options)
        plan = Plan(spec.generations, spec.settings)
        self.learner = learner_class(spec.algorithm)(self.task, spec.algorithm, plan, spec.seed)
        self.columns = ("generation", *self.learner.columns)
        self.generations = 0
        self._history = array("d")

    @property
    def finished(self) -> bool:
        return self.generations >= self.spec.generations or self.learner.is_done

    @property
    def champion(self) -> Any:
        """The best team so far, with the `generation` and the `fitness` that it was chosen on."""
        return self.learner.champion

    @property
    def champion_fitness(self) -> float:
        """As the history has it."""
        return self._history[self.columns.index("champion_fitness") - len(self.columns)]

    @property
    def history(self) -> np.ndarray:
        """A row of `columns` for each generation."""
        return np.array(self._history).reshape(-1, len(self.columns))

    def step(self) -> None:
        """Run one generation."""
        self._history.extend((self.generations, *self.learner.step(self.generations)))
        self.generations += 1

    def team(self) -> Team:
        """Give the champion so far, as a `Team`."""
        if not self.generations:
            raise UsageError("a run has no champion before its first step")
        return self.learner.team({"algorithm": self.spec.algorithm, "seed": self.spec.seed})

    def summary(self, final_test: FinalTest = USUAL_TEST) -> dict[str, Any]:
        """Test the champion, and give what a run's `summary.json` holds."""
        team, (episodes, is_thorough) = self.team(), final_test
        can_shuffle = is_thorough and "shuffled" not in idle_kinds(self.task.sample)
        test = team.evaluate(episodes, conditions=["deafened", *["shuffled"] * can_shuffle])
        summary = {"generations": self.generations, **self.learner.result(test), "test": test}
        if episodes != TEST_EPISODES:
            summary["test_episodes"] = episodes
        if is_thorough:
            summary["test"] = self._measured(team, test, episodes)
        return summary

    def _measured(self, team: Team, test: dict[str, Any], episodes: int) -> dict[str, Any]:
        from comm_envs.analysis.communication import add_measures, transcript_for
        from comm_envs.analysis.language import language_of

        try:
            language, report = language_of(self.task.sample, team), dict(test)
            add_measures(report, language, transcript_for(language, episodes))
            json.dumps(report)
        except Exception as error:  # a language that cannot be measured must not cost the run
            return test | {"measures_error": f"{type(error).__name__}: {error}"}
        return report

    def _headline(self) -> str:
        done = f"{self.generations:,} of {self.spec.generations:,} generations"
        return f"{self.spec.env}, {self.spec.algorithm}, {done}"

    def _tables(self) -> dict[str, Any]:
        return {"history": history_columns(self.columns, self.history)}

    def state(self) -> dict[str, Any]:
        history = [None if math.isnan(value) else value for value in self._history]
        return {"history": history, "learner": self.learner.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._history = array("d", np.array(state["history"], np.float64).tobytes())
        self.generations = len(self._history) // len(self.columns)
        self.learner.restore(state["learner"])
