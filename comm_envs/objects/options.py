"""The options that say how often each object occurs, and which are held out."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from comm_envs.core.arrays import Array, as_numbers
from comm_envs.core.attachments import Attachment
from comm_envs.core.config import GameConfig
from comm_envs.core.options import option
from comm_envs.core.seeds import MAX_SEED
from comm_envs.errors import UsageError, unknown

_MOST_WRITTEN_OUT = 1000  # values of an option that JSON files list one by one
_PRIORS = ("uniform", "zipf")


def _held(kind: str, values: Array) -> Any:
    """As nested tuples or, if there are many, as an attachment."""
    if values.size > _MOST_WRITTEN_OUT:
        return Attachment.of(kind, {"values": values.copy()})
    return tuple(map(tuple, values.tolist())) if values.ndim > 1 else tuple(values.tolist())


def as_array(held: Any) -> Array:
    return held.arrays["values"] if isinstance(held, Attachment) else np.array(held)


def _prior(given: Any) -> Any:
    if isinstance(given, Attachment) and "values" in given.arrays:
        return given
    if isinstance(given, str):
        if given.lower() not in _PRIORS:
            raise unknown("prior", given, _PRIORS)
        return given.lower()
    weights = as_numbers("option prior", given).astype(np.float64)
    if weights.ndim != 1 or not (np.isfinite(weights.sum()) and (weights > 0).all()):
        raise UsageError(
            'option prior must be "uniform", "zipf", or a weight above 0 for each object'
        )
    return _held("prior", weights)


def _held_out(given: Any) -> Any:
    if isinstance(given, Attachment) and "values" in given.arrays:
        return given
    if isinstance(given, int | float | np.number):
        if not 0 <= given < 1:
            raise UsageError("option held_out must be a share below 1, or a list of objects")
        return float(given)
    try:
        objects = np.asarray(given)
    except ValueError:
        raise UsageError("option held_out has rows of unequal length") from None
    if objects.ndim not in (1, 2):
        raise UsageError("option held_out must be a share below 1, or a list of objects")
    if objects.dtype.kind not in "iuf":
        objects = objects.astype(str)
    return _held("held_out", objects) if objects.size else 0.0


def checked_by(check: Any) -> Any:
    """The type of an option that may be a large array, which `check` takes as it was given."""
    return Annotated[Any, PlainValidator(check), PlainSerializer(lambda value: value), Attachment]


Prior: Any = checked_by(_prior)
HeldOut: Any = checked_by(_held_out)


class ObjectOptions(GameConfig):
    prior: Prior = option(
        "uniform",
        'How often each object occurs: "uniform", "zipf" (1 / rank), or a list of weights',
    )
    held_out: HeldOut = option(
        0.0, "The share of objects that training never shows, or a list of them"
    )
    split_seed: int = option(0, "Picks the share that is held out", ge=0, le=MAX_SEED)

    def idle_options(self) -> dict[str, str]:
        is_drawn = isinstance(self.held_out, float) and self.held_out > 0
        return super().idle_options() | (
            {} if is_drawn else {"split_seed": "unless a share is held out"}
        )
