"""Gymnasium's vector API, native over one batch."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from comm_envs.adapters.common import METADATA, starts_from
from comm_envs.adapters.gallery import Gallery
from comm_envs.adapters.seats import Seats
from comm_envs.core.batch import Array
from comm_envs.core.policy import PolicyLike
from comm_envs.registry import make_batch


class NativeVectorEnv(VectorEnv):
    """A finished world resets on the next step, and env i is seeded with seed + i, as Gymnasium's
    own vector envs do."""

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        env_id: str,
        num_envs: int,
        seat: str | None = None,
        partner: PolicyLike | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.closed = True  # or Gymnasium would close an env whose options were refused
        self.batch = make_batch(env_id, num_envs, **options)
        self.num_envs = self.batch.num_worlds
        self._seats = Seats(self.batch, seat, partner)
        self.single_observation_space = self._seats.observation_space
        self.single_action_space = self._seats.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode = render_mode
        self._gallery = Gallery(self.batch, render_mode)
        self._everywhere = np.ones(self.num_envs, np.bool_)
        self.closed = False

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        options = dict(options or {})
        mask = options.pop("reset_mask", self._everywhere)
        self._seats.reset(
            self.batch.consecutive_seeds(seed), mask, starts_from(self.batch, options)
        )
        self._gallery.update(self.batch, mask)
        return self._seats.observations(), self._info()

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        due = self.batch.finished
        step = self._seats.step(actions)
        self._gallery.update(self.batch)
        if np.count_nonzero(due):
            self._seats.reset(None, due)
            self._gallery.update(self.batch, due)
        return (
            self._seats.observations(),
            step.rewards.copy(),
            step.terminated.copy(),
            step.truncated.copy(),
            self._info(),
        )

    def _info(self) -> dict[str, Any]:
        return {"success": self.batch.success.copy(), "_success": self._everywhere.copy()}

    def render(self) -> tuple[Any, ...] | None:
        return self._gallery.render() or None

    def close_extras(self, **kwargs: Any) -> None:
        self._gallery.close()
