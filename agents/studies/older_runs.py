"""Going on with cells that an older version began, under the defaults that it had."""

import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agents import files
from agents.runs.folder import CONFIG, read_config
from agents.runs.spec import RunSpec
from agents.studies.specs import named_places, values_at, values_of


def stored_configs(cell: Path) -> list[Path]:
    return sorted(cell.glob(f"seed-*/{CONFIG}"))


def _older_specs(cell: Path) -> Iterator[RunSpec]:
    """The specs of a cell's runs that are stored in an older format."""
    for config in stored_configs(cell):
        if files.read_versioned(config, "config")[1] < files.FORMAT_VERSION:
            yield read_config(config)


def spec_to_continue(cell: Path, today: RunSpec, request: Mapping[str, Any]) -> RunSpec | None:
    """An older run's spec, if only defaults set it apart from today's."""
    for older in _older_specs(cell):
        places = named_places(request, today)
        if values_at(older, places) == values_at(today, places):
            return older
    return None


def differences(older: RunSpec, today: RunSpec) -> dict[str, str]:
    """A phrase for each setting that differs, by the setting's name."""
    old, new = values_of(older), values_of(today)
    phrases = {}
    for place in old | new:
        if old.get(place) != new.get(place):
            name = ".".join(place).removeprefix("settings.")
            was, now = reprlib.repr(old.get(place)), reprlib.repr(new.get(place))
            phrases[name] = f"{name} = {was} (today {now})"
    return phrases
