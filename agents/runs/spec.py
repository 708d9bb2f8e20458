"""Everything that decides a run's result."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from agents.evolution.learner import Evolution
from agents.evolvers import ALGORITHMS
from agents.learner import Learner
from agents.task import make_task
from comm_envs.core.options import Options, fold_keys, option
from comm_envs.core.seeds import MAX_SEED
from comm_envs.errors import UsageError, unknown
from comm_envs.registry import game_class

MAX_GENERATIONS = 10_000_000

TRAINING_ALGORITHM = "ppo"
LEARNERS = {TRAINING_ALGORITHM: "agents.training.learner:Training"}
"""The algorithms that are not evolvers, each with the "module:Class" path of its `Learner`."""


def learner_class(algorithm: str) -> type[Learner]:
    if algorithm in LEARNERS:
        return pkgutil.resolve_name(LEARNERS[algorithm])
    if algorithm not in ALGORITHMS:
        raise unknown("algorithm", algorithm, [*ALGORITHMS, *LEARNERS])
    return Evolution


class _Request(Options):
    env: str
    algorithm: str | None = option(None, "", min_length=1)
    seed: int = option(0, "", ge=0, le=MAX_SEED)
    generations: int | None = option(None, "", ge=1, le=MAX_GENERATIONS)
    options: dict[str, Any] = option({}, "")
    settings: dict[str, Any] = option({}, "")


class RunSpec(_Request):
    """A run's game options and algorithm settings, with every default filled in."""

    algorithm: str
    generations: int


def make_spec(request: Mapping[str, Any]) -> RunSpec:
    """Check a request for a run, and give a `RunSpec` with every default filled in.

    Args:
        request: A dict with `env`, and optionally `algorithm`, `seed`, `generations`, `options` and
            `settings`.
    """
    return _spec(request, is_stored=False)


def stored_spec(request: Mapping[str, Any]) -> RunSpec:
    """Like `make_spec` for a run that exists, which must open even if it could not begin today."""
    return _spec(request, is_stored=True)


def _spec(request: Mapping[str, Any], is_stored: bool) -> RunSpec:
    asked = _Request.parse(request, "key")
    if isinstance(named := fold_keys(request).get("algorithm"), str):
        learner_class(named.lower())  # "none" is no algorithm
    options = (
        game_class(asked.env).Config.without_idle(asked.options) if is_stored else asked.options
    )
    task = make_task(asked.env, **options)
    if not is_stored:
        task.config.require_free_names()
    algorithm = (asked.algorithm or task.preset.algorithm).lower()
    given = merged({}, asked.settings)
    plan = learner_class(algorithm).make_plan(task, algorithm, given, asked.generations, is_stored)
    return RunSpec(
        env=asked.env,
        algorithm=algorithm,
        seed=asked.seed,
        generations=min(plan.generations, MAX_GENERATIONS),
        options=task.config.as_dict(),
        settings=plan.settings,
    )


def as_request(spec: RunSpec) -> dict[str, Any]:
    """A spec without its defaults, so that these follow the options if those are changed."""

    def changes(values: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
        return {
            key: changes(v, usual[key]) if isinstance(usual.get(key), dict) else v
            for key, v in values.items()
            if key not in usual or v != usual[key]
        }

    essentials = {key: spec.as_dict()[key] for key in ("env", "algorithm", "options")}
    request = essentials | changes(spec.as_dict(), stored_spec(essentials).as_dict())
    request.pop("settings", None)
    # Some defaults follow the budget or other settings, so settings are named in turns.
    while (
        fuller := merged(request, changes(spec.as_dict(), stored_spec(request).as_dict()))
    ) != request:
        request = fuller
    return request


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table. Dots in a name reach into tables."""
    result = fold_keys(base)
    for name, value in fold_keys(changes).items():
        name, dot, rest = name.partition(".")
        if dot:
            value = {rest: value}
        if isinstance(value, Mapping):
            inner = result.get(name, {})
            if not isinstance(inner, Mapping):
                raise UsageError(f"{name} is given both as a value and as a table")
            value = merged(inner, value)
        result[name] = value
    return result
