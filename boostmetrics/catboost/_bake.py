"""A plain CatBoost model whose own cut makes our decisions."""

import tempfile
from pathlib import Path
from typing import Any

import catboost as cb
import numpy as np

from .._serving.baking import no_cut_error, onnx_lift, require_moved, rows_across, shifts_for
from ._booster import RECORD_KEY, first_leaves, has_derived_features, loss_of, n_leaves, set_leaves
from ._model import rule_of
from ._run import LOGISTIC_LOSSES


def bake(model: Any) -> Any:
    """A copy of `model` whose own cut at 0.5, or argmax, makes the decisions of `predict`.

    The copy needs no boostmetrics to load. Its raw scores are shifted by a constant, so its
    probabilities are no longer calibrated.

    Parameters
    ----------
    model : fitted CatBoost model
        It must carry a threshold, and is left unchanged.

    Returns
    -------
    CatBoost model
        Of the same type.

    Raises
    ------
    ValueError
        If no shift gives the same decisions: under a loss other than ``Logloss``,
        ``CrossEntropy``, ``Focal`` and ``MultiClass``, with a baseline, or for a threshold that is
        infinite or has no room below it. Also if the copy's scores did not move as intended.

    Examples
    --------
    >>> from catboost import CatBoostClassifier
    >>> from boostmetrics import best_threshold
    >>> from boostmetrics.catboost import attach
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> options = {"boost_from_average": True, "verbose": False, "allow_writing_files": False}
    >>> model = CatBoostClassifier(5, learning_rate=0.01, **options).fit(x, y)
    >>> model = attach(model, best_threshold(y, model.predict_proba(x)[:, 1]))
    >>> model.predict([[3], [19]]).tolist(), bake(model).predict([[3], [19]]).tolist()
    ([0, 0], [0, 1])
    """
    rule = rule_of(model)
    bakeable = LOGISTIC_LOSSES if len(rule.point.confusion) == 2 else ("MultiClass",)
    if loss_of(model) not in bakeable:
        raise no_cut_error(loss_of(model), " or ".join(bakeable))
    slope = None if rule.margin else 1.0
    shifts = shifts_for(rule, model.tree_count_, slope=slope, dtype=np.float64)

    baked = _without_parameters(model)
    # ONNX export misapplies the scale and the bias, so both go into the leaves.
    scale, bias = baked.get_scale_and_bias()
    leaves = baked.get_leaf_values() * scale
    first_tree = leaves[: n_leaves(baked, 1)].reshape(-1, len(shifts))
    first_tree += np.add(bias, shifts)
    lift = onnx_lift(leaves.min(), shifts)
    first_tree += lift
    set_leaves(baked, leaves, 1.0, [0.0] * len(shifts))
    _check(model, baked, shifts + lift)
    metadata = baked.get_metadata()
    for key in list(metadata):  # A continued model has its predecessor's keys too, with a prefix.
        if key.endswith((RECORD_KEY, "binclass_probability_threshold")):
            del metadata[key]
    return baked


def _check(model: Any, baked: Any, shift: Any) -> None:
    if has_derived_features(model):  # No text or embedding can be made up, so compare the leaves.
        scale, bias = model.get_scale_and_bias()
        before, after = first_leaves(model, 1) * scale + bias, first_leaves(baked, 1)
    else:
        splits = [(column, value) for column, each in model.get_borders().items() for value in each]
        rows = rows_across(splits, len(model.feature_names_)).astype(object)
        rows[:, model.get_cat_feature_indices()] = ""
        pool = cb.Pool(rows, cat_features=model.get_cat_feature_indices())
        before, after = (cb.CatBoost.predict(each, pool) for each in (model, baked))
    require_moved(before, after, shift, model.tree_count_)


def _without_parameters(model: Any) -> Any:
    """A copy through a file. Any other copy keeps the metric, and with it boostmetrics."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model.cbm"))
        model.save_model(path)
        return type(model)().load_model(path)
