"""A plain CatBoost model whose own cut makes our decisions."""

import tempfile
from pathlib import Path
from typing import Any

import catboost as cb
import numpy as np

from .._serving.baking import no_cut_error, onnx_lift, require_moved, rows_across, shifts_for
from .._serving.host import plain_type
from .._serving.rule import Rule
from ._booster import (
    LOGISTIC_LOSSES,
    RECORD_KEY,
    first_leaves,
    has_derived_features,
    loss_of,
    n_leaves,
    n_outputs,
    set_leaves,
    trained_columns,
)


def shifted(model: Any, rule: Rule) -> Any:
    bakeable = LOGISTIC_LOSSES if len(rule.point.labels) == 2 else ("MultiClass",)
    if loss_of(model) not in bakeable:
        raise no_cut_error(loss_of(model), " or ".join(bakeable))
    slope = None if rule.record.margin else 1.0
    shifts = shifts_for(rule, model.tree_count_, slope=slope, dtype=np.float64)

    if len(shifts) > n_outputs(model):
        shifts = shifts[trained_columns(model)]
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
        if before.ndim == 2 and before.shape[1] > len(shift):
            before, after = before[:, trained_columns(model)], after[:, trained_columns(model)]
    require_moved(before, after, shift, model.tree_count_)


def _without_parameters(model: Any) -> Any:
    """A copy through a file. Any other copy keeps the metric, and with it boostmetrics."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model.cbm"))
        model.save_model(path)
        return plain_type(model)().load_model(path)
