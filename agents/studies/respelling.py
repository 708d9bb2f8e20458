"""Finding a cell's stored runs after its plan has spelled a name or a value another way."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from agents.runs.folder import read_config
from agents.runs.spec import RunSpec
from agents.studies.cells import Cell
from agents.studies.grid import varied_places
from agents.studies.older_runs import stored_configs
from agents.studies.specs import Place, fingerprint, places_set_by, values_at, values_of


def adopt_stored_folders(cells: Sequence[Cell], runs: Path) -> None:
    """Give each cell without a folder the name of one that holds its runs under other labels."""
    stored = {folder.name for folder in runs.glob("*")}
    homeless = [cell for cell in cells if cell.name not in stored]
    if not homeless:
        return
    unclaimed = {
        name: read_config(config)
        for name in sorted(stored - {cell.name for cell in cells})
        for config in stored_configs(runs / name)[:1]
    }
    by_spec = {fingerprint(values_of(spec)): name for name, spec in unclaimed.items()}

    # A folder of the same cell may hold another spec, such as one with older defaults.
    @cache
    def by_labels(places: frozenset[Place]) -> dict[tuple[str, bytes], str]:
        return {_labels_key(name, spec, places): name for name, spec in unclaimed.items()}

    for cell in homeless:
        if not unclaimed:
            return
        places = frozenset(
            target
            for place in varied_places(cell.labels)
            for target in places_set_by(place, cell.spec)
        )
        same_labels = by_labels(places).get(_labels_key(cell.name, cell.spec, places))
        name = by_spec.get(fingerprint(values_of(cell.spec)), same_labels)
        if name in unclaimed:
            del unclaimed[name]
            cell.name = name


def _labels_key(folder_name: str, spec: RunSpec, places: frozenset[Place]) -> tuple[str, bytes]:
    """The words of a cell's folder, and its values on the grid's axes, however they are spelled."""
    *words, _digest = folder_name.split("-")
    plain = sorted(word.removesuffix(".0") for word in words)
    return " ".join(plain), fingerprint(values_at(spec, places))
