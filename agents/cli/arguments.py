"""Turning what users type into Python values."""

import itertools
import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from agents.cli.catalog import option_rows, setting_rows
from agents.files import read_toml
from agents.runs.folder import read_config
from agents.runs.spec import RunSpec, as_request, make_spec, merged
from agents.team import load
from comm_envs.core.options import fold_keys
from comm_envs.core.policy import PolicyLike, scripted_names
from comm_envs.errors import UsageError, nearest, unknown
from comm_envs.registry import game_class, game_ids


def _value(text: str) -> Any:
    """A TOML value, where a list may lack its brackets and text its quotes."""
    number = re.sub(r"^([+-]?)\.(?=\d)", r"\g<1>0.", text)  # TOML refuses .5
    for attempt in (text, number.lower(), f"[{text}]"):
        try:
            (value,) = tomllib.loads(f"value = {attempt}").values()
        except (ValueError, RecursionError):
            continue
        return value
    items = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    if ("," in items or items != text) and "[" not in items and not os.path.exists(text):  # noqa: PTH110
        return [_value(item.strip()) for item in items.split(",") if item.strip()]
    return text


def assignments(flag: str, given: list[str] | None) -> dict[str, Any]:
    values = {}
    for each in given or []:
        name, equals, text = each.partition("=")
        if not equals or not text.strip():
            raise UsageError(f"{flag} takes NAME=VALUE, not {each!r}")
        values[name.strip()] = _value(text.strip())
    return fold_keys(values)


def run_spec(config: Path | None, typed: dict[str, Any]) -> RunSpec:
    """The run that a config file asks for, overridden by what was typed."""
    typed = merged({}, {key: value for key, value in typed.items() if value is not None})
    _point_out_misplaced(typed)
    if config is None:
        return make_spec(typed)
    is_stored = config.suffix.lower() == ".json"
    request = as_request(read_config(config)) if is_stored else read_toml(config)
    try:
        request = merged({}, request)
        if isinstance(shared := typed["settings"].get("neat"), dict):
            request = _without_in_roles(request, shared.keys())
        return make_spec(merged(request, typed))
    except UsageError as error:
        raise UsageError(f"{error} (with {config})") from None


def _without_in_roles(table: dict[str, Any], keys: Any, depth: int = 0) -> dict[str, Any]:
    """Drop `keys` from each settings.neat.ROLE, where they would beat a flag for all roles."""
    return {
        key: _without_in_roles(value, keys, depth + 1) if isinstance(value, dict) else value
        for key, value in table.items()
        if depth != 3 or key not in keys
    }


def _point_out_misplaced(typed: dict[str, Any]) -> None:
    homes = {row["setting"]: "--tune {}=..." for row in setting_rows()}
    homes |= {row["option"]: "--set {}=..." for game in game_ids() for row in option_rows(game)}
    homes |= dict.fromkeys(("algorithm", "seed", "generations"), "--{} ...")
    for flag, table in (("--set", "options"), ("--tune", "settings")):
        for name in typed[table]:
            if not homes.get(name, flag).startswith(flag):
                raise UsageError(f"{flag} does not take {name}: use {homes[name].format(name)}")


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
    if nearest(env_id, game_ids(), cutoff=0.85) and not Path(agent).exists():
        raise unknown("environment", env_id, game_ids())
    team = load(agent).with_options(**options)
    return Player(team.env_id, team, team.options)
