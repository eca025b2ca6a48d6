"""Columns of labels, groups or segments, as numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array
from .inputs import is_missing, missing_error, read_column

MISSING = -1
_SMALL_RANGE = 2**16


def factorize(values: Any, name: str, n_rows: int | None = None) -> tuple[list[Any], Array]:
    """The distinct values in order, and each row's place among them, or `MISSING`.

    Categories keep their own order. Other values are sorted.
    """
    dtype = getattr(values, "dtype", None)
    if hasattr(values, "factorize") and not (isinstance(dtype, np.dtype) and dtype.kind in "fiub"):
        import pandas  # It is much quicker on text, dates and periods.

        codes, distinct = pandas.factorize(values, sort=True)
        keys = [key.item() if isinstance(key, np.generic) else key for key in distinct]
    else:
        keys, codes = _factorize(_read_keys(values, name))
        if type(dtype).__name__ == "Enum":  # Of polars.
            keys, codes = _ordered(keys, codes, list(dtype.categories).index)  # type: ignore[union-attr]
    if n_rows is not None and len(codes) != n_rows:
        raise ValueError(
            f"y_true has {n_rows} rows but {name} has {len(codes)}. Pass one entry for each row."
        )
    return keys, codes


def factorize_whole(
    values: ArrayLike, name: str, n_rows: int | None = None
) -> tuple[list[Any], Array]:
    """The same where nothing may be missing. Categories are sorted too, as models sort them."""
    keys, codes = factorize(values, name, n_rows)
    if codes.min(initial=0) == MISSING:
        row = int(codes.argmin())
        raise missing_error(name, row, read_column(values, name)[row])
    return _ordered(keys, codes, _sort_key)


def _ordered(keys: list[Any], codes: Array, by: Callable[[Any], Any]) -> tuple[list[Any], Array]:
    ordered = sorted(keys, key=by)
    if ordered == keys:
        return keys, codes
    places = {key: place for place, key in enumerate(ordered)}
    return ordered, np.array([*map(places.get, keys), MISSING], np.intp)[codes]


def _read_keys(values: Any, name: str) -> Array:
    """NumPy drops the time zone of a polars or Arrow column, and rounds integers beside a null."""
    column, kind = read_column(values, name), getattr(values, "dtype", getattr(values, "type", ""))
    has_zone = getattr(kind, "time_zone", None) or getattr(kind, "tz", None)
    if has_zone or (column.dtype.kind == "f" and "int" in str(kind).lower()):
        return np.array(values.to_pylist() if hasattr(values, "type") else values.to_list(), object)
    return column


def _factorize(column: Array) -> tuple[list[Any], Array]:
    kind = column.dtype.kind
    if kind in "fiub" and len(column):  # Labels are mostly small whole numbers, which need no sort.
        low, high = column.min().item(), column.max().item()
        if -_SMALL_RANGE < low <= high < _SMALL_RANGE:
            offsets = column.astype(np.intp, copy=False)
            if kind != "f" or (offsets == column).all():
                offsets = offsets - int(low) if low else offsets
                is_held = np.bincount(offsets) > 0
                keys = (is_held.nonzero()[0] + int(low)).astype(column.dtype).tolist()
                return keys, offsets if is_held.all() else (is_held.cumsum() - 1).take(offsets)
    if kind in "OUS":
        values = column.tolist()
        keys = [key for key in dict.fromkeys(values) if not is_missing(key)]
        keys.sort(key=_sort_key)
        places = {key: place for place, key in enumerate(keys)}
        return keys, np.array([places.get(value, MISSING) for value in values], np.intp)
    is_known, codes = column == column, np.full(len(column), MISSING)
    distinct, codes[is_known] = np.unique(column[is_known], return_inverse=True)
    if kind in "mM" and np.datetime_data(column.dtype)[0] == "ns":  # These would become integers.
        coarser = distinct.astype(f"{kind}8[us]")
        return coarser.tolist() if (coarser == distinct).all() else list(distinct), codes
    return distinct.tolist(), codes


def _sort_key(key: object) -> tuple[str, Any]:
    """Values of different types cannot be compared, so the type's name orders them first."""
    return "" if isinstance(key, int | float | np.number) else type(key).__name__, key


def read_label_list(labels: ArrayLike) -> list[Any]:
    """The user's `labels`, in the user's order."""
    keys, codes = factorize_whole(labels, "labels")
    if len(keys) < len(codes):
        raise ValueError(f"labels names a class twice: {shown([keys[c] for c in codes])}.")
    return [keys[code] for code in codes]


def recoded(keys: list[Any], codes: Array, labels: Sequence[Any], name: str, mend: str) -> Array:
    """Each row's place among `labels`."""
    places = {label: place for place, label in enumerate(labels)}
    if unknown := [key for key in keys if key not in places]:
        raise ValueError(f"{name} has {shown(unknown)}, but the labels are {shown(labels)}. {mend}")
    new = [places[key] for key in keys]
    return codes if new == list(range(len(new))) else np.array(new, np.intp).take(codes)


def shown(labels: Sequence[Any]) -> str:
    return f"[{', '.join(map(repr, labels[:8]))}{', ...' * (len(labels) > 8)}]"
