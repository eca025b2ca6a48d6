"""Splitting the rows by the user's `by`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._core.categories import MISSING, factorize
from .._types import Array, Label
from .tally import Tally

MAX_SEGMENTS = 10_000


def split(rows: Tally, by: Any) -> Iterator[tuple[Label, Tally]]:
    """Each segment's key and rows, in order. Several columns give tuples as keys."""
    n_rows = rows.classes.shape[1]
    is_frame = hasattr(type(by), "columns")
    keys, codes = _of_frame(by, n_rows) if is_frame else _of_column(by, n_rows)
    order = codes.astype(np.int16).argsort(kind="stable")
    members = np.split(order, np.bincount(codes).cumsum()[:-1])
    return zip(keys, map(rows.take, members), strict=True)


def _of_column(column: Any, n_rows: int) -> tuple[list[Any], Array]:
    keys, codes = factorize(column, "by", n_rows)
    if codes.min() == MISSING:
        keys, codes = [*keys, None], np.where(codes == MISSING, len(keys), codes)
    _refuse_too_many(len(keys))
    return keys, codes


def _of_frame(frame: Any, n_rows: int) -> tuple[list[Any], Array]:
    keys: list[Any] = [()]
    codes = np.zeros(n_rows, np.intp)
    # Arrow's `columns` are the columns themselves, and those of pandas and polars their names.
    names = getattr(frame, "column_names", frame.columns)
    if len(names) == 1:
        return _of_column(frame[names[0]], n_rows)
    for name in names:
        own_keys, own_codes = _of_column(frame[name], n_rows)
        pairs, codes = factorize(codes * len(own_keys) + own_codes, "by")
        _refuse_too_many(len(pairs))
        keys = [(*keys[pair // len(own_keys)], own_keys[pair % len(own_keys)]) for pair in pairs]
    return keys, codes


def _refuse_too_many(n_segments: int) -> None:
    if n_segments > MAX_SEGMENTS:
        raise ValueError(
            f"by makes {n_segments:,} segments, and at most {MAX_SEGMENTS:,} are supported. Put "
            "numbers or times into bins first, as pandas.qcut(amount, 10) or to_period('M') do. "
            "For the rows of one customer or patient, pass groups= instead."
        )
