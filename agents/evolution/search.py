"""One side's search: its evolver, how its teams are scored, and the best that it has found."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.evolution.scoring import Scorer, Scores
from agents.evolvers.base import Evolver, EvolverSettings
from agents.evolvers.tryouts import Tryouts
from agents.networks.network import Network
from agents.networks.population import Candidates
from agents.task import Task
from comm_envs.core.policy import Policy

Networks = dict[str, Network]

_MOST_REMEMBERED = 32


class Search:
    def __init__(
        self, kind: type[Evolver], task: Task, settings: EvolverSettings, seed: int
    ) -> None:
        if settings.speech_by_position:
            task = _with_speech_by_position(task)
        self.task, self.settings = task, settings
        self.evolver = (
            Tryouts(kind, task, settings, seed)
            if settings.tryouts > 1
            else kind(task, settings, seed)
        )
        self.scorer = Scorer(task, settings)
        self._stages = [
            Scorer(task, settings, changes) for changes in task.preset.curriculum(task.side)
        ]
        self.present: Networks | None = None
        """The last generation's best, if another side has to play it."""
        self.past: list[Networks] = []

    @property
    def training_scorer(self) -> Scorer:
        """That of the present stage of a warm-up, and after it the game's own."""
        stage = int(self.evolver.maturity * len(self._stages))
        return self._stages[stage] if stage < len(self._stages) else self.scorer

    def remember(self, networks: Networks) -> None:
        """Keep a past opponent. When there are too many, every other one goes."""
        self.past = [
            *(self.past if len(self.past) < _MOST_REMEMBERED else self.past[::2]),
            networks,
        ]

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {"evolver": self.evolver.state()}
        if self.present is not None:
            state["teams"] = [as_json(team) for team in (self.present, *self.past)]
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.evolver.restore(state["evolver"])
        if "teams" in state:
            self.present, *self.past = map(from_json, state["teams"])


def mean_scores(
    scorer: Scorer, teams: Candidates, opponents: Sequence[Policy | None], *context: int
) -> Scores:
    """Training scores, averaged over the opponents."""
    each = [scorer.score(teams, *context, opponent=opponent) for opponent in opponents]
    return each[0] if len(each) == 1 else Scores(*np.mean(each, axis=0))


def as_json(networks: Networks) -> dict[str, Any]:
    return {role: network.as_dict() for role, network in networks.items()}


def from_json(saved: dict[str, Any]) -> Networks:
    return {role: Network(**network) for role, network in saved.items()}


def _with_speech_by_position(task: Task) -> Task:
    """Formats 1 and 2 took a speech feature's position for its output, also among choices."""
    task = task.for_side(task.side)
    for role, wiring in task.wirings.items():
        spans = [field.features for field in wiring.acted if field in task.contract.speech]
        positions = tuple(i for span in spans for i in range(span.start, span.stop))
        task.wirings[role] = dataclasses.replace(wiring, speech_outputs=positions)
    return task
