"""A sweep's plan as cells, each of which must differ from the others as its labels say."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from agents.runs.spec import RunSpec, learner_class, merged
from agents.studies.cells import TOGETHER, Cell
from agents.studies.specs import Place, fingerprint, leaves, neat_roles, places_set_by, values_of
from agents.task import make_task
from comm_envs.core.options import fold_keys
from comm_envs.core.seeds import MAX_SEED
from comm_envs.errors import UsageError, whole_number

MAX_RUNS = 100_000
_RUN_KEYS = ("env", "algorithm", "generations", "options", "settings")


def cells_of(plan: Mapping[str, Any]) -> list[Cell]:
    _require_each_once([place for place, _ in leaves(plan) if place[0] == "grid"])
    base = merged({}, plan)
    if "seed" in base:
        raise UsageError("a sweep takes seeds, a count or a list, in place of seed")
    axes, seeds = dict(_axes(base.pop("grid", {}))), base.pop("seeds", 1)
    if isinstance(seeds, list | tuple):
        seeds = list(dict.fromkeys(whole_number("a seed", seed, 0, MAX_SEED) for seed in seeds))
    else:
        seeds = range(whole_number("seeds", seeds, 1, MAX_RUNS))
    runs = math.prod(map(len, axes.values())) * len(seeds)
    if not 1 <= runs <= MAX_RUNS:
        raise UsageError(f"a sweep takes from 1 to {MAX_RUNS:,} runs, not {runs:,}")
    cells = []
    for values in product(*axes.values()):
        labels = dict(zip(axes, values, strict=True))
        varied = varied_places(labels)
        _require_each_once(varied)
        request = base
        for path, value in _changes(labels):
            request = merged(request, {path: value})
        cell = Cell(labels, request, seeds)
        _require_in_force(varied, cell)
        cells.append(cell)
    _require_distinct(cells)
    return cells


def varied_places(labels: Mapping[str, Any]) -> list[Place]:
    """The places of a request that a cell's labels set."""
    return [place for path, value in _changes(labels) for place, _ in leaves({path: value})]


def _changes(labels: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in labels.items():
        if name != TOGETHER:
            yield _path(name), value
        elif isinstance(value, Mapping) and value:
            yield from ((_path(key), each) for key, each in fold_keys(value).items())
        else:
            raise UsageError(f"grid entry {TOGETHER} takes tables, as in [{{a = 1, b = 2}}, ...]")


def _path(axis: str) -> str:
    """A bare name in the grid is one of the game's options."""
    return axis if axis.partition(".")[0] in _RUN_KEYS else f"options.{axis}"


def _axes(grid: Any, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    if not isinstance(grid, Mapping):
        raise UsageError(f"grid entry {prefix.rstrip('.') or 'grid'} must be a list of values")
    for name, values in grid.items():
        if not isinstance(values, list | tuple):
            yield from _axes(values, f"{prefix}{name}.")
        elif not values or len(set(map(repr, values))) < len(values):
            raise UsageError(f"grid entry {prefix}{name} must list distinct values, at least one")
        else:
            yield prefix + name, list(values)


def _require_each_once(places: Sequence[Place]) -> None:
    seen = set()
    for place in places:
        if place in seen:
            raise UsageError(f"the grid sets {'.'.join(place).removeprefix('grid.')} twice")
        seen.add(place)


def _require_in_force(varied: Sequence[Place], cell: Cell) -> None:
    """Refuse a grid entry that a NEAT setting overrides for every role."""
    if not neat_roles(cell.spec):
        return
    given = {place for place, _ in leaves(cell.request)}
    for place in varied:
        targets = places_set_by(place, cell.spec)
        if place == ("settings", "population"):
            if all("pop_size" in table for table in cell.spec.settings["neat"].values()):
                raise UsageError("grid entry settings.population is overridden by neat.pop_size")
        elif place not in targets and given.issuperset(targets):
            raise UsageError(
                f"grid entry {'.'.join(place)} is overridden by the same setting under every role"
            )


def _require_distinct(cells: Sequence[Cell]) -> None:
    by_spec: dict[tuple[bytes, bytes], Cell] = {}
    by_effect: dict[bytes, Cell] = {}
    alike = None
    for cell in cells:
        values = values_of(cell.spec)
        unused = {place: values.pop(place) for place in _without_effect(cell.spec)}
        effect = fingerprint(values)
        if (twin := by_spec.setdefault((effect, fingerprint(unused)), cell)) is not cell:
            raise UsageError(f"{_same_runs(twin, cell)}; a grid's cells must be distinct")
        if (twin := by_effect.setdefault(effect, cell)) is not cell:
            alike = alike or _same_runs(twin, cell)
    # Not refused: a full grid often has a corner in which one entry does not matter.
    if alike:
        warnings.warn(f"{alike}, since that difference has no effect there", stacklevel=2)


def _same_runs(first: Cell, second: Cell) -> str:
    names = [
        name for name, label in first.labels.items() if repr(label) != repr(second.labels[name])
    ]
    one, other = (
        ", ".join(f"{name} = {cell.labels[name]!r}" for name in names) for cell in (first, second)
    )
    return f"the cells with {one} and with {other} give the same runs"


def _without_effect(spec: RunSpec) -> list[Place]:
    """The settings that a spec's other values switch off."""
    task = make_task(spec.env, **spec.options)
    return [
        ("settings", name)
        for name in learner_class(spec.algorithm).idle_settings(task, spec.settings)
    ]
