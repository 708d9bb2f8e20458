"""Everything that decides a run's result."""

from collections.abc import Mapping
from typing import Any

from agents.evolvers import evolver_class
from agents.tasks import make_task
from comm_envs.core.options import Options, fold_keys, option
from comm_envs.core.seeds import MAX_SEED
from comm_envs.errors import UsageError

MAX_GENERATIONS = 10_000_000


class _Request(Options):
    env: str
    algorithm: str | None = None
    seed: int = option(0, "", ge=0, le=MAX_SEED)
    generations: int | None = option(None, "", ge=1, le=MAX_GENERATIONS)
    options: dict[str, Any] = option({}, "")
    settings: dict[str, Any] = option({}, "")


class RunSpec(_Request):
    """A run's game options and algorithm settings, with every default filled in."""

    algorithm: str
    generations: int


def make_spec(request: Mapping[str, Any]) -> RunSpec:
    """Check and complete `env`, `algorithm`, `seed`, `generations`, `options` and `settings`."""
    asked = _Request.parse(request, "key")
    task = make_task(asked.env, **asked.options)
    algorithm = (asked.algorithm or task.default_algorithm).lower()
    kind = evolver_class(algorithm).Settings
    defaults = dict(task.defaults(algorithm))
    generations = defaults.pop("generations")
    settings = kind.parse(defaults | merged({}, asked.settings), f"{algorithm} setting")
    # Refuses more episodes than a team can play, before any run starts.
    task.trials(max(settings.trials, settings.validation_trials * bool(settings.validate_every)))
    return RunSpec(
        env=asked.env,
        algorithm=algorithm,
        seed=asked.seed,
        generations=asked.generations or generations,
        options=task.config.as_dict(),
        settings=settings.completed(task).as_dict(),
    )


def as_request(spec: RunSpec) -> dict[str, Any]:
    """A spec without its defaults, so that these follow the options if those are changed."""

    def changes(values: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
        return {
            key: changes(v, usual[key]) if isinstance(usual.get(key), dict) else v
            for key, v in values.items()
            if key not in usual or v != usual[key]
        }

    essentials = spec.model_dump(mode="json", include={"env", "algorithm", "options"})
    return essentials | changes(spec.as_dict(), make_spec(essentials).as_dict())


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
