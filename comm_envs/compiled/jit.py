"""Decorators for compiled code. Kernels allocate nothing and check no index: callers do both."""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Without numba's runtime, passing an array to a helper costs no reference counting.
_jit: Any = functools.partial(
    numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True
)


@functools.cache
def _digest(folder: Path) -> int:
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, and cache it on disk."""
    # numba only notices edits to the kernel's own file, not to the helpers compiled into it.
    function.__qualname__ += f"_{_digest(Path(inspect.getfile(function)).parent):08x}"
    return _jit(cache=True)(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function into the kernels that call it."""
    return _jit(forceinline=True, no_cpython_wrapper=True)(function)
