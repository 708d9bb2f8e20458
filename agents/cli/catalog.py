"""What the package offers, as tables for `comm-envs list` and for the manual."""

import inspect
import json
from typing import Any, get_args

from agents.evolvers import ALGORITHMS, evolver_class
from agents.files import read_document
from agents.presets.neutral import Preset
from agents.runs.spec import TRAINING_ALGORITHM, make_spec, stored_spec
from agents.team import PRETRAINED, pretrained_names
from agents.training.settings import TrainingSettings
from comm_envs.core.policy import scripted_names
from comm_envs.core.tables import Rows
from comm_envs.registry import game_class, game_ids, resolved


def _typed(value: Any) -> str:
    return "none" if value is None else json.dumps(value, default=str).strip('"')


def _first_line(owner: type) -> str:
    return (inspect.getdoc(owner) or "").partition("\n")[0]


def _limits(field: Any) -> str:
    choices = [
        arg for kind in (field.annotation, *get_args(field.annotation)) for arg in get_args(kind)
    ]
    if choices and all(isinstance(choice, str) for choice in choices):
        return ", ".join(choices)
    bounds = {
        name: getattr(rule, name)
        for rule in field.metadata
        for name in ("ge", "gt", "le")
        if hasattr(rule, name)
    }
    low = (
        f"over {bounds['gt']:g}"
        if "gt" in bounds
        else f"{bounds['ge']:g}"
        if "ge" in bounds
        else ""
    )
    return low and (f"{low} to {bounds['le']:,.7g}" if "le" in bounds else f"{low} or more")


def option_rows(env_id: str) -> Rows:
    return [
        {
            "option": name,
            "default": _typed(field.default),
            "values": _limits(field),
            "meaning": field.description,
        }
        for name, field in game_class(env_id).Config.model_fields.items()
    ]


def setting_rows() -> Rows:
    fields = {algorithm: evolver_class(algorithm).Settings.model_fields for algorithm in ALGORITHMS}
    rows = []
    for name, field in {
        name: field for own in fields.values() for name, field in own.items()
    }.items():
        if field.description is None:
            continue
        users = [algorithm for algorithm, own in fields.items() if name in own]
        owners = "all" if len(users) == len(fields) else ", ".join(users)
        rows.append(
            {"setting": name, "for": owners, "values": _limits(field), "meaning": field.description}
        )
    return rows


def training_rows() -> Rows:
    return [
        {"setting": name, "values": _limits(field), "meaning": field.description}
        for name, field in TrainingSettings.model_fields.items()
    ]


def training_default_rows() -> Rows:
    """Each setting of PPO, in each of our games with its default options."""
    ours = [each for each in game_ids() if game_class(each).__module__.startswith("comm_envs.")]
    specs = [stored_spec({"env": each, "algorithm": TRAINING_ALGORITHM}) for each in ours]
    values = {spec.env: {"generations": spec.generations} | spec.settings for spec in specs}
    return [
        {"setting": key} | {env: _typed(own.get(key, "")) for env, own in values.items()}
        for key in ("generations", *TrainingSettings.model_fields)
    ]


def default_rows(env_id: str) -> Rows:
    """Each setting's default under each algorithm."""
    specs = {name: make_spec({"env": env_id, "algorithm": name}) for name in ALGORITHMS}
    values = {
        name: {"generations": spec.generations} | spec.settings for name, spec in specs.items()
    }
    names = dict.fromkeys(key for own in values.values() for key in own if key != "neat")
    return [
        {"setting": key}
        | {name: _typed(own[key]) if key in own else "" for name, own in values.items()}
        for key in names
    ]


def pretrained_rows() -> Rows:
    saved = {
        name: read_document(PRETRAINED / f"{name}.json", "champion") for name in pretrained_names()
    }
    return [{"name": name, "made by": own["origin"]["command"]} for name, own in saved.items()]


def sections() -> dict[str, Rows]:
    games = [
        {
            "id": env_id,
            "algorithm": resolved(game_class(env_id).baseline_preset or Preset).algorithm,
            "scripted teams": ", ".join(scripted_names(game_class(env_id))),
            "game": _first_line(game_class(env_id)),
        }
        for env_id in game_ids()
    ]
    return {
        "Environments": games,
        **{f"Options of {env_id} (--set)": option_rows(env_id) for env_id in game_ids()},
        "Algorithms": [
            {"name": name, "method": _first_line(evolver_class(name))} for name in ALGORITHMS
        ],
        "Settings of the algorithms (--tune)": setting_rows(),
        "Settings of train, whose algorithm is ppo (--tune)": training_rows(),
        "Pretrained teams": pretrained_rows(),
    }
