"""Turning what users type into Python values."""

import itertools
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from agents.cli.catalog import setting_rows, training_rows
from agents.cli.imports import policy_maker
from agents.files import read_toml
from agents.players import Player, player
from agents.runs.folder import read_config
from agents.runs.spec import RunSpec, as_request, make_spec, merged
from comm_envs.core.options import fold_keys
from comm_envs.errors import UsageError
from comm_envs.registry import game_class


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
    options = set(game_class(typed["env"]).Config.model_fields) if "env" in typed else set()
    settings = (
        {row["setting"] for row in (*setting_rows(), *training_rows())}
        if typed["options"] or typed["settings"]
        else set()
    )
    homes = dict.fromkeys(settings, "--tune {}=...") | dict.fromkeys(options, "--set {}=...")
    homes = dict.fromkeys(("algorithm", "seed", "generations"), "--{} ...") | homes
    for flag, table, own in (("--set", "options", options), ("--tune", "settings", settings)):
        for name in typed[table].keys() - own:
            if name in homes and "env" in typed:
                raise UsageError(f"{flag} does not take {name}: use {homes[name].format(name)}")


def unused_folder(stem: str) -> Path:
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := Path("runs", name)).exists())


def named_player(agent: str, changes: list[str] | None, policy: str | None) -> Player:
    """What AGENT stands for, with `--set` applied. With `--policy`, AGENT is a game's id."""
    options = assignments("--set", changes)
    if policy is None:
        return player(agent, options)
    maker = policy_maker(policy)  # first, since its module may register the game
    return player(maker(game_class(agent).Config.parse(options)), options, agent)
