"""The ensemble's feature importances, where its models have the same features."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from .._types import Array


def mean_importances(models: Sequence[Any]) -> Array:
    """An AttributeError, and not a wrong mean, if a column may differ from model to model."""
    *early_steps, last_steps = zip(*map(_steps_of, models), strict=True)
    importances = [step.feature_importances_ for step in last_steps]
    for copies in early_steps:
        if len(copies) > 1 and not _give_the_same_columns(copies):
            raise AttributeError(
                f"The columns that {type(copies[0]).__name__} makes may differ from fold to fold, "
                "so feature_importances_ has no mean to give. Read those of each of estimators_, "
                "or fit with ensemble=False."
            )
    return np.asarray(np.mean(importances, axis=0))


def _steps_of(model: Any) -> Iterator[Any]:
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            yield from _steps_of(step)
    elif model is not None and not isinstance(model, str):
        yield model


def _give_the_same_columns(copies: Sequence[Any]) -> bool:
    """Whether the folds' copies of one step do, if they were given the same columns."""
    step = copies[0]
    if hasattr(step, "fit_resample") or isinstance(step, FunctionTransformer):
        return True  # A sampler changes only the rows, and a function learns nothing.
    parts = [step, *step.get_params().values()]
    if any(isinstance(part, ClassNamePrefixFeaturesOutMixin) for part in parts):
        return False  # Components and clusters have the same names, whatever they stand for.
    try:
        return len({tuple(each.get_feature_names_out()) for each in copies}) == 1
    except AttributeError:  # The step, or a part of it, does not name its columns.
        return False
