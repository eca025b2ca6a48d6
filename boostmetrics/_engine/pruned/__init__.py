"""The pruned search: narrowing, repeated down to single scores, with every step compiled.

It is about twice as quick as `narrow`, but takes seconds to compile. So it runs only for types of
rows that `warm_up` has compiled, in this process or on disk. It leans on undocumented parts of
numba, and if anything in it fails, `narrow` serves in its place.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..cuts import Grid
from ..jit import start_numba
from ..objective import Goal
from ..rows import BadRowsError, Rows, label_type, real_type

Types = tuple[np.dtype[Any], np.dtype[Any], np.dtype[Any] | None]

_is_compiled: dict[Types, bool] = {}
_may_compile = False
# What numba raises with its compiler off, on a full disk, and with no folder to write to.
_NO_CACHE = AttributeError, OSError, RuntimeError


def types_of(rows: Rows) -> Types:
    weights = None if rows.weights is None else real_type(rows.weights.dtype)
    return real_type(rows.scores.dtype), label_type(rows.labels.dtype), weights


def search(rows: Rows, goal: Goal, grid: Grid, n_jobs: int | None) -> Any:
    """The searched rows, or None if the search is not compiled for their types."""
    types = types_of(rows)
    if types not in _is_compiled:
        _is_compiled[types] = compile_for(types) if _may_compile else _is_on_disk(types)
    if not _is_compiled[types]:
        return None
    try:
        from .levels import prune

        return prune(rows, goal, grid, n_jobs)
    except (BadRowsError, MemoryError):
        raise
    except Exception:  # Reading a damaged cache can raise anything.
        _is_compiled[types] = False
        with suppress(*_NO_CACHE):
            _forget_disk()
        return None


def allow_compiling() -> None:
    global _may_compile
    _may_compile = True
    _is_compiled.clear()


def compile_for(types: Types) -> bool:
    """Returns whether that worked."""
    try:
        from .levels import run_every_kernel

        run_every_kernel(*types)
    except Exception:
        with suppress(*_NO_CACHE):
            _forget_disk()
        return False
    with suppress(*_NO_CACHE):
        _mark_of(types).touch()
    return True


def _is_on_disk(types: Types) -> bool:
    with suppress(*_NO_CACHE):
        # Asking numba for its folder means importing it. So first look where it writes if it can.
        usual = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).parent)
        is_usual = os.access(usual, os.W_OK) or not usual.exists()
        if not is_usual or any(usual.glob("*/*.compiled")):
            return _mark_of(types).exists()
    return False


def _mark_of(types: Types) -> Path:
    """An empty file beside the kernels, which says that they are all there."""
    return _cache_folder() / f"{'-'.join(map(str, types))}_{start_numba()[1]:08x}.compiled"


def _forget_disk() -> None:
    for path in _cache_folder().glob(f"*_{start_numba()[1]:08x}*"):
        path.unlink()


def _cache_folder() -> Path:
    return Path(start_numba()[0].njit(cache=True)(_cache_folder).stats.cache_path)
