"""Everything that decides a run's result."""

from collections.abc import Mapping
from typing import Any

from agents.evolvers import evolver_class
from agents.evolvers.base import EvolverSettings
from agents.tasks import make_task
from comm_envs.core.options import Options, fold_keys, option
from comm_envs.core.seeds import MAX_SEED
from comm_envs.errors import UsageError

MAX_GENERATIONS = 10_000_000
_TRYOUT_SHARE = 0.625  # of a budget; the best tryout goes on for the rest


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
    """Check and complete `env`, `algorithm`, `seed`, `generations`, `options` and `settings`."""
    return _spec(request, checks_limits=True)


def stored_spec(request: Mapping[str, Any]) -> RunSpec:
    """Like `make_spec` for a run that exists, which must open even if it could not begin today."""
    return _spec(request, checks_limits=False)


def _spec(request: Mapping[str, Any], checks_limits: bool) -> RunSpec:
    asked = _Request.parse(request, "key")
    if isinstance(named := fold_keys(request).get("algorithm"), str):
        evolver_class(named.lower())  # "none" is no algorithm
    task = make_task(asked.env, **asked.options)
    algorithm = (asked.algorithm or task.default_algorithm).lower()
    kind = evolver_class(algorithm).Settings
    given = merged({}, asked.settings)
    defaults = dict(task.defaults(algorithm, given))
    generations = defaults.pop("generations")
    settings = kind.parse(defaults | given, f"{algorithm} setting")
    generations = asked.generations or _enough_generations(settings, generations)
    settings = settings.model_copy(update=_fitted(settings, generations, given))
    if checks_limits:
        task.trials(
            max(settings.trials, settings.validation_trials * bool(settings.validate_every))
        )
        settings.check_size(task)
        task.game(task.config, 1).reset(0)  # refuses a game that cannot be laid out
    return RunSpec(
        env=asked.env,
        algorithm=algorithm,
        seed=asked.seed,
        generations=generations,
        options=task.config.as_dict(),
        settings=settings.completed(task).as_dict(),
    )


def _enough_generations(settings: EvolverSettings, usual: int) -> int:
    trying = settings.tryouts * settings.tryout_length
    if settings.tryouts == 1 or trying < usual:
        return usual
    return min(round(trying / _TRYOUT_SHARE), MAX_GENERATIONS)


def _fitted(
    settings: EvolverSettings, generations: int, given: Mapping[str, Any]
) -> dict[str, int]:
    """The defaults that must shrink, so that tryouts and a warm-up end within the budget."""
    tryouts, length = settings.tryouts, settings.tryout_length
    room = int(_TRYOUT_SHARE * generations)
    if "tryouts" not in given:
        tryouts = max(1, min(tryouts, room // length))
    elif "tryout_length" not in given and tryouts > 1 and tryouts * length >= generations:
        length = max(1, room // tryouts)
    fitted = {"tryouts": tryouts, "tryout_length": length}
    if "warm_up" not in given and (warm_up := getattr(settings, "warm_up", 0)):
        fitted["warm_up"] = min(warm_up, length * 4 // 5 if tryouts > 1 else generations // 2)
    return fitted


def as_request(spec: RunSpec) -> dict[str, Any]:
    """A spec without its defaults, so that these follow the options if those are changed."""

    def changes(values: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
        return {
            key: changes(v, usual[key]) if isinstance(usual.get(key), dict) else v
            for key, v in values.items()
            if key not in usual or v != usual[key]
        }

    essentials = spec.model_dump(mode="json", include={"env", "algorithm", "options"})
    request = essentials | changes(spec.as_dict(), stored_spec(essentials).as_dict())
    # Some defaults follow the budget or other settings, so what they would now change is named.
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
