"""Columns of labels, groups or segments, as numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array
from .inputs import check_lengths, is_missing, missing_error, read_column

MISSING = -1
_SMALL_RANGE = 2**16


def factorize(values: Any, name: str, n_rows: int | None = None) -> tuple[list[Any], Array]:
    """The distinct values in order, and each row's place among them, or `MISSING`.

    Categories keep their own order. Other values are sorted.
    """
    dtype = getattr(values, "dtype", None)
    is_plain = isinstance(dtype, np.dtype) and dtype.kind in "fiub"
    if hasattr(values, "factorize") and not (is_plain or hasattr(dtype, "pyarrow_dtype")):
        import pandas  # It is much quicker on text, dates and periods.

        codes, distinct = pandas.factorize(values, sort=True)
        keys = [key.item() if isinstance(key, np.generic) else key for key in distinct]
    else:
        keys, codes = _factorize(_read_keys(values, name))
        if declared := _declared_order(values):
            keys, codes = _ordered(keys, codes, {k: at for at, k in enumerate(declared)}.get)
    if n_rows is not None:
        check_lengths(n_rows, **{name: codes})
    return keys, codes


def factorize_whole(
    values: ArrayLike, name: str, n_rows: int | None = None, *, sort: bool = True
) -> tuple[list[Any], Array]:
    """Factorize, with sorted categories unless `sort` is off. Missing values raise."""
    keys, codes = factorize(values, name, n_rows)
    if codes.min(initial=0) == MISSING:
        row = int(codes.argmin())
        raise missing_error(name, row, read_column(values, name)[row])
    return _ordered(keys, codes, _sort_key) if sort else (keys, codes)


def is_ordered(values: Any) -> bool:
    """Whether this is a categorical column whose order means something."""
    return bool(
        getattr(getattr(values, "dtype", None), "ordered", False) or _declared_order(values)
    )


def _declared_order(values: Any) -> list[Any]:
    """The categories of a polars Enum or of an ordered Arrow dictionary, and otherwise none."""
    if type(getattr(values, "dtype", None)).__name__ == "Enum":
        return list(values.dtype.categories)
    if hasattr(values, "null_count") and getattr(getattr(values, "type", None), "ordered", False):
        whole = values.combine_chunks() if hasattr(values, "chunks") else values
        return list(whole.dictionary.to_pylist())
    return []


def two_values(column: Array) -> list[Any] | None:
    """The sorted values of a column of numbers that has only one or two. This needs no sort."""
    if column.dtype.kind not in "fiub" or not len(column):
        return None
    is_first = column == column[0]
    other = column[is_first.argmin()]
    return (
        sorted({column[0].item(), other.item()}) if (is_first | (column == other)).all() else None
    )


def _ordered(keys: list[Any], codes: Array, by: Callable[[Any], Any]) -> tuple[list[Any], Array]:
    ordered = sorted(keys, key=by)
    if ordered == keys:
        return keys, codes
    places = {key: place for place, key in enumerate(ordered)}
    return ordered, np.array([*map(places.get, keys), MISSING], np.intp)[codes]


def _read_keys(values: Any, name: str) -> Array:
    """NumPy drops the time zone of a polars or Arrow column, and rounds integers beside a null."""
    column, kind = read_column(values, name), getattr(values, "dtype", getattr(values, "type", ""))
    kind = getattr(kind, "pyarrow_dtype", kind)
    kind = getattr(kind, "value_type", kind)  # That of a dictionary's values.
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
