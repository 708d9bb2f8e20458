"""The learner contract: what the run loop drives."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from agents.task import Task
from agents.team import Team


class Plan(NamedTuple):
    """A run's budget of steps, and its settings with every default filled in."""

    generations: int
    settings: dict[str, Any]


class Learner:
    """A way to make a team. All its randomness comes from `seed`."""

    columns: ClassVar[tuple[str, ...]]
    """What `step` reports for the history. One of them is `champion_fitness`."""
    champion: Any = None
    """The best team so far, with at least the `generation` and `fitness` that it was chosen on."""

    def __init__(self, task: Task, algorithm: str, plan: Plan, seed: int) -> None:
        self.task, self.algorithm, self.plan, self.seed = task, algorithm, plan, seed

    @classmethod
    def make_plan(
        cls,
        task: Task,
        algorithm: str,
        given: Mapping[str, Any],
        generations: int | None,
        is_stored: bool,
    ) -> Plan:
        """Check and complete the `given` settings. Those of a stored run pass today's limits."""
        raise NotImplementedError

    @classmethod
    def idle_settings(cls, task: Task, settings: Mapping[str, Any]) -> list[str]:
        """The settings that the game's options, or other settings, leave without effect."""
        return []

    def step(self, generation: int) -> Sequence[float]:
        """Learn for one generation, and give a value for each of `columns`."""
        raise NotImplementedError

    @property
    def is_done(self) -> bool:
        """Whether more steps could gain nothing."""
        return False

    def team(self, origin: Mapping[str, Any]) -> Team:
        """The best team so far, with `origin` and anything else that says how it was made."""
        raise NotImplementedError

    def result(self, test: Mapping[str, Any]) -> dict[str, Any]:
        """`solved`, `restarts`, `champion_generation` and `champion_fitness`, for a summary."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        """All that `restore` needs between steps, as JSON values. Changes nothing."""
        raise NotImplementedError

    def restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError
