"""What the decorators of `jit` ask of numba."""

import functools
import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

import comm_envs.compiled.simd  # noqa: F401  # its operators must be known before a compilation

# Without numba's runtime, passing an array to a helper costs no reference counting.
_jit: Any = functools.partial(
    numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True
)


class _OptionalCache(FunctionCache):
    """A full disk or an unreadable file costs a compilation, and is no error."""

    def _guard_against_spurious_io_errors(self) -> Any:
        return suppress(OSError)


@functools.cache
def _digest(folder: Path) -> int:
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


def kernel(function: Callable[..., Any]) -> Any:
    # numba only notices edits to the kernel's own file, not to the helpers compiled into it.
    function.__qualname__ += f"_{_digest(Path(inspect.getfile(function)).parent):08x}"
    compiled = _jit()(function)
    with suppress(RuntimeError):  # numba found no folder that it may write to
        compiled._cache = _OptionalCache(function)
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    return _jit(forceinline=True, no_cpython_wrapper=True)(function)


def type_of(compiled: Any) -> Any:
    cpu_target.typing_context.refresh()  # its module may have been imported just now
    return cpu_target.typing_context.resolve_value_type(compiled)
