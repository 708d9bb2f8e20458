"""What a game says of each kind of agent: what it observes, what it does, and what it wants."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from comm_envs.errors import UsageError, whole_number

MAX_AGENTS = 100_000


@dataclass(frozen=True)
class Numbers:
    """A field of real numbers.

    Args:
        name: The field's name within its role.
        low: The least value.
        high: The largest value.
        size: How many numbers there are.
        hears: In an observation, the `"role.field"` whose speech arrives here.
        labels: A name for each entry, for plots.
    """

    name: str
    low: float = 0.0
    high: float = 1.0
    size: int = 1
    _: KW_ONLY
    hears: str | None = None
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        whole_number(f"the size of {self.name}", self.size, 1, 2**31)
        if not self.low <= self.high:
            raise UsageError(f"the low end of {self.name} lies above its high end")


@dataclass(frozen=True)
class Choice:
    """A field of choices, which are observed one-hot and played as whole numbers from 0.

    Args:
        name: The field's name within its role.
        choices: How many possibilities each choice has, or a list with a number for each choice.
        size: How many choices there are.
        hears: In an observation, the `"role.field"` whose speech arrives here.
        labels: A name for each entry, for plots.
        margin: How far noise may push an observed entry past 0 and 1.
    """

    name: str
    choices: int | Sequence[int]
    size: int = 1
    _: KW_ONLY
    hears: str | None = None
    labels: Sequence[str] = ()
    margin: float = 0.0

    @property
    def counts(self) -> tuple[int, ...]:
        listed = [self.choices] * self.size if np.ndim(self.choices) == 0 else self.choices
        name = f"the number of choices of {self.name}"
        return tuple(whole_number(name, count, 1, 2**24) for count in listed)  # type: ignore[union-attr]


@dataclass(frozen=True)
class Role:
    """A group of agents that share their spaces. `Role.of` builds these from named fields.

    Args:
        count: The number of agents.
        observation_space: A flat `Box`.
        action_space: A flat `Box`, a `Discrete` or a `MultiDiscrete`.
        hears: The features of an observation that hold speech.
        speaks: The features of an action that are speech.
        side: Roles on one side want the same thing. The first role's side gets the game's
            `rewards`, and any other is paid through `agent_rewards`.
        own_reward: Whether the role is paid through `agent_rewards`, though it is on the first
            side.
        observes: The observed fields, which `Role.of` fills in.
        acts: The fields of an action, which `Role.of` fills in.
    """

    count: int
    observation_space: Box
    action_space: Box | Discrete | MultiDiscrete
    hears: Sequence[int] = range(0)
    speaks: Sequence[int] = range(0)
    _: KW_ONLY
    side: str = "team"
    own_reward: bool = False
    observes: tuple[Numbers | Choice, ...] = ()
    acts: tuple[Numbers | Choice, ...] = ()

    def __post_init__(self) -> None:
        whole_number("the count of a role", self.count, 1, MAX_AGENTS)
        seen, acted = self.observation_space, self.action_space
        if not isinstance(seen, Box) or len(seen.shape) != 1:
            raise UsageError(f"an observation space must be a flat Box, not {seen}")
        is_flat = isinstance(acted, Box | Discrete | MultiDiscrete) and len(acted.shape or ()) < 2
        if not is_flat or np.any(getattr(acted, "start", 0)):
            raise UsageError(
                f"an action space must be a flat Box, or choices counted from 0, not {acted}"
            )
        for name, size in (("hears", self.observation_size), ("speaks", self.action_size)):
            if not all(0 <= feature < size for feature in getattr(self, name)):
                raise UsageError(f"{name} must lie among the {size} features of its space")

    @classmethod
    def of(
        cls,
        count: int,
        observes: Sequence[Numbers | Choice],
        acts: Sequence[Numbers | Choice],
        *,
        side: str = "team",
        own_reward: bool = False,
        scores: bool = False,
        joint: bool = False,
    ) -> Self:
        """Make a role whose flat spaces hold these fields in order.

        Args:
            count: The number of agents.
            observes: The `Numbers` and `Choice` fields of an observation.
            acts: The fields of an action.
            side: Roles on one side want the same thing. The first role's side gets the game's
                `rewards`, and any other is paid through `agent_rewards`.
            own_reward: Whether the role is paid through `agent_rewards`, though it is on the first
                side.
            scores: Whether each choice is played as a score from 0 to 1 for each possibility, of
                which the first maximum counts. This is always so beside `Numbers`.
            joint: Whether single choices make up one `Discrete` action, in which the first field
                changes fastest.
        """
        for fields in (observes, acts):
            if not fields or len({field.name for field in fields}) < len(fields):
                raise UsageError(
                    "a role needs fields to observe and to act in, with distinct names"
                )
        choices = [field for field in acts if isinstance(field, Choice)]
        counts = [each for field in choices for each in field.counts]
        action_space: Box | Discrete | MultiDiscrete
        if joint:
            if scores or len(counts) != len(acts) or len(choices) < len(acts):
                raise UsageError("a joint action is made of fields that are one choice each")
            action_space = Discrete(whole_number("the joint actions", math.prod(counts), 1, 2**24))
        elif scores or len(choices) < len(acts):
            action_space = _box(acts)
        else:
            action_space = Discrete(counts[0]) if len(counts) == 1 else MultiDiscrete(counts)
        return cls(
            count,
            _box(observes),
            action_space,
            side=side,
            own_reward=own_reward,
            observes=tuple(observes),
            acts=tuple(acts),
        )

    @property
    def observation_size(self) -> int:
        return self.observation_space.shape[0]

    @property
    def action_size(self) -> int:
        """Action features in a batch, where a Discrete action is one feature."""
        return math.prod(self.action_space.shape or ())

    @property
    def choices(self) -> tuple[int, ...]:
        """How many values each action feature can take; 0 if it is continuous."""
        space = self.action_space
        if isinstance(space, Box):
            return (0,) * self.action_size
        return (int(space.n),) if isinstance(space, Discrete) else tuple(space.nvec.tolist())


def _box(fields: Sequence[Numbers | Choice]) -> Box:
    ends = [
        (field.low, field.high) if isinstance(field, Numbers) else (-field.margin, 1 + field.margin)
        for field in fields
    ]
    widths = [field.size if isinstance(field, Numbers) else sum(field.counts) for field in fields]
    low, high = np.array(ends, np.float32).repeat(widths, axis=0).T + np.float32(0)
    return Box(low, high)
