"""The one run loop, over any learner."""

import math
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.learner import Plan
from agents.runs.spec import RunSpec, learner_class, make_spec
from agents.task import make_task
from agents.team import Team
from comm_envs.errors import UsageError

TEST_EPISODES = 1000


class Run:
    """A run in memory. Call `step` until it is `finished`."""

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
        self._history.extend((self.generations, *self.learner.step(self.generations)))
        self.generations += 1

    def team(self) -> Team:
        """The champion so far."""
        if not self.generations:
            raise UsageError("a run has no champion before its first step")
        return self.learner.team({"algorithm": self.spec.algorithm, "seed": self.spec.seed})

    def summary(self) -> dict[str, Any]:
        """The run's result, with its champion's scores on test episodes."""
        test = self.team().evaluate(TEST_EPISODES, conditions=["deafened"])
        return {"generations": self.generations, **self.learner.result(test), "test": test}

    def state(self) -> dict[str, Any]:
        history = [None if math.isnan(value) else value for value in self._history]
        return {"history": history, "learner": self.learner.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._history = array("d", np.array(state["history"], np.float64).tobytes())
        self.generations = len(self._history) // len(self.columns)
        self.learner.restore(state["learner"])
