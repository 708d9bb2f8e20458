"""The cell that each cell of a sweep is compared with."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from agents.studies.cells import Cell, columns_of
from agents.studies.specs import leaves
from comm_envs.errors import UsageError, unknown


def controls_of(cells: Sequence[Cell], control: Any) -> dict[Cell, Cell]:
    """Each cell's control has the values that `control` names, and the cell's own on other axes."""
    if not isinstance(control, Mapping) or not control:
        raise UsageError("control takes values of the grid, as in control = {noise = 0}")
    wanted = _by_name(control)
    axes_by_column = {
        name: axis
        for cell in cells
        for axis, label in cell.labels.items()
        for name in _by_name(columns_of(axis, label))
    }
    for name in wanted.keys() - axes_by_column.keys():
        raise unknown("grid entry in control", name, axes_by_column)
    named_axes = {axes_by_column[name] for name in wanted}

    def other_values(cell: Cell) -> str:
        others = [label for axis, label in cell.labels.items() if axis not in named_axes]
        return json.dumps(others, default=str)

    controls: dict[str, Cell] = {}
    for cell in cells:
        own = _by_name(cell.columns)
        is_named = all(name in own and own[name] == value for name, value in wanted.items())
        if is_named and controls.setdefault(other_values(cell), cell) is not cell:
            raise UsageError(
                "control fits several values of one grid entry; name all of their parts"
            )
    if not controls:
        raise UsageError(f"no cell of the grid has the control's values {dict(control)}")
    return {cell: controls[other_values(cell)] for cell in cells}


def _by_name(values: Mapping[str, Any]) -> dict[str, Any]:
    return {".".join(place).removeprefix("options."): value for place, value in leaves(values)}
