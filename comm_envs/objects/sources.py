"""A user's objects, in the checked form that options hold and run folders store."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.attachments import Attachment, names_attachment
from comm_envs.errors import UsageError

MAX_ROWS = 100_000
MAX_COLUMNS = 2048


def _stored(source: Any, key: str) -> Attachment | None:
    """Objects that were read before, also if a user names their file in a run folder."""
    if isinstance(source, str | os.PathLike) and not isinstance(source, Attachment):
        source = Attachment.load(Path(source)) if names_attachment(Path(source).name) else None
    if isinstance(source, Attachment) and key not in source.arrays:
        raise UsageError(f"the objects in {source} were read for another kind of game")
    return source if isinstance(source, Attachment) else None


def _text(value: Any) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def description(objects: Attachment) -> dict[str, Any]:
    """The names of the `columns`, and of their `values` or of the `label` and the `labels`."""
    return json.loads(objects.arrays["description"].tobytes())


def _require_size(rows: int, columns: int) -> None:
    if not (2 <= rows <= MAX_ROWS and 1 <= columns <= MAX_COLUMNS):
        raise UsageError(
            f"it has {rows:,} rows of {columns:,} values, but objects are 2 to {MAX_ROWS:,} rows "
            f"of 1 to {MAX_COLUMNS:,}"
        )


def feature_objects(source: Any, label: str | int | None) -> Attachment:
    """Rows of numbers as `features`, and the codes of the column `label` as `labels`."""
    from comm_envs.objects.tables import naming, read_table  # pandas takes a while to load

    if stored := _stored(source, "features"):
        if str(description(stored)["label"]) != str(label):
            raise UsageError("these objects were read with another label; name their table again")
        return stored
    with naming(source, "option objects"):
        table, arrays, about = read_table(source), {}, {"label": label}
        _require_size(len(table.frame), len(table.columns) - (label is not None))
        if label is not None:
            labels = table.categories(place := table.find(label))
            if (counts := np.bincount(labels.codes)).min() < 2:
                raise UsageError(
                    f"only one row has the label {labels.names[counts.argmin()]!r}, and the right "
                    "candidate must be another"
                )
            table, arrays = table.without(place), {"labels": labels.codes.astype(np.int32)}
            about["labels"] = labels.names  # type: ignore[assignment]
        table.require_distinct(features := table.numbers())
    described = _text(about | {"columns": table.columns})
    return Attachment.of("objects", arrays | {"features": features, "description": described})


def category_objects(source: Any) -> Attachment:
    """Rows of numbers or words, as `codes` that count each column's values from 0."""
    from comm_envs.objects.tables import naming, read_table

    if stored := _stored(source, "codes"):
        return stored
    with naming(source, "option objects"):
        table = read_table(source)
        _require_size(*table.frame.shape)
        codes, values = np.empty(table.frame.shape, np.int32, order="F"), []
        for place in range(codes.shape[1]):
            codes[:, place], names = table.categories(place)
            values.append(names)
        table.require_distinct(codes := np.ascontiguousarray(codes))
    described = _text({"columns": table.columns, "values": values})
    return Attachment.of("objects", {"codes": codes, "description": described})
