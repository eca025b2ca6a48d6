"""How the pruned search is compiled. Its kernels call each other, unlike those of `..jit`."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

from ..jit import OPTIONS, start_numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, *, allocates: bool = False) -> F:
    """Compile `function` on its first call, for the argument types of that call."""
    numba, tag = start_numba()
    function.__qualname__ += f"_{tag:08x}"
    options = OPTIONS | {"_nrt": allocates}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder can be written.
        return cast(F, numba.njit(**options)(function))


def step(function: F) -> F:
    """A plain function that makes arrays and calls kernels. Only allocating kernels may call it."""
    # With these two attributes, numba pastes it into its caller. Otherwise it would compile the
    # step alone too, and with it a further copy of every kernel that the step calls.
    vars(function).update(targetoptions={"inline": "always"}, py_func=function)
    return cast(F, register_jitable(function))


def helper(function: F) -> F:
    """Let kernels call `function`, which stays a plain function for Python."""
    return cast(F, register_jitable(forceinline=True, **OPTIONS)(function))
