"""Turning what users hold into arrays, or into an error that says what to mend."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._engine.rows import MAX_ROWS, Rows
from .._types import Array

_EXACT_INTEGERS = 2**53


def read_column(values: ArrayLike, name: str) -> Array:
    """`values` as a one-dimensional array, without a copy where NumPy needs none."""
    array = to_array(values, name)
    if array.ndim != 1:
        if array.ndim != 2 or array.shape[1] != 1:
            mend = "Pass one value for each row."
            if name == "y_score" and array.shape[1:] == (2,):
                mend = "If this is the result of predict_proba, pass its column [:, 1]."
            elif name == "y_score" and array.ndim == 2:
                mend = "For a column for each of several classes, call best_class_thresholds."
            if hasattr(values, "get_label"):
                mend = (
                    "If this is a training's metric, pass mcc_eval from boostmetrics.xgboost or "
                    "boostmetrics.lightgbm, whichever is training."
                )
            came = f"shape {array.shape}" if array.ndim else f"a single {type(values).__name__}"
            raise ValueError(f"{name} must be one column, but got {came}. {mend}")
        array = array[:, 0]
    _require_supported_length(len(array), name)
    return array


def check_lengths(n_rows: int, **columns: Array | None) -> None:
    for name, column in columns.items():
        if column is not None and len(column) != n_rows:
            raise ValueError(
                f"y_true has {n_rows} rows but {name} has {len(column)}. "
                "Pass one entry for each row in both."
            )


def frame_columns(data: Any) -> Any:
    """The names of a frame's columns, or None if `data` is no frame."""
    # An Arrow table's `columns` are its values.
    return getattr(data, "column_names" if hasattr(type(data), "column_names") else "columns", None)


def _require_supported_length(n_rows: int, name: str) -> None:
    if n_rows > MAX_ROWS:
        raise ValueError(
            f"{name} has {n_rows:,} rows, and at most {MAX_ROWS:,} are supported. Pass a sample, "
            "or merge equal rows and give their number as sample_weight."
        )


def to_array(values: Any, name: str) -> Array:
    if type(values) is np.ndarray:
        return values
    if isinstance(values, range):  # Converting it would allocate every row.
        _require_supported_length(len(values), name)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries. Drop those rows from every argument.")
    try:
        array = np.asarray(_decoded(values))
    except ValueError as error:
        raise ValueError(f"{name} must hold one value for each row: {error}") from error
    # Among strings, NumPy would spell a NaN or a number as one more string. And it makes floats of
    # a list whose integers share no integer type with the rest, which can merge wide ones.
    may_merge = isinstance(values, list | tuple) and _has_wide_floats(array)
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" or may_merge else array


def _decoded(values: Any) -> Any:
    """NumPy would turn the nulls of an Arrow dictionary column into one of its values."""
    if hasattr(type(values), "column_names") and len(values.column_names) == 1:
        values = values.column(0)
    if hasattr(getattr(values, "dtype", None), "pyarrow_dtype"):  # Of pandas.
        values = getattr(values, "array", values).__arrow_array__()
    kind: Any = getattr(values, "type", None) if hasattr(values, "null_count") else None
    return values.cast(kind.value_type) if hasattr(kind, "index_type") else values


def _has_wide_floats(array: Array) -> bool:
    if array.dtype != np.float64:
        return False
    return bool((np.abs(array[np.isfinite(array)]) >= _EXACT_INTEGERS).any())


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True


def missing_error(name: str, row: int, value: object) -> ValueError:
    spelled = "NaN" if isinstance(value, float | np.floating) else value
    return ValueError(
        f"{name} has a missing value ({spelled}) in row {row}. "
        "Drop such rows from every argument, or fill them."
    )


def as_numbers(array: Array, name: str) -> Array:
    """`array` with a real dtype."""
    if array.dtype.kind == "O":
        values = array.tolist()
        for row, value in enumerate(values):
            if is_missing(value):
                raise missing_error(name, row, value)
            if not isinstance(value, numbers.Number | np.bool_):
                raise TypeError(
                    f"{name} must hold real numbers, but row {row} is {value!r}. Convert it first."
                )
        array = _pack(values, name)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must hold real numbers, but has dtype {array.dtype}. Convert it.")
    wide = array.itemsize > 8 and name == "y_score"
    if wide and not np.array_equal(array.astype(np.float64), array, equal_nan=True):
        raise _too_precise()
    return array


def _pack(values: list[Any], name: str) -> Array:
    """Python's numbers in a NumPy type. Distinct scores stay distinct, or this raises."""
    array = np.array(values)
    if array.dtype.kind != "O" and not _has_wide_floats(array):
        return array
    values = [int(value) if isinstance(value, numbers.Integral) else value for value in values]
    if all(isinstance(value, int) for value in values):
        for dtype in np.int64, np.uint64:
            if np.iinfo(dtype).min <= min(values) and max(values) <= np.iinfo(dtype).max:
                return np.array(values, dtype)
    array = array.astype(np.float64)  # Also decimals, fractions, and integers beyond 64 bits.
    if len(set(array.tolist())) < len(set(values)) and name == "y_score":
        raise _too_precise()
    return array


def _too_precise() -> ValueError:
    return ValueError(
        "y_score has values that float64 cannot hold, so a threshold could not be stored exactly. "
        "Convert it with astype(float) if the lost digits do not matter, or pass its ranks."
    )


def require_no_nan(scores: Array) -> None:
    if len(scores) and np.isnan(scores.min()):
        raise missing_error("y_score", int(np.argmax(np.isnan(scores))), np.nan)


def read_weights(sample_weight: ArrayLike | None, n_rows: int) -> Array | None:
    """Checked weights, for callers that do not go through the engine."""
    if sample_weight is None:
        return None
    weights = as_numbers(read_column(sample_weight, "sample_weight"), "sample_weight")
    check_lengths(n_rows, sample_weight=weights)
    check_weights(weights)
    return weights


def check_weights(weights: Array | None) -> None:
    if weights is not None and len(weights):
        with np.errstate(over="ignore"):
            highest = np.float64(weights.max())
        if weights.min() >= 0 and highest < np.inf:
            return
        row = int(np.argmin((weights >= 0) & (weights <= np.finfo(np.float64).max)))
        if np.isnan(weights[row]):
            raise missing_error("sample_weight", row, np.nan)
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} is {weights[row]}. "
            "Give a row that should not count the weight 0."
        )


def check_total_weight(total: float) -> None:
    if total == 0:
        raise ValueError("sample_weight is zero for all rows. Give some row a positive weight.")
    if not total < np.inf:
        raise ValueError("sample_weight sums to more than float64 can hold. Scale it down.")


def rank_wide_integers(rows: Rows) -> tuple[Rows, Array | None]:
    """Replace integer scores that float64 would merge by their ranks, and return the originals."""
    scores = rows.scores
    if scores.dtype.kind not in "iu" or scores.itemsize < 8:
        return rows, None
    if int(scores.min()) > -_EXACT_INTEGERS and int(scores.max()) < _EXACT_INTEGERS:
        return rows, None
    originals, ranks = np.unique(scores, return_inverse=True)
    return rows._replace(scores=ranks), originals


def is_real(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(
            f"n_jobs must be a number of threads, or None or -1 for all cores, but got {n_jobs!r}."
        )


def check_confidence(name: str, confidence: Any) -> None:
    if not is_real(confidence) or not 0 < confidence < 1:
        raise ValueError(f"{name} must lie between 0 and 1, as 0.95 does, but got {confidence!r}.")


def check_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, but got {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, but got {value!r}.")
