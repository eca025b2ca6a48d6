"""Compiling a kernel when it is first called, and keeping it on disk if that is possible."""

import functools
import gc
import os
import signal
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

from . import objective

F = TypeVar("F", bound=Callable[..., Any])

# No `parallel=True`: numba's thread pools kill a forked child (OpenMP) or abort under concurrent
# callers (workqueue). No `fastmath`: it assumes away NaN and infinity, and would remove the
# compensation from the sums.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(n_outputs: int = 0) -> Callable[[F], F]:
    """Arrays must be contiguous, and only the last `n_outputs` arguments may be written to."""

    def decorate(function: F) -> F:
        variants: dict[tuple[Any, ...], Any] = {}

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            types = tuple([getattr(each, "dtype", each is None) for each in arguments])
            if (compiled := variants.get(types)) is None:
                compiled = variants[types] = _compile(function, arguments, n_outputs)
            return compiled(*arguments)

        return cast(F, call)

    return decorate


@contextmanager
def _without_collecting() -> Iterator[None]:
    """numba makes so many objects that looking for garbage would take a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _holding_back_ctrl_c() -> Iterator[None]:
    """Until the end of the block, since numba does not recover from being stopped halfway."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield  # No handler can raise in this block.
        return
    held: list[tuple[Any, ...]] = []
    signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(*held[0])


@contextmanager
def _importing_whole_or_not(package: str) -> Iterator[None]:
    """A failed import leaves the submodules that it got through, and they break the next try."""
    was_imported = package in sys.modules
    try:
        yield
    except BaseException:
        if not was_imported:
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                del sys.modules[name]
        raise


@_holding_back_ctrl_c()
@_without_collecting()
def _compile(function: Any, arguments: tuple[Any, ...], n_outputs: int) -> Any:
    numba, tag = start_numba()
    signature = tuple(
        numba.types.Array(kind.dtype, kind.ndim, "C", readonly=place < len(arguments) - n_outputs)
        if isinstance(kind, numba.types.Array)
        else kind
        for place, kind in enumerate(map(numba.typeof, arguments))
    )
    # The cache's files are named after the function. With a name for each variant, no file can
    # ever hold other code than its index says, not even after a write that failed halfway.
    variant = FunctionType(function.__code__, function.__globals__)
    variant.__qualname__ = f"{function.__name__}_{zlib.crc32(str(signature).encode(), tag):08x}"
    for _ in range(2):
        try:
            return numba.njit([signature], cache=True, **_OPTIONS)(variant)
        except (OSError, RuntimeError):  # The disk is full, or no folder can be written.
            break
        except Exception:  # Reading a damaged file can raise anything. This empties the index.
            with suppress(Exception):
                numba.njit(cache=True)(variant).recompile()
    return numba.njit([signature], **_OPTIONS)(variant)


@functools.cache
def has_cache() -> bool:
    """Whether an earlier process seems to have left kernels on disk. It does not import numba."""
    index = f"bins.*.py{sys.version_info.major}{sys.version_info.minor}*.nbi"
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return any(Path(folder).glob(f"_engine_*/{index}"))
    return any(Path(__file__).parent.glob(f"__pycache__/{index}"))


@functools.cache
@_importing_whole_or_not("numba")
def start_numba() -> tuple[Any, int]:
    """numba, and a checksum of what a cached kernel depends on beyond its own file."""
    import numba
    from llvmlite.binding import get_host_cpu_name
    from numba.extending import register_jitable

    for helper in objective.HELPERS:
        register_jitable(forceinline=True, error_model="numpy")(helper)
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    machine = sys.version, numba.__version__, numba.config.BOUNDSCHECK, get_host_cpu_name()
    return numba, zlib.crc32(sources + str(machine).encode())
