"""The batch contract: a game's rules, written once over many worlds."""

import functools
import math
import secrets
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from comm_envs.compiled.draws import fill_uniform, seed_streams
from comm_envs.compiled.jit import kernel
from comm_envs.compiled.lanes import world_rows
from comm_envs.core.arrays import TERMINATED, Array, Buffers, ByRole, Mask, as_numbers, fill
from comm_envs.core.config import GameConfig
from comm_envs.core.contract import Contract
from comm_envs.core.seeds import checked_seeds
from comm_envs.errors import UsageError, unknown, whole_number

MAX_WORLDS = 10_000_000
MAX_BATCH_BYTES = 3 * 10**9
_ROWS = frozenset(("rewards", "terminated", "truncated", "success"))
_BY_ROLE = frozenset(("observations", "actions", "agent_rewards"))


class Step(NamedTuple):
    """A batch after a step. All but `observations` are [worlds]; `rewards` are the first side's."""

    observations: ByRole
    rewards: Array
    terminated: Mask
    truncated: Mask
    success: Mask


class BatchEnv:
    """Many worlds of one game. It never resets by itself, and the next call reuses its arrays.

    A game sets `Config`, and implements `_reset` and `_step`. These read `actions` and write
    `observations`, `rewards`, `terminated`, `truncated` and `success`. A finished world must stay
    as it is and earn nothing. The methods from `state` to `held_out_starts` are optional.
    """

    Config: ClassVar[type[GameConfig]]
    default_seat: ClassVar[str | None] = None
    """The learner's agent in the Gymnasium views; None is the first."""
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {}
    """Makers of scripted policies, by name. The first one supplies the default partners."""
    start_names: ClassVar[tuple[str, ...]] = ()
    score_name: ClassVar[str] = "return"
    # Each of these three is a class, or its "module:Class" path, which loads only when needed.
    viewer: ClassVar[str | type | None] = None
    """A `Viewer`. Without one, the agents' fields are drawn."""
    language_analysis: ClassVar[str | type | None] = None
    """An `analysis.Language`, for what only this game can say of its signals."""
    baseline_preset: ClassVar[str | type | None] = None
    """An `agents.Preset`, for defaults that suit this game better than the neutral ones."""
    backend: str = "compiled"

    observations: ByRole
    actions: ByRole
    agent_rewards: ByRole
    """By role, [worlds, agents]. Only roles that are paid apart have arrays to write to."""
    rewards: Array
    terminated: Mask
    truncated: Mask
    success: Mask

    def __init__(self, config: Any, num_worlds: int) -> None:
        self.config = config
        self.num_worlds = worlds = whole_number("the number of worlds", num_worlds, 1, MAX_WORLDS)
        self.contract = contract = Contract(config.roles())
        self.roles, self.seats = contract.roles, contract.seats
        observed = sum(role.count * role.observation_size for role in self.roles.values())
        choices = [each for role in self.roles.values() for each in role.choices * role.count]
        paid = sum(self.roles[name].count for name in contract.paid_apart)
        self.world_bytes = 40 + 4 * (observed + len(choices)) + 8 * paid + config.world_bytes()
        if worlds > (most := MAX_BATCH_BYTES // self.world_bytes):
            raise UsageError(
                f"a batch may take {MAX_BATCH_BYTES // 10**9} GB, which holds {most:,} worlds with "
                f"these options, not {worlds:,}; use fewer worlds"
            )
        # Worlds lie on the last axis, padded, so that kernels take them a block at a time.
        self.observation_rows = world_rows((observed,), worlds)
        self.action_rows = world_rows((len(choices),), worlds)
        self.reward_rows = world_rows((1 + paid,), worlds, np.float64)
        """The first side's reward, and then that of each agent that is paid apart."""
        self.flag_rows = world_rows((3,), worlds, np.bool_)
        self.flag_rows[TERMINATED, worlds:] = True  # the padding counts as finished worlds
        self.streams = np.zeros(worlds, np.uint64)
        self._choices = np.array(choices, np.float32)
        self._all_worlds = np.ones(worlds, np.bool_)
        self._started = False
        self._make_views()

    def _make_views(self) -> None:
        worlds, views = self.num_worlds, vars(self)
        views["observations"] = self._by_role(self.observation_rows, "observation_size")
        views["actions"] = self._by_role(self.action_rows, "action_size")
        self.reward_row = self.reward_rows[0]
        views["rewards"] = self.reward_row[:worlds]
        views["terminated"], views["truncated"], views["success"] = self.flag_rows[:, :worlds]
        paid, stop = {}, 1
        for name, role in self.roles.items():
            if name in self.contract.paid_apart:
                paid[name] = self.reward_rows[stop : (stop := stop + role.count), :worlds].T
            else:
                paid[name] = np.broadcast_to(self.rewards[:, None], (worlds, role.count))
        views["agent_rewards"] = Buffers(paid)
        self._agents_rows: dict[str | None, tuple[int, Array, Array]] = {
            None: (0, self.action_rows, self._choices)
        }
        stop = 0
        for agent, (name, _) in self.seats.items():
            own = slice(stop, stop := stop + self.roles[name].action_size)
            self._agents_rows[agent] = own.start, self.action_rows[own], self._choices[own]
        # Some observations are written only at reset, so an edit in place would corrupt the game.
        self._read_only = {name: seen.view() for name, seen in self.observations.items()}
        for seen in self._read_only.values():
            seen.flags.writeable = False

    def _by_role(self, rows: Array, size: str) -> Buffers:
        views, start = {}, 0
        for name, role in self.roles.items():
            stop = start + role.count * getattr(role, size)
            block = rows[start:stop].reshape(role.count, -1, rows.shape[1])
            views[name] = block[:, :, : self.num_worlds].transpose(2, 0, 1)
            start = stop
        return Buffers(views)

    def __setattr__(self, name: str, value: Any) -> None:
        """Assigning to one of the batch's arrays fills it, since others read it in place."""
        if name in _ROWS and name in vars(self):
            fill(name, getattr(self, name), value)
        elif name in _BY_ROLE and name in vars(self):
            for role, array in dict(value).items():
                getattr(self, name)[role] = array
        else:
            object.__setattr__(self, name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._make_views()  # copying made each view an array of its own

    # What users call

    def reset(
        self,
        seed: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        starts: Mapping[str, Any] | None = None,
    ) -> ByRole:
        """Start new episodes.

        Args:
            seed: One number, or one for each world. Worlds with equal seeds meet equal draws.
            mask: `[worlds]` of booleans, which pick the worlds to reset. The default is all.
            starts: What the episodes would otherwise draw, by name, for all worlds or for each.

        Returns:
            A `[worlds, agents, features]` array of observations for each role.
        """
        chosen = self._all_worlds if mask is None else self._checked_mask(mask)
        for name in starts or ():
            if name not in self.start_names:
                raise unknown("start", name, self.start_names)
        checked = self._check_starts(starts) if starts else {}
        if seed is None and not self._started:
            seed = secrets.randbits(63)  # not drawn earlier, or copies would share their episodes
        if seed is not None:
            seed_streams(self.streams, chosen, checked_seeds(seed, self.num_worlds))
        try:
            self._reset(chosen, checked)
        except BaseException:
            self._started = False
            raise
        _clear_outcomes(chosen, self.flag_rows, self.reward_rows)
        vars(self)["_started"] = True  # past __setattr__, which is slow
        return self.observe()

    def step(self, actions: Mapping[str, ArrayLike]) -> Step:
        """Advance every unfinished world. Continuous actions are clipped to their space.

        Args:
            actions: A `[worlds, agents, features]` array for each role.

        Returns:
            A `Step`.
        """
        if not self._started:
            self.require_reset()
        self.write_actions(actions, self.roles)
        return self.advance()

    def write_actions(self, actions: Mapping[str, ArrayLike], roles: Iterable[str]) -> None:
        """Copy some roles' actions into `self.actions`."""
        if not hasattr(actions, "keys"):
            raise UsageError(f"actions must be a dict with an array for: {', '.join(roles)}")
        for name in actions:
            if name not in self.roles:
                raise unknown("role", name, self.roles)
        for name in roles:
            if name not in actions:
                raise UsageError(f"no action was given for the role {name!r}")
            given, buffer = actions[name], self.actions[name]
            if type(given) is not np.ndarray or given.dtype.kind not in "fiub":
                given = as_numbers(f"the {name} action", given)
            if given.shape != buffer.shape:
                raise UsageError(
                    f"the {name} action has shape {given.shape}, but must be "
                    f"[worlds, agents, features] = {buffer.shape}"
                )
            buffer[...] = given

    def check_actions(self, agent: str | None = None) -> None:
        """Refuse NaN, or a choice that does not exist, in one agent's action or in any."""
        first, rows, choices = self._agents_rows[agent]
        row = _first_bad_row(rows, choices, self.num_worlds)
        if row >= 0:
            row += first
            agent = [name for name, (start, *_) in self._agents_rows.items() if start <= row][-1]
            count = int(self._choices[row])
            problem = f"must be a whole number from 0 to {count - 1}" if count else "contains NaN"
            raise UsageError(f"the action of {agent} {problem}")

    def advance(self) -> Step:
        """Step with the actions that the caller wrote into `self.actions`."""
        # Small batches spend most of their time here, so the checks are called only to fail.
        if (
            not self._started
            or _first_bad_row(self.action_rows, self._choices, self.num_worlds) >= 0
        ):
            self.require_reset()
            self.check_actions()
        try:
            self._step()
        except ValueError as error:
            if "read-only" in str(error):
                error.add_note("agent_rewards takes roles with own_reward=True or on another side")
            raise
        seen = self._read_only.copy()
        return Step._make((seen, self.rewards, self.terminated, self.truncated, self.success))

    def observe(self) -> ByRole:
        """The current observations, as read-only views."""
        return self._read_only.copy()

    @property
    def finished(self) -> Mask:
        return self.terminated | self.truncated

    def require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() before stepping the environment")

    def consecutive_seeds(self, seed: Any) -> Array | None:
        """seed, seed + 1, ...: how vector APIs seed their envs. A list of seeds stays as it is."""
        if seed is None:
            return None
        seeds = checked_seeds(seed, self.num_worlds)
        return seeds + np.arange(self.num_worlds, dtype=np.uint64) if len(seeds) == 1 else seeds

    # What a game's rules call

    def uniform(self, mask: Mask, count: int = 1) -> Array:
        """Draw numbers from [0, 1), each from its own world's stream.

        Args:
            mask: `[worlds]` of booleans.
            count: How many numbers each world draws.

        Returns:
            `[masked worlds, count]`.
        """
        draws = np.empty((self.num_worlds, count))
        fill_uniform(self.streams, self._checked_mask(mask, is_reset=False), draws)
        return draws[mask]

    def played(self, path: str) -> Array:
        """Read what was just done in a field of the action.

        Args:
            path: The field, as `"role.field"`.

        Returns:
            `[worlds, agents, size]`. Numbers are clipped to their range, and choices are whole
            numbers.
        """
        field = self.contract.acted_field(path)
        return field.read(self.actions[field.role])

    def set_field(self, path: str, values: ArrayLike | None, mask: Mask) -> None:
        """Let some worlds observe values in a field.

        Args:
            path: The field, as `"role.field"`.
            values: `[worlds]`, `[worlds, size]` or `[worlds, agents, size]`, with a row for every
                world. A choice is a whole number. `None` is all zeros.
            mask: `[worlds]` of booleans, which pick the worlds to change.
        """
        field = self.contract.observed_field(path)
        target = self.observations[field.role][..., field.features]
        if values is None:
            target[mask] = 0
            return
        given, shape = as_numbers(path, values), (*target.shape[:2], field.size)
        if given.shape[:1] != shape[:1] or given.size not in (
            shape[0] * shape[2],
            math.prod(shape),
        ):
            raise UsageError(f"{path} got shape {given.shape}, but takes {shape}")
        shown = given.reshape(self.num_worlds, -1, field.size)[mask]
        if field.choices and ((shown < 0) | (shown >= field.choices) | (shown % 1 != 0)).any():
            raise UsageError(f"{path} takes whole numbers from 0, below its number of choices")
        target[mask] = field.encode(shown)

    def _per_world(self, name: str, value: Any, shape: tuple[int, ...]) -> Array:
        """A start given for all worlds or for each, as [worlds, *shape]."""
        array = as_numbers(name, value)
        full = (self.num_worlds, *shape)
        if array.shape not in (shape, full):
            raise UsageError(f"{name} has shape {array.shape}, but must be {shape} or {full}")
        return array if array.shape == full else np.broadcast_to(array, full)

    def _checked_mask(self, mask: ArrayLike, is_reset: bool = True) -> Mask:
        array = np.array(mask, order="C")
        if array.dtype != np.bool_ or array.shape != (self.num_worlds,):
            raise UsageError(f"a mask must be {self.num_worlds} booleans, one for each world")
        if is_reset and not self._started and not array.all():
            raise UsageError("the first reset must cover every world")
        return array

    # What a game implements

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        raise NotImplementedError

    def _step(self) -> None:
        raise NotImplementedError

    def _check_starts(self, starts: Mapping[str, Any]) -> dict[str, Any]:
        return dict(starts)

    def state(self) -> Array:
        """Everything about each world, as [worlds, features]. By default, all observations."""
        return self.observation_rows[:, : self.num_worlds].T.copy()

    @functools.cached_property
    def state_space(self) -> Box:
        spaces = [self.roles[name].observation_space for name, _ in self.seats.values()]
        low, high = (np.hstack([getattr(each, end) for each in spaces]) for end in ("low", "high"))
        return Box(low.astype(np.float32), high.astype(np.float32))

    def scores(self, returns: Array) -> Array:
        """Put returns on the scale that results are reported on, which `score_name` names.

        Args:
            returns: `[episodes]`.
        """
        return returns

    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score of an episode."""
        return -math.inf, math.inf

    def chance(self, held_out: bool = False) -> float | None:
        """The best mean score without a channel, if it is known.

        Args:
            held_out: Whether it is for the held-out starts, and not for the test starts.
        """
        return None

    def speaker_meanings(self) -> dict[str, dict[str, Array]]:
        """What each speaking role has to convey now: named arrays, [worlds] or [worlds, agents]."""
        return {}

    def right_answers(self) -> dict[str, Array]:
        """For each "role.field" that holds a guess, what its last guess should be, a row a world.

        Only training reads these. No agent may be shown them.
        """
        return {}

    def channel_routes(self) -> dict[str, Array]:
        """Who was heard in the present observation, for each "role.field" where that varies.

        Each is [worlds, listeners, slots], holding a speaker's index or -1 for nobody. A field with
        several slots hears that many speakers side by side.
        """
        return {}

    def test_starts(self) -> dict[str, Array]:
        """The starts that a test should cycle through, if a game has few enough to list."""
        return {}

    def held_out_starts(self) -> dict[str, Array]:
        """The starts that the options keep out of training, if any."""
        return {}


@kernel
def _first_bad_row(actions: Array, choices: Array, worlds: int) -> int:
    for row in range(len(actions)):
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


@kernel
def _clear_outcomes(mask: Mask, flags: Mask, rewards: Array) -> None:
    for row in range(len(flags)):
        for world in range(len(mask)):
            flags[row, world] &= not mask[world]
    for row in range(len(rewards)):
        for world in range(len(mask)):
            rewards[row, world] = 0.0 if mask[world] else rewards[row, world]
