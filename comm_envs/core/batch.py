"""The batch contract: a game's rules, written once over many worlds."""

import math
import secrets
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from comm_envs.compiled.draws import fill_uniform, seed_streams
from comm_envs.compiled.jit import kernel
from comm_envs.compiled.lanes import world_rows
from comm_envs.core.config import GameConfig, seats
from comm_envs.errors import UsageError, unknown, whole_number

Array = NDArray[Any]
Mask = NDArray[np.bool_]
ByRole = dict[str, Array]
"""One array for each role, shaped [worlds, agents of that role, features]."""

MAX_WORLDS = 10_000_000
MAX_BATCH_BYTES = 3 * 10**9


class Step(NamedTuple):
    """A batch after a step. All but `observations` are [worlds]; the agents share the reward."""

    observations: ByRole
    rewards: Array
    terminated: Mask
    truncated: Mask
    success: Mask


@kernel
def _first_bad_row(actions: Array, choices: Array, first: int, stop: int, worlds: int) -> int:
    for row in range(first, stop):
        bad = False
        if choices[row] == 0:
            for world in range(worlds):
                bad |= np.isnan(actions[row, world])
        else:
            for world in range(worlds):
                value = actions[row, world]
                bad |= (value != np.rint(value)) | (value < 0) | (value >= choices[row])
        if bad:
            return row
    return -1


def as_numbers(what: str, value: Any) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise UsageError(f"{what} has rows of unequal length") from None
    if array.dtype.kind not in "fiub":
        raise UsageError(f"{what} must be numbers, not {value!r:.60}")
    return array


