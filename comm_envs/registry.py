"""Game ids, and their registration with Gymnasium and PettingZoo."""

from __future__ import annotations

import functools
import pkgutil
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from comm_envs.errors import UsageError, unknown

if TYPE_CHECKING:
    from comm_envs.core.batch import BatchEnv

ENTRY_POINT_GROUP = "comm_envs.games"

_GAMES: dict[str, str | type[BatchEnv]] = {}


def register_game(env_id: str, game: str | type[BatchEnv]) -> None:
    """Offer a game through every interface and command.

    Args:
        env_id: A new id, such as `"Colors-v0"`.
        game: A subclass of `BatchEnv`, or its `"module:Class"` path.
    """
    is_new, _GAMES[env_id] = env_id not in _GAMES, game
    if not is_new:
        return  # the libraries hold only the id
    kwargs = {"env_id": env_id}
    gymnasium.register(
        env_id,
        entry_point="comm_envs.adapters.single:SingleAgentEnv",
        vector_entry_point="comm_envs.adapters.vector:NativeVectorEnv",
        kwargs=kwargs,
    )
    pettingzoo.register("parallel", env_id, "comm_envs.adapters.parallel:Parallel", kwargs=kwargs)
    pettingzoo.register("aec", env_id, "comm_envs.adapters.aec:AEC", kwargs=kwargs)


@functools.cache
def _register_installed() -> None:
    """Not done on import, since reading every package's metadata takes ten times as long."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        if entry.name not in _GAMES:
            register_game(entry.name, entry.value)


def game_ids() -> list[str]:
    """List the ids of all games, after registering those of installed packages."""
    _register_installed()
    return list(_GAMES)


def resolved(named: str | type) -> Any:
    """A class that code has named, by itself or by its path. Never pass text from a file."""
    return pkgutil.resolve_name(named) if isinstance(named, str) else named


def game_class(env_id: str) -> type[BatchEnv]:
    from comm_envs.core.batch import BatchEnv

    if env_id not in _GAMES and env_id not in game_ids():
        raise UsageError(
            f"{unknown('environment', env_id, _GAMES)} (for a game of your own, add "
            "--import MODULE to the command, or import its module first in Python)"
        )
    try:
        game = resolved(_GAMES[env_id])
    except (ImportError, AttributeError) as error:
        raise UsageError(f"{env_id} is registered as {_GAMES[env_id]}, but {error}") from error
    if not (isinstance(game, type) and issubclass(game, BatchEnv) and hasattr(game, "Config")):
        raise UsageError(f"{env_id} must name a subclass of BatchEnv that has a Config")
    return game


def make_batch(env_id: str, num_worlds: int, **options: Any) -> BatchEnv:
    """Make many independent worlds of a game, which are stepped together.

    Args:
        env_id: The game's id.
        num_worlds: The number of worlds.
        **options: The game's options.
    """
    game = game_class(env_id)
    return game(game.Config.parse(options), num_worlds)


def make_reference(env_id: str, num_worlds: int, **options: Any) -> BatchEnv:
    """Like `make_batch`, but on the game's reference back end unless the options name another."""
    game = game_class(env_id)
    return game(game.Config.parse(options).reference(), num_worlds)
