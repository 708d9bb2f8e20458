"""The learner contract: what the run loop drives."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agents.task import Task
from agents.team import Team
from comm_envs.core.options import Options
from comm_envs.core.policy import MixedPolicy, Policy
from comm_envs.errors import UsageError


class Plan(NamedTuple):
    """A run's budget of steps, and its settings with every default filled in."""

    generations: int
    settings: dict[str, Any]


class Diverged(UsageError):
    """A step failed because numbers were no longer finite. The learner is as it was before it."""


class Learner:
    """A way to make a team. All its randomness comes from `seed`.

    With `against`, it learns only the task's side, and that policy plays the others throughout.
    """

    columns: tuple[str, ...]
    """What `step` reports for the history. One of them is `champion_fitness`."""
    libraries: tuple[str, ...] = ()
    """Packages of its own, whose versions a run records."""
    champion: Any = None
    """The best team so far, with at least the `generation` and `fitness` that it was chosen on."""

    def __init__(
        self, task: Task, algorithm: str, plan: Plan, seed: int, against: Policy | None = None
    ) -> None:
        self.task, self.algorithm, self.plan, self.seed = task, algorithm, plan, seed
        self.against = against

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

    def champion_policy(self) -> Policy:
        """The best networks so far, for just the task's roles."""
        raise NotImplementedError

    def result(self, test: Mapping[str, Any]) -> dict[str, Any]:
        """`solved`, `restarts`, `champion_generation` and `champion_fitness`, for a summary."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        """All that `restore` needs between steps: JSON values or attachments. Changes nothing."""
        raise NotImplementedError

    def restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError


def opponent_plan(
    kind: type[Learner], task: Task, algorithm: str, changes: Mapping[str, Any]
) -> Plan:
    """The preset's plan for a fresh opponent, with `changes` to `generations` or settings."""
    settings = task.preset.opponent_defaults(algorithm) | dict(changes)
    generations = settings.pop("generations", None)
    return kind.make_plan(task, algorithm, settings, generations, is_stored=False)


def beside_opponent(learner: Learner) -> Policy:
    """Run a learner that plays `against` a frozen team, and give the policy in which they meet."""
    assert learner.against
    for generation in range(learner.plan.generations):
        learner.step(generation)
    champion = learner.champion_policy()
    return MixedPolicy(learner.against, dict.fromkeys(learner.task.wirings, champion))


def without_useless(
    task: Task, settings: Options, useless: Mapping[str, str], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Leave out the settings that can do nothing in a game, and refuse a `given` change of one."""
    values = settings.as_dict()
    for name, reason in useless.items():
        if name in given and values[name] != type(settings).model_fields[name].default:
            raise UsageError(f"setting {name} has no effect in {task.env_id}, {reason}")
        values.pop(name, None)
    return values
