"""Stand-ins for the separate envs that vector APIs let their users ask about."""

import dataclasses
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.spaces import Space

from comm_envs.adapters.common import metadata_of
from comm_envs.adapters.gallery import Gallery
from comm_envs.adapters.seats import Seats
from comm_envs.core.arrays import Array, Mask
from comm_envs.errors import UsageError


class SubEnv(gymnasium.Env[Any, Any]):
    """One world's attributes and picture. It moves only with its batch."""

    def __init__(self, gallery: Gallery, world: int, attributes: dict[str, Any]) -> None:
        self._gallery, self._world = gallery, world
        vars(self).update(attributes)

    def reset(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise UsageError("a batch has no separate envs to reset; use the vector env's reset()")

    def step(self, action: Any) -> NoReturn:
        raise UsageError("a batch has no separate envs to step; use the vector env's step()")

    def render(self) -> Any:
        return self._gallery.render_world(self._world)


class SubEnvs:
    """Makes each stand-in when it is first asked for, so that large batches pay nothing.

    `arguments` are those with which `gymnasium.make` would make one such env.
    """

    def __init__(
        self,
        seats: Seats,
        gallery: Gallery,
        spaces: tuple[Space[Any], Space[Any]],
        arguments: dict[str, Any],
        envs_per_world: int = 1,
    ) -> None:
        self._batch = batch = seats.batch
        self._gallery, self._envs_per_world = gallery, envs_per_world
        self._attributes = {
            "batch": batch,
            "observation_space": spaces[0],
            "action_space": spaces[1],
            "metadata": metadata_of(batch),
            "render_mode": arguments["render_mode"],
            "spec": dataclasses.replace(
                gymnasium.spec(arguments["env_id"]),
                max_episode_steps=seats.step_limit or batch.config.episode_steps,
                kwargs=arguments,
            ),
        }
        self._made: dict[int, SubEnv] = {}
        self._seeds = np.zeros(batch.num_worlds, np.uint64)
        self._seeded = np.zeros(batch.num_worlds, np.bool_)

    def __getitem__(self, index: int) -> SubEnv:
        if index not in self._made:
            self._made[index] = SubEnv(
                self._gallery, index // self._envs_per_world, self._attributes
            )
            self._seed(index, self._seeded)
        return self._made[index]

    def note_seeds(self, seeds: Array, mask: Mask) -> None:
        np.copyto(self._seeds, seeds, where=mask)
        self._seeded |= mask
        for index in self._made:
            self._seed(index, mask)

    def _seed(self, index: int, mask: Mask) -> None:
        world = index // self._envs_per_world
        if mask[world]:
            gymnasium.Env.reset(self._made[index], seed=int(self._seeds[world]))

    def set_attr(self, index: int, name: str, value: Any) -> None:
        if name in type(self._batch.config).model_fields:
            raise UsageError(
                f"{name} is an option, and a batch's options are fixed when it is made"
            )
        setattr(self[index], name, value)
