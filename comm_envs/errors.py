"""The one error that a user's mistake raises, and checks that many modules share."""

import difflib
import operator
from collections.abc import Iterable
from typing import Any


class UsageError(ValueError):
    """Bad input. The message is one line and names the cause."""


def nearest(name: object, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_folded = {option.casefold(): option for option in known}
    matches = difflib.get_close_matches(str(name)[:100].casefold(), by_folded, 1, cutoff)
    return by_folded[matches[0]] if matches else None


def unknown(kind: str, name: object, known: Iterable[str]) -> UsageError:
    """The error for a name that does not exist, pointing to the nearest that does."""
    known = list(known)
    match = nearest(name, known)
    hint = f"did you mean {match!r}?" if match else f"choose from: {', '.join(known) or 'none'}"
    return UsageError(f"unknown {kind} {name!r}; {hint}")


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise UsageError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return operator.index(value)
