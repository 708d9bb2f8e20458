"""Stable-Baselines3's VecEnv, native over one batch. Importing this needs stable-baselines3."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from comm_envs.adapters.common import metadata_of, starts_from
from comm_envs.adapters.gallery import Gallery
from comm_envs.adapters.seats import Seats
from comm_envs.adapters.subenvs import SubEnvs
from comm_envs.core.arrays import Array, as_numbers
from comm_envs.core.policy import PolicyLike
from comm_envs.errors import UsageError
from comm_envs.registry import make_batch


class SB3VecEnv(VecEnv):
    """A game as a Stable-Baselines3 vector env.

    Finished episodes report `episode` and `is_success`, which SB3 logs without a Monitor.

    Args:
        env_id: The game's id.
        num_worlds: The number of worlds.
        seat: The learner's agent. With `"all"`, each agent of each world is one env, so that one
            policy drives them all.
        partner: Plays the other agents. The default is the game's first scripted team.
        render_mode: `"rgb_array"`, `"human"` or `None`.
        max_episode_steps: Truncates episodes, as `TimeLimit` does.
        **options: The game's options.
    """

    def __init__(
        self,
        env_id: str,
        num_worlds: int,
        seat: str | None = None,
        partner: PolicyLike | None = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.batch = batch = make_batch(env_id, num_worlds, **options)
        self._seats = seats = Seats(batch, seat, partner, max_episode_steps)
        self._gallery = Gallery(batch, render_mode)
        self.render_mode = render_mode
        self._lengths = np.zeros(batch.num_worlds, np.int64)
        if seat != "all":
            self._agents, spaces = 1, (seats.observation_space, seats.action_space)
        elif len(batch.roles) == 1:
            (role,) = batch.roles.values()
            self._agents, spaces = role.count, (role.observation_space, role.action_space)
        else:
            raise UsageError(f"one policy cannot play {' and '.join(batch.roles)}; pick a seat")
        self._returns = np.zeros((batch.num_worlds, self._agents))
        arguments = {"env_id": env_id, "seat": seat, "partner": partner, "render_mode": render_mode}
        self._envs = SubEnvs(seats, self._gallery, spaces, arguments | options, self._agents)
        super().__init__(batch.num_worlds * self._agents, *spaces)
        self.metadata = metadata_of(batch)

    def reset(self) -> Array:
        seeds = self.batch.consecutive_seeds(self._seeds[0])
        self._seats.reset(seeds, starts=starts_from(self.batch, self._options[0]))
        everywhere = np.ones(self.batch.num_worlds, np.bool_)
        if seeds is not None:
            self._envs.note_seeds(seeds, everywhere)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self._gallery.update(self.batch, everywhere)
        return self._observations()

    def set_options(self, options: Any = None) -> None:
        if isinstance(options, list):
            raise UsageError("set_options takes one dict, whose starts may differ by world")
        super().set_options(options)

    def _observations(self) -> Array:
        return self._seats.observations().reshape(self.num_envs, -1)

    def step_async(self, actions: Array) -> None:
        given = as_numbers("the actions", actions)
        if given.shape[:1] != (self.num_envs,):
            raise UsageError(f"the actions have shape {given.shape}, for {self.num_envs} envs")
        stacked = (self.batch.num_worlds, self._agents, *given.shape[1:])
        self._actions = given.reshape(stacked) if self._seats.seat == "all" else given

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        step, agents = self._seats.step(self._actions), self._agents
        self._gallery.update(self.batch)
        earned = step.rewards[:, None]
        if self._seats.seat == "all":
            (earned,) = self.batch.agent_rewards.values()
        self._returns += earned
        self._lengths += 1
        rewards, finished = earned.astype(np.float32).ravel(), self.batch.finished
        observations = self._observations()
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if np.count_nonzero(finished):
            columns = (self._lengths, step.success, step.truncated & ~step.terminated)
            ends = zip(
                self._returns[finished].ravel().tolist(),
                *(column[finished].repeat(agents).tolist() for column in columns),
                strict=True,
            )
            envs = finished.repeat(agents).nonzero()[0].tolist()
            for env, (total, length, success, truncated) in zip(envs, ends, strict=True):
                infos[env] = {
                    "terminal_observation": observations[env],
                    "TimeLimit.truncated": truncated,
                    "success": success,
                    "is_success": success,
                    "episode": {"r": total, "l": length},
                }
            self._returns[finished] = self._lengths[finished] = 0
            self._seats.reset(None, finished)
            self._gallery.update(self.batch, finished)
            observations = self._observations()
        return observations, rewards, finished.repeat(agents), infos

    def get_images(self) -> Sequence[Array]:
        return self._gallery.render()

    def close(self) -> None:
        self._gallery.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "render_mode":  # VecEnv asks every env for it, however many there are
            return [self.render_mode for _ in self._indices(indices)]
        return [getattr(self._envs[index], attr_name) for index in self._indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for index in self._indices(indices):
            self._envs.set_attr(index, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def _indices(self, indices: Any) -> list[int]:
        """Counted from the start, as negative ones are allowed."""
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        # It reports episodes as a Monitor does, which `evaluate_policy` asks about.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]
