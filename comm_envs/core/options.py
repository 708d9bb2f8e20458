"""Frozen, validated settings whose errors are one line."""

import reprlib
from collections.abc import Mapping
from types import NoneType
from typing import Any, Self, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from comm_envs.core.attachments import Attachment
from comm_envs.errors import UsageError, unknown


def option(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


def fold_keys(values: Mapping[Any, Any]) -> dict[str, Any]:
    """Names as people type them: in any letter case, with hyphens for underscores."""
    folded = {str(key).lower().replace("-", "_"): value for key, value in values.items()}
    if len(folded) < len(values):
        raise UsageError(f"one of {', '.join(map(str, values))} is given twice in two spellings")
    return folded


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], kind: str = "option") -> Self:
        """Validate a user's values. `kind` is what errors call them."""
        cleaned = {}
        for name, value in fold_keys(values).items():
            field = cls.model_fields.get(name)
            if field is None:
                raise unknown(kind, name, cls.model_fields)
            takes_arrays = Attachment in field.metadata
            if hasattr(value, "tolist") and not (takes_arrays and np.ndim(value)):
                value = value.tolist()
            if isinstance(value, bool) and "bool" not in str(field.annotation):
                raise UsageError(f"{kind} {name} cannot be {str(value).lower()}")
            takes_none = field.default is None or NoneType in get_args(field.annotation)
            if isinstance(value, str) and takes_none and value.lower() == "none":
                value = None  # TOML and the command line have no null
            elif isinstance(value, str) and "Literal" in str(field.annotation):
                value = value.lower()
            cleaned[name] = value
        try:
            return cls(**cleaned)
        except ValidationError as error:
            raise UsageError(_explain(error, kind)) from None

    def as_dict(self) -> dict[str, Any]:
        """As JSON values. An attachment is the name of its file, and still holds its arrays."""
        return _with_attachments_kept(self.model_dump(mode="json"), vars(self))

    def replace(self, **changes: Any) -> Self:
        return self.parse(self.as_dict() | fold_keys(changes))


def _with_attachments_kept(dumped: dict[str, Any], original: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in original.items():
        if isinstance(value, Attachment):
            dumped[name] = value
        elif type(value) is dict and name in dumped:
            _with_attachments_kept(dumped[name], value)
    return dumped


def _explain(error: ValidationError, kind: str) -> str:
    problem = error.errors()[0]
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    place = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"{kind} {place} is missing"
    message = problem["msg"][0].lower() + problem["msg"][1:]
    return f"{kind} {place} = {reprlib.repr(problem['input'])}: {message}"
