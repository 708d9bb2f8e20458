"""Decorators for compiled code. Kernels allocate nothing and check no index: callers do both.

numba is imported when the first kernel is called, so that a command which runs none starts quickly.
"""

import functools
import pkgutil
import threading
from collections.abc import Callable
from typing import Any

_building = threading.RLock()


class _Deferred(functools.partial[Any]):
    """Stands for what `build` gives, in Python and in compiled code.

    It is a `partial`, since those pass a call on at almost no cost.
    """

    _build: Callable[[], Any]

    def __new__(cls, build: Callable[[], Any]) -> "_Deferred":
        self: Any = super().__new__(cls, lambda *arguments: self.built()(*arguments))
        self._build = functools.cache(build)
        return self

    def built(self) -> Any:
        with _building:
            compiled = self._build()
        self.__setstate__((compiled, (), {}, vars(self)))  # type: ignore[attr-defined]
        return compiled

    @property
    def _numba_type_(self) -> Any:
        return _compiler().type_of(self.built())

    def __reduce__(self) -> str:
        return self.__name__  # type: ignore[attr-defined]


def _compiler() -> Any:
    from comm_envs.compiled import compiler

    return compiler


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, and cache it on disk if that can be done."""
    return functools.wraps(function)(_Deferred(lambda: _compiler().kernel(function)))


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function into the kernels that call it."""
    return functools.wraps(function)(_Deferred(lambda: _compiler().helper(function)))


def intrinsic(path: str) -> Callable[..., Any]:
    """The numba intrinsic at "module:name", which only compiled code can call."""
    return _Deferred(lambda: pkgutil.resolve_name(path))
