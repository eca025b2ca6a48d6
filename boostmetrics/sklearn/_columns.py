"""Keeping a frame's columns in the order of the fit, since LightGBM takes them by position."""

import reprlib
from typing import Any

from sklearn.pipeline import Pipeline

from .._inputs import frame_columns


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
    # A pipeline may pick its columns by name, and then it takes any order, and needs only some.
    if set(names) != set(fitted):
        return X
    return X.select(fitted) if hasattr(type(X), "select") else X[fitted]


def require_trained_order(X: Any, model: Any) -> None:
    """For a model that the user has fitted."""
    trained = list(getattr(model, "feature_name_", ()))
    names = [name.replace(" ", "_") for name in column_names(X)]  # As LightGBM stores them.
    if names != trained and set(names) & set(trained):
        raise _order_error(trained)


def _order_error(names: list[str]) -> ValueError:
    return ValueError(
        "The feature names should match those that were passed during fit, in the same order. "
        f"Pass the columns {reprlib.repr(names)}."
    )
