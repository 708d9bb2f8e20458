"""Comparing run specs, and the parts of them that a request names."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from agents.runs.spec import RunSpec, merged

Place = tuple[str, ...]
"""The keys that lead to a value in a request or a spec."""

_SHARED_KEYS = ("env", "algorithm", "generations")


def leaves(table: Mapping[Any, Any], above: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each value of nested tables, with its place spelled as in a spec."""
    for name, value in table.items():
        place = (*above, *str(name).lower().replace("-", "_").split("."))
        if isinstance(value, Mapping):
            yield from leaves(value, place)
        else:
            yield place, value


def values_of(spec: RunSpec) -> dict[Place, Any]:
    """All that the runs of a cell share."""
    values: dict[Place, Any] = {(key,): getattr(spec, key) for key in _SHARED_KEYS}
    values |= {("options", name): value for name, value in spec.options.items()}
    values |= {("settings", name): value for name, value in spec.settings.items()}
    for role, table in values.pop(("settings", "neat"), {}).items():
        values |= {("settings", "neat", role, name): value for name, value in table.items()}
    return values


def fingerprint(values: Mapping[Place, Any]) -> bytes:
    """Equal for equal values, and small enough to keep for every cell."""
    plain = [
        (place, int(value) if isinstance(value, float) and value.is_integer() else value)
        for place, value in values.items()
    ]
    return hashlib.sha256(json.dumps(sorted(plain), sort_keys=True).encode()).digest()


def neat_roles(spec: RunSpec) -> list[str]:
    return list(spec.settings.get("neat", ()))


def places_set_by(place: Place, spec: RunSpec) -> list[Place]:
    """Where a request's value ends up: a NEAT setting without a role goes to every role."""
    if len(place) == 3 and place[:2] == ("settings", "neat"):
        return [("settings", "neat", role, place[2]) for role in neat_roles(spec)]
    return [place if place[:2] == ("settings", "neat") else place[:2]]


def named_places(request: Mapping[str, Any], spec: RunSpec) -> frozenset[Place]:
    """The game, its options, the algorithm, and whatever else a request names."""
    places = {("env",), ("algorithm",), *(("options", name) for name in spec.options)}
    given = {key: value for key, value in merged({}, request).items() if value is not None}
    for place, _ in leaves(given):
        places.update(places_set_by(place, spec))
    return frozenset(places)


def values_at(spec: RunSpec, places: frozenset[Place]) -> dict[Place, Any]:
    return {place: value for place, value in values_of(spec).items() if place in places}
