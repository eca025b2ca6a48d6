"""An estimator's parameters that name its classes, for rows that lack some of them."""

from typing import Any

import numpy as np

from .._types import Array, Label

_BY_CLASS = {"class_weight", "class_weights", "class_names"}


def drop_absent_classes(model: Any, classes: Array, y: Array) -> None:
    """Leave only the classes in `y` in the parameters of an unfitted `model`.

    LightGBM and CatBoost refuse a weight for a class without rows. And CatBoost predicts a column
    for a class that is merely declared, but has none for it during the training.
    """
    params, present = model.get_params(), np.unique(y).tolist()
    declared = _declared_classes(params) or classes.tolist()
    if not set(present) < set(declared):
        return
    absent = set(declared) - set(present)
    for name, given in params.items():
        if name.rpartition("__")[2] not in _BY_CLASS:
            continue
        if isinstance(given, dict):
            kept: Any = {label: each for label, each in given.items() if label not in absent}
        elif np.shape(given) == (len(declared),):
            pairs = zip(declared, np.asarray(given).tolist(), strict=True)
            kept = [each for label, each in pairs if label not in absent]
        else:
            continue
        model.set_params(**{name: kept})
    if params.get("classes_count"):
        model.set_params(classes_count=None)


def _declared_classes(params: dict[str, Any]) -> list[Label]:
    """CatBoost has three ways to declare them. Without any, the list is empty."""
    if params.get("class_names") is not None:
        return list(params["class_names"])
    if isinstance(params.get("class_weights"), dict):
        return list(params["class_weights"])
    return list(range(params.get("classes_count") or 0))
