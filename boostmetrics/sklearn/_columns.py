"""Keeping a frame's columns in the order of the fit, since LightGBM takes them by position."""

import reprlib
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._core.inputs import frame_columns
from .._types import Array

_FEW_ROWS = 100


def column_names(X: Any) -> list[str]:
    """The names of a frame's columns if they are all strings, and otherwise none."""
    columns = frame_columns(X)
    names = [] if columns is None else list(columns)
    return names if all(isinstance(name, str) for name in names) else []


def in_fitted_order(X: Any, fitted: list[str], estimator: Any) -> Any:
    names = column_names(X)
    if not (names and fitted) or names == fitted:
        return X
    if not isinstance(estimator, Pipeline):
        raise _order_error(fitted)
    return _select(X, fitted)


def few_plain_rows(X: Any, fitted: list[str], n_columns: tuple[int, ...]) -> Array | None:
    """A few rows of numbers with the columns of the fit as an array, and otherwise None.

    A host takes longer to check so few rows than to score them, so they are checked only once.
    """
    if not (getattr(X, "ndim", 0) == 2 and 0 < X.shape[0] <= _FEW_ROWS):
        return None
    if type(X) is np.ndarray:
        is_plain = not fitted and X.dtype in (np.float32, np.float64)
        return X if is_plain and X.shape[1:] == n_columns else None
    if not (fitted and hasattr(X, "iloc") and column_names(X) == fitted):
        return None
    if all(isinstance(each, np.dtype) and each.kind in "fiub" for each in X.dtypes):
        # In the type that LightGBM would choose. The other hosts round to float32 anyway.
        return np.asarray(X.to_numpy(np.result_type(np.float32, *X.dtypes)))
    return None


def in_trained_order(X: Any, model: Any) -> Any:
    """The same for a model that the user has fitted, also inside a pipeline or another wrapper."""
    first = model
    while hasattr(first := getattr(first, "best_estimator_", first), "steps"):
        first = next(step for _, step in first.steps if step not in (None, "passthrough"))
    names = column_names(X)
    if (
        getattr(first, "feature_name_", None) is not None
    ):  # LightGBM, which stores a space as an underscore.
        trained, names = list(first.feature_name_), [name.replace(" ", "_") for name in names]
        if names != trained and set(names) & set(trained):
            raise _order_error(trained)
        return X
    known = getattr(first, "feature_names_in_", None)
    trained = [] if known is None else list(known)
    # A lone estimator checks the names itself, but one that holds others may leave it to them.
    holds_others = first is not model or hasattr(first, "estimator") or hasattr(first, "estimators")
    return _select(X, trained) if holds_others and names != trained else X


def _select(X: Any, fitted: list[str]) -> Any:
    """A pipeline may pick its columns by name, and then it needs only some of them."""
    if set(column_names(X)) != set(fitted) or not fitted:
        return X
    return X.select(fitted) if hasattr(type(X), "select") else X[fitted]


def _order_error(names: list[str]) -> ValueError:
    return ValueError(
        "The feature names should match those that were passed during fit, in the same order. "
        f"Pass the columns {reprlib.repr(names)}."
    )
