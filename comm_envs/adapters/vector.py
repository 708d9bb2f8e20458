"""Gymnasium's vector API, native over one batch."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from comm_envs.adapters.common import metadata_of, starts_from
from comm_envs.adapters.gallery import Gallery
from comm_envs.adapters.seats import Seats
from comm_envs.adapters.subenvs import SubEnvs
from comm_envs.core.arrays import Array, Mask
from comm_envs.core.policy import PolicyLike
from comm_envs.errors import UsageError, unknown
from comm_envs.registry import make_batch

_SAME_STEP = AutoresetMode.SAME_STEP  # looking up an enum's member is slow


class NativeVectorEnv(VectorEnv):
    """Does what Gymnasium's `SyncVectorEnv` does over single envs.

    `copy` and `disable_env_checker` are taken as there, but it always copies and has no checker.
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int,
        seat: str | None = None,
        partner: PolicyLike | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        self.closed = True  # or Gymnasium would close an env whose options were refused
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.batch = make_batch(env_id, num_envs, **options)
        self.num_envs = self.batch.num_worlds
        self.metadata = {**metadata_of(self.batch), "autoreset_mode": self.autoreset_mode}
        self._seats = seats = Seats(self.batch, seat, partner, max_episode_steps)
        spaces = (seats.observation_space, seats.action_space)
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode = render_mode
        self._gallery = Gallery(self.batch, render_mode)
        arguments = {"env_id": env_id, "seat": seat, "partner": partner, "render_mode": render_mode}
        self._envs = SubEnvs(seats, self._gallery, spaces, arguments | options)
        self._everywhere = np.ones(self.num_envs, np.bool_)
        self._started = False
        self.closed = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        options = dict(options or {})
        mask = np.array(options.pop("reset_mask", self._everywhere))
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,) or not mask.any():
            raise UsageError(f"reset_mask must be {self.num_envs} booleans, at least one true")
        starts = starts_from(self.batch, options)
        seeds, has_seed = self._seeds(seed)
        if seeds is not None and (seeded := mask & has_seed).any():
            self._seats.reset(seeds, seeded, starts)
            self._envs.note_seeds(seeds, seeded)
        if (unseeded := mask & ~has_seed).any():
            self._seats.reset(None, unseeded, starts)
        self._started = True
        self._gallery.update(self.batch, mask)
        return self._seats.observations(), self._info_of(mask)

    def _seeds(self, seed: Any) -> tuple[Array | None, Mask]:
        """A seed for each world, and which of them count. A world without one keeps its stream."""
        if not isinstance(seed, list | tuple):
            return self.batch.consecutive_seeds(seed), self._everywhere & (seed is not None)
        seeds = self.batch.consecutive_seeds(
            [secrets.randbits(62) if each is None else each for each in seed]
        )
        return seeds, np.array([each is not None or not self._started for each in seed])

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        due = self.batch.finished
        is_due = bool(np.count_nonzero(due))
        if is_due and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f"env {due.argmax()} has finished: reset it with a reset_mask")
        step = self._seats.step(actions, idle=due if is_due else None)
        self._gallery.update(self.batch)
        if is_due:
            self._restart(due)
        rewards = step.rewards.copy()
        terminated, truncated = step.terminated.copy(), step.truncated.copy()
        info = {}
        if self.autoreset_mode is _SAME_STEP and (ended := self.batch.finished).any():
            info = self._final_info(ended)
            self._restart(ended)
        info["success"], info["_success"] = step.success.copy(), self._everywhere.copy()
        return self._seats.observations(), rewards, terminated, truncated, info

    def _restart(self, mask: Mask) -> None:
        self._seats.reset(None, mask)
        self._gallery.update(self.batch, mask)

    def _info_of(self, mask: Mask) -> dict[str, Any]:
        return {"success": self.batch.success & mask, "_success": mask.copy()}

    def _final_info(self, ended: Mask) -> dict[str, Any]:
        observations = np.full(self.num_envs, None, object)
        for world in ended.nonzero()[0].tolist():
            observations[world] = self._seats.observations(world)
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": self._info_of(ended),
            "_final_info": ended.copy(),
        }

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.get_attr("np_random_seed")

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        return self.get_attr("np_random")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute, or the result of calling it."""
        found = (getattr(self._envs[index], name) for index in range(self.num_envs))
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set one value on every env, or one of a list or tuple on each."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise UsageError(f"set_attr got {len(values)} values for {self.num_envs} envs")
        for index, value in enumerate(values):
            self._envs.set_attr(index, name, value)

    def render(self) -> tuple[Any, ...]:
        return self._gallery.render() or (None,) * self.num_envs

    def close_extras(self, **kwargs: Any) -> None:
        self._gallery.close()


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset_mode", mode, [each.value for each in AutoresetMode]) from None
