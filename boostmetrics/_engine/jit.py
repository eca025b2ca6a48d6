"""How the engine's functions are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# numba renews a cached kernel only when the kernel's own file changes. It would miss an edit to a
# helper in another file, and would serve unchecked code under NUMBA_BOUNDSCHECK=1. The cache's
# file names come from the function's name, so both go into that name.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_CACHE_TAG = f"{zlib.crc32(_SOURCES):08x}{'_checked' if numba.config.BOUNDSCHECK else ''}"

# No `parallel=True`: numba's thread pools kill a forked child (OpenMP) or abort under concurrent
# callers (workqueue). No `fastmath`: it assumes away NaN and infinity, and would remove the
# compensation from the sums.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _compile(function: F, *, allocates: bool) -> F:
    function.__qualname__ += f"_{_CACHE_TAG}"
    options = {"nogil": True, "_nrt": allocates, **_OPTIONS}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        return cast(F, numba.njit(**options)(function))


def kernel(function: F) -> F:
    """Compile `function` on its first call, for the argument types of that call.

    It must be given all the memory that it needs. In return numba counts no references, which
    costs two atomic operations for each slice and much of the time to compile.
    """
    return _compile(function, allocates=False)


def allocating_kernel(function: F) -> F:
    return _compile(function, allocates=True)


def helper(function: F) -> F:
    """Let kernels call `function`, which stays a plain function for Python."""
    return cast(F, register_jitable(_nrt=False, **_OPTIONS)(function))
