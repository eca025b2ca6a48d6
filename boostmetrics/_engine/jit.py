"""How the engine's functions are compiled and cached."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from . import objective

F = TypeVar("F", bound=Callable[..., Any])

# numba renews a cached kernel only when the kernel's own file changes. It would miss an edit to a
# helper in another file, and would serve unchecked code under NUMBA_BOUNDSCHECK=1. The cache's
# file names come from the function's name, so both go into that name.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_CACHE_TAG = f"{zlib.crc32(_SOURCES):08x}{'_checked' if numba.config.BOUNDSCHECK else ''}"

# No `parallel=True`: numba's thread pools kill a forked child (OpenMP) or abort under concurrent
# callers (workqueue). No `fastmath`: it assumes away NaN and infinity, and would remove the
# compensation from the sums. Without `_nrt`, a kernel cannot allocate, and in return counts no
# references, which cost two atomic operations for each slice and much of the time to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# While this is False, a kernel that is neither in memory nor on disk raises NotCompiledError.
may_compile = ContextVar("may_compile", default=True)


class NotCompiledError(Exception):
    pass


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's disk cache, except that a damaged file or a full disk only costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            compiled = None
            with suppress(OSError):
                self.flush()
        if compiled is None and not may_compile.get():
            raise NotCompiledError
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: F, *, allocates: bool = False) -> F:
    """Compile `function` on its first call, for the argument types of that call."""
    function.__qualname__ += f"_{_CACHE_TAG}"
    compiled = numba.njit(nogil=True, **_OPTIONS | {"_nrt": allocates})(function)
    with suppress(RuntimeError):  # No cache folder is writable: each process compiles for itself.
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def step(function: F) -> F:
    """A plain function that makes arrays and calls kernels. Only allocating kernels may call it."""
    # With these two attributes, numba pastes it into its caller. Otherwise it would compile the
    # step alone too, and with it a further copy of every kernel that the step calls.
    vars(function).update(targetoptions={"inline": "always"}, py_func=function)
    return cast(F, register_jitable(function))


def helper(function: F) -> F:
    """Let kernels call `function`, which stays a plain function for Python."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


helper(objective.value_and_error)
helper(objective.breaks_limits)
helper(objective.judge)
helper(objective.ceiling)
helper(objective.add)
helper(objective.negatives_ratio)
helper(objective.fitted)
