"""Anything that can play a game, as commands and analyses name it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agents.team import Team, load
from comm_envs.analysis.corpus import CORPUS_SUFFIXES
from comm_envs.core.policy import PolicyLike, scripted_names
from comm_envs.errors import UsageError, nearest
from comm_envs.registry import game_class, game_ids


class Player(NamedTuple):
    env_id: str
    policy: PolicyLike
    options: dict[str, Any]


def player(agent: Any, changes: Mapping[str, Any], env_id: str | None = None) -> Player:
    """A team, the path or name of a saved one, "ID[:TEAM]" for a scripted one, or any policy or
    scripted team's name in the game `env_id`. `changes` apply to the game's options."""
    if isinstance(agent, str) and not Path(agent).exists():
        game, _, name = agent.partition(":")
        if env_id and agent in scripted_names(game_class(env_id)):
            game, name = env_id, agent
        if game in game_ids():
            return _in_game(game, name or scripted_names(game_class(game))[0], changes)
        if nearest(game, game_ids(), cutoff=0.85) or game.rpartition("-v")[2].isdigit():
            game_class(game)  # raises the error that says what to type
    if isinstance(agent, Team | str | os.PathLike):
        team = (agent if isinstance(agent, Team) else load(agent)).with_options(**changes)
        return Player(team.env_id, team, team.options)
    if env_id is None:
        raise UsageError(f"a {type(agent).__name__} does not say what game it plays; pass env=ID")
    return _in_game(env_id, agent, changes)


def _in_game(env_id: str, policy: PolicyLike, options: Mapping[str, Any]) -> Player:
    game_class(env_id).Config.require_free_names()
    return Player(env_id, policy, game_class(env_id).Config.parse(options).as_dict())


def is_corpus_file(agent: Any) -> bool:
    if not isinstance(agent, str | os.PathLike):
        return False
    return Path(agent).suffix.lower() in CORPUS_SUFFIXES and not Path(agent).is_dir()
