"""Game ids, and their registration with Gymnasium and PettingZoo."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from comm_envs.errors import unknown

if TYPE_CHECKING:
    from comm_envs.core.batch import BatchEnv

_GAMES: dict[str, str | type[BatchEnv]] = {}


def register_game(env_id: str, game: str | type[BatchEnv]) -> None:
    """Offer a `BatchEnv` subclass, or its "module:Class" path, through every interface."""
    _GAMES[env_id] = game
    kwargs = {"env_id": env_id}
    gymnasium.register(
        env_id,
        entry_point="comm_envs.adapters.single:SingleAgentEnv",
        vector_entry_point="comm_envs.adapters.vector:NativeVectorEnv",
        kwargs=kwargs,
    )
    pettingzoo.register("parallel", env_id, "comm_envs.adapters.parallel:Parallel", kwargs=kwargs)
    pettingzoo.register("aec", env_id, "comm_envs.adapters.aec:AEC", kwargs=kwargs)


def game_ids() -> list[str]:
    return list(_GAMES)


def game_class(env_id: str) -> type[BatchEnv]:
    if env_id not in _GAMES:
        raise unknown("environment", env_id, _GAMES)
    game = _GAMES[env_id]
    return pkgutil.resolve_name(game) if isinstance(game, str) else game


def make_batch(env_id: str, num_worlds: int, **options: Any) -> BatchEnv:
    """`num_worlds` independent copies of a game, stepped together."""
    game = game_class(env_id)
    return game(game.Config.parse(options), num_worlds)


def make_reference(env_id: str, num_worlds: int, **options: Any) -> BatchEnv:
    """Like `make_batch`, but on the game's reference back end unless the options name another."""
    game = game_class(env_id)
    return game(game.Config.parse(options).reference(), num_worlds)