class BatchEnv:
    """Many worlds of one game. It never resets by itself, and the next call reuses its arrays.

    A game sets the class attributes and `state_space`, and implements `_reset`, `_step` and
    `state`. These read `actions` and write `observations`, `rewards`, `terminated`, `truncated`
    and `success` in place. A finished world must stay as it is and earn nothing.
    """

    Config: ClassVar[type[GameConfig]]
    default_seat: ClassVar[str]
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {}
    """Makers of scripted policies, by name. The first one supplies the default partners."""
    start_names: ClassVar[tuple[str, ...]] = ()
    viewer: ClassVar[str | None] = None
    """The "module:Class" path of a `Viewer`, so that pygame loads only for drawing."""
    score_name: ClassVar[str] = "return"
    backend: str = "compiled"
    state_space: Box

    def __init__(self, config: Any, num_worlds: int) -> None:
        self.config = config
        self.num_worlds = worlds = whole_number("the number of worlds", num_worlds, 1, MAX_WORLDS)
        self.roles = config.roles()
        self.seats = seats(self.roles)
        roles = self.roles.values()
        observed = sum(role.count * role.observation_size for role in roles)
        played = [role.count * role.action_size for role in roles]
        if worlds > (most := MAX_BATCH_BYTES // config.world_bytes()):
            raise UsageError(
                f"a batch may take {MAX_BATCH_BYTES // 10**9} GB, which holds {most:,} worlds with "
                f"these options, not {worlds:,}; use fewer worlds"
            )
        # Worlds lie on the last axis, padded, so that kernels take them a block at a time.
        self.observation_rows = world_rows((observed,), worlds)
        self.action_rows = world_rows((sum(played),), worlds)
        self.reward_row = world_rows((), worlds, np.float64)
        self.flag_rows = world_rows((3,), worlds, np.bool_)
        self.flag_rows[0, worlds:] = True  # the padding counts as finished worlds
        self.streams = np.zeros(worlds, np.uint64)
        self._choices = np.repeat([role.choices for role in roles], played).astype(np.float32)
        self._action_spans, stop = {}, 0
        for agent, (name, _) in self.seats.items():
            self._action_spans[agent] = stop, (stop := stop + self.roles[name].action_size)
        self._all_worlds = np.ones(worlds, np.bool_)
        self._started = False
        self._make_views()

    def _make_views(self) -> None:
        worlds = self.num_worlds
        self.observations = self._by_role(self.observation_rows, "observation_size")
        self.actions = self._by_role(self.action_rows, "action_size")
        self.rewards = self.reward_row[:worlds]
        self.terminated, self.truncated, self.success = self.flag_rows[:, :worlds]
        # Some observations are written only at reset, so an edit in place would corrupt the game.
        self._read_only = {name: seen.view() for name, seen in self.observations.items()}
        for seen in self._read_only.values():
            seen.flags.writeable = False

    def _by_role(self, rows: Array, size: str) -> ByRole:
        views, start = {}, 0
        for name, role in self.roles.items():
            stop = start + role.count * getattr(role, size)
            block = rows[start:stop].reshape(role.count, -1, rows.shape[1])
            views[name] = block[:, :, : self.num_worlds].transpose(2, 0, 1)
            start = stop
        return views

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._make_views()  # copying made each view an array of its own

    def reset(
        self,
        seed: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        starts: Mapping[str, Any] | None = None,
    ) -> ByRole:
        """Start new episodes and return the observations.

        `seed` is one number, or one for each world: worlds with equal seeds meet equal draws.
        `mask` picks the worlds to reset. `starts` sets what would be drawn, for all worlds or
        for each.
        """
        chosen = self._all_worlds if mask is None else self._checked_mask(mask)
        for name in starts or ():
            if name not in self.start_names:
                raise unknown("start", name, self.start_names)
        checked = self._check_starts(starts) if starts else {}
        if seed is None and not self._started:
            seed = secrets.randbits(63)  # not drawn earlier, or copies would share their episodes
        if seed is not None:
            seed_streams(self.streams, chosen, self._checked_seeds(seed))
        self._started = False
        self._reset(chosen, checked)
        _clear_outcomes(chosen, self.flag_rows, self.reward_row)
        self._started = True
        return self.observe()

    def step(self, actions: Mapping[str, ArrayLike]) -> Step:
        """Advance every unfinished world. Continuous actions are clipped to their space."""
        self.require_reset()
        self.write_actions(actions, self.roles)
        return self.advance()

    def write_actions(self, actions: Mapping[str, ArrayLike], roles: Iterable[str]) -> None:
        """Copy some roles' actions into `self.actions`."""
        if not hasattr(actions, "keys"):
            raise UsageError(f"actions must be a dict with an array for: {', '.join(roles)}")
        for name in actions:
            if name not in self.actions:
                raise unknown("role", name, self.actions)
        for name in roles:
            if name not in actions:
                raise UsageError(f"no action was given for the role {name!r}")
            given, buffer = as_numbers(f"the {name} action", actions[name]), self.actions[name]
            if given.shape != buffer.shape:
                raise UsageError(
                    f"the {name} action has shape {given.shape}, but must be "
                    f"[worlds, agents, features] = {buffer.shape}"
                )
            buffer[...] = given

    def check_actions(self, agent: str | None = None) -> None:
        """Refuse NaN, or a choice that does not exist, in one agent's action or in any."""
        first, stop = self._action_spans[agent] if agent else (0, len(self._choices))
        row = _first_bad_row(self.action_rows, self._choices, first, stop, self.num_worlds)
        if row >= 0:
            raise self._bad_action(row)

    def advance(self) -> Step:
        """Step with the actions that the caller wrote into `self.actions`."""
        self.require_reset()
        self.check_actions()
        self._step()
        return Step(self.observe(), self.rewards, self.terminated, self.truncated, self.success)

    def observe(self) -> ByRole:
        """The current observations, as read-only views."""
        return self._read_only.copy()

    @property
    def finished(self) -> Mask:
        return self.terminated | self.truncated

    def uniform(self, mask: Mask, count: int = 1) -> Array:
        """Draws from [0, 1), shaped [masked worlds, count], each from its world's own stream."""
        draws = np.empty((self.num_worlds, count))
        fill_uniform(self.streams, self._checked_mask(mask), draws)
        return draws[mask]

    def scores(self, returns: Array) -> Array:
        """Episode returns on the scale that results are reported in, named by `score_name`."""
        return returns

    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score of an episode."""
        return -math.inf, math.inf

    def chance(self, held_out: bool = False) -> float | None:
        """The best mean score without a channel, on test or held-out starts, if it is known."""
        return None

    def test_starts(self) -> dict[str, Array]:
        """The starts that a test should cycle through, if a game has few enough to list."""
        return {}

    def held_out_starts(self) -> dict[str, Array]:
        """The starts that the options keep out of training, if any."""
        return {}

    def state(self) -> Array:
        """Everything about each world, as [worlds, features] in `state_space`."""
        raise NotImplementedError

    def _check_starts(self, starts: Mapping[str, Any]) -> dict[str, Any]:
        return dict(starts)

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        raise NotImplementedError

    def _step(self) -> None:
        raise NotImplementedError

    def require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() before stepping the environment")

    def _per_world(self, name: str, value: Any, shape: tuple[int, ...]) -> Array:
        """A start given for all worlds or for each, as [worlds, *shape]."""
        array = as_numbers(name, value)
        full = (self.num_worlds, *shape)
        if array.shape not in (shape, full):
            raise UsageError(f"{name} has shape {array.shape}, but must be {shape} or {full}")
        return array if array.shape == full else np.broadcast_to(array, full)

    def _checked_mask(self, mask: ArrayLike) -> Mask:
        array = np.array(mask, order="C")
        if array.dtype != np.bool_ or array.shape != (self.num_worlds,):
            raise UsageError(f"a mask must be {self.num_worlds} booleans, one for each world")
        if not self._started and not array.all():
            raise UsageError("the first reset must cover every world")
        return array

    def _checked_seeds(self, seed: Any) -> Array:
        is_list = isinstance(seed, list | tuple)
        is_large = is_list and all(isinstance(each, int) and 0 <= each < 2**64 for each in seed)
        seeds = np.asarray(seed, np.uint64 if is_large else None)  # NumPy would make them floats
        if seeds.dtype.kind not in "iu" or seeds.shape not in ((), (self.num_worlds,)):
            raise UsageError("a seed must be a whole number below 2**64, or one for each world")
        if seeds.dtype.kind == "i" and seeds.min() < 0:
            raise UsageError("a seed cannot be negative")
        return seeds.astype(np.uint64).reshape(-1)

    def consecutive_seeds(self, seed: Any) -> Array | None:
        """seed, seed + 1, ...: how vector APIs seed their envs. A list of seeds stays as it is."""
        if seed is None:
            return None
        seeds = self._checked_seeds(seed)
        return seeds + np.arange(self.num_worlds, dtype=np.uint64) if len(seeds) == 1 else seeds

    def _bad_action(self, row: int) -> UsageError:
        owners = [
            agent
            for agent, (role, _) in self.seats.items()
            for _ in range(self.roles[role].action_size)
        ]
        choices = int(self._choices[row])
        problem = f"must be a whole number from 0 to {choices - 1}" if choices else "contains NaN"
        return UsageError(f"the action of {owners[row]} {problem}")


@kernel
def _clear_outcomes(mask: Mask, flags: Mask, rewards: Array) -> None:
    for world in range(len(mask)):
        if mask[world]:
            flags[0, world] = flags[1, world] = flags[2, world] = False
            rewards[world] = 0.0
