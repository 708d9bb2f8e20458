"""Turning what users type into Python values."""

import itertools
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from agents.cli.catalog import setting_rows
from agents.files import blaming, read_toml
from agents.runs.folder import read_request
from agents.runs.spec import make_spec, merged
from agents.team import load
from comm_envs.core.options import fold_keys
from comm_envs.core.policy import PolicyLike, scripted_names
from comm_envs.errors import UsageError
from comm_envs.registry import game_class, game_ids


def _value(text: str) -> Any:
    """A TOML value, a list without its brackets, or else plain text."""
    for attempt in (text, text.lower(), f"[{text}]" if text else "", "0" + text):
        try:
            return tomllib.loads(f"value = {attempt}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            continue
    return text


def assignments(flag: str, given: list[str] | None) -> dict[str, Any]:
    values = {}
    for each in given or []:
        name, equals, text = each.partition("=")
        if not equals or not text.strip():
            raise UsageError(f"{flag} takes NAME=VALUE, not {each!r}")
        values[name.strip()] = _value(text.strip())
    return fold_keys(values)


def run_request(config: Path | None, typed: dict[str, Any]) -> dict[str, Any]:
    """A config file's request, overridden by what was typed."""
    typed = {key: value for key, value in typed.items() if value is not None}
    if misplaced := typed["options"].keys() & {row["setting"] for row in setting_rows()}:
        name = min(misplaced)
        raise UsageError(f"{name} is a setting of the algorithm: use --tune {name}=...")
    if config is None:
        return merged({}, typed)
    stored = read_request(config) if config.suffix.lower() == ".json" else read_toml(config)
    with blaming(config):
        request = merged({}, stored)
    try:
        make_spec(merged(request, typed))
    except UsageError as error:
        raise UsageError(f"{error} (with {config})") from None
    return merged(request, typed)


def unused_folder(stem: str) -> Path:
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := Path("runs", name)).exists())


class Player(NamedTuple):
    env_id: str
    policy: PolicyLike
    options: dict[str, Any]


def player(agent: str, changes: list[str] | None) -> Player:
    """A saved team, or "ID" or "ID:NAME" for a game's scripted one, with `--set` applied."""
    options = assignments("--set", changes)
    env_id, _, name = agent.partition(":")
    if env_id in game_ids() and not Path(agent).exists():
        game = game_class(env_id)
        return Player(env_id, name or scripted_names(game)[0], game.Config.parse(options).as_dict())
    team = load(agent).with_options(**options)
    return Player(team.env_id, team, team.options)
