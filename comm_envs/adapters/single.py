"""Gymnasium's single-agent API."""

import dataclasses
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded

from comm_envs.adapters.common import RENDER_MODES, make_viewer, metadata_of, starts_from
from comm_envs.adapters.seats import Seats
from comm_envs.core.arrays import Array
from comm_envs.core.policy import PolicyLike
from comm_envs.registry import make_reference


class SingleAgentEnv(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012
    _spec: EnvSpec | None = None

    def __init__(
        self,
        env_id: str,
        seat: str | None = None,
        partner: PolicyLike | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.batch = make_reference(env_id, 1, **options)
        self._seats = Seats(self.batch, seat, partner)
        self.observation_space = self._seats.observation_space
        self.action_space = self._seats.action_space
        self.metadata = metadata_of(self.batch)
        self.render_mode = render_mode
        self._viewer = make_viewer(self.batch, render_mode)
        self._running = False

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # Wrappers look here for an episode's length. It depends on the options, so it cannot be
        # registered with the id.
        if spec is not None and spec.max_episode_steps is None:
            spec = dataclasses.replace(spec, max_episode_steps=self.batch.config.episode_steps)
        self._spec = spec

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._seats.reset(seed, starts=starts_from(self.batch, options))
        super().reset(seed=None if seed is None else int(seed))
        self._running = True
        if self._viewer:
            self._viewer.begin(self.batch)
        return self._seats.observations(0), {"success": False}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise ResetNeeded("no episode is running: call reset() before step()")
        reward = self._seats.step(action, 0).rewards.item()
        terminated, truncated, success = self.batch.flag_rows[:, 0].tolist()
        self._running = not (terminated or truncated)
        if self._viewer:
            self._viewer.follow(self.batch)
        return self._seats.observations(0), reward, terminated, truncated, {"success": success}

    def render(self) -> Array | None:
        return self._viewer.render() if self._viewer else None

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
