"""A plain XGBoost model whose own cut makes our decisions."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import xgboost as xgb

from .._core.tables import shown
from .._serving.baking import (
    no_cut_error,
    onnx_lift,
    refusal,
    require_moved,
    rows_across,
    shifts_for,
)
from .._serving.host import plain_type
from .._serving.rule import Rule
from .._types import Label
from ._booster import (
    RECORD_ATTRIBUTE,
    booster_of,
    empty_like,
    first,
    forest_of,
    is_estimator,
    load_into,
    missing_of,
    model_of,
    numeric_splits,
)

_LOGISTIC, _RAW = "binary:logistic", "binary:logitraw"


def shifted(model: Any, rule: Rule) -> Any:
    booster = booster_of(model)
    is_classifier = is_estimator(model) and hasattr(model, "predict_proba")
    if model is not booster and not is_classifier:
        raise refusal(f"the predict of {type(model).__name__} has no cut to move")
    _refuse_misleading_numbers(rule.point._classes())
    _, n_rounds = rounds = first(booster, rule.n_rounds)
    # The model is edited as JSON, the format that XGBoost documents. Its `base_score` alone cannot
    # carry the shift: it is a float32 probability, too coarse for a cut far from 0.5.
    document = model_of(booster)
    learner = document["learner"]
    objective = learner["objective"]["name"]
    is_binary = len(rule.point.labels) == 2
    if is_binary and objective not in (_LOGISTIC, _RAW, "reg:logistic"):
        raise no_cut_error(objective, f"{_LOGISTIC} (name it beside a custom objective too)")
    gradient_booster = learner["gradient_booster"]
    is_linear = gradient_booster["name"] == "gblinear"
    trees = [] if is_linear else _plain_trees(document, n_rounds)
    slope = None if rule.record.margin or (objective == _RAW and not rule.record.sigmoid) else 1.0
    n_terms = booster.num_features() if is_linear else len(trees)
    moved = shifts_for(rule, n_terms, slope=slope, dtype=np.float32)
    base = _take_base_margin(learner, is_binary)
    if is_linear:  # It starts every class from the first one's base margin.
        base = base[0]
    for output, shift in enumerate((base + moved).tolist()):
        if is_linear:  # The intercepts come last.
            gradient_booster["model"]["weights"][output - len(moved)] += shift
        elif leaves := _vector_leaves(trees[0]):  # One tree serves all classes.
            leaves[output :: len(moved)] = [leaf + shift for leaf in leaves[output :: len(moved)]]
        else:
            _change_leaves(trees[forest_of(document)["tree_info"].index(output)], shift=shift)
    leaves = [tree["split_conditions"][node] for tree in trees for node in _leaves(tree)]
    if lift := onnx_lift(min(leaves, default=-1), moved):
        _change_leaves(trees[0], shift=lift)
    if is_binary:
        learner["objective"]["name"] = _LOGISTIC
    else:  # A custom objective may have had its classes as targets.
        classes = {"num_class": str(len(moved))}
        learner["objective"] = {"name": "multi:softprob", "softmax_multiclass_param": classes}
        learner["learner_model_param"].update(classes, num_target="1")
    for name in RECORD_ATTRIBUTE, "best_iteration", "best_score":
        learner["attributes"].pop(name, None)

    baked: Any = empty_like(booster)
    if model is not booster:
        baked = plain_type(model)(**_plain_parameters(model, rule))
    load_into(baked, document)
    rows = xgb.DMatrix(rows_across(numeric_splits(trees), booster.num_features()), nthread=1)
    before, after = (
        each.predict(rows, output_margin=True, validate_features=False, iteration_range=own)
        for each, own in ((booster, rounds), (booster_of(baked), (0, 0)))
    )
    require_moved(before, after, moved + lift, n_terms)
    return baked


def _refuse_misleading_numbers(labels: Sequence[Label]) -> None:
    if any(number in labels and label != number for number, label in enumerate(labels)):
        raise refusal(
            "XGBoost answers in class numbers from 0, which would pass for others of the labels "
            f"{shown(labels)}. To bake it, train on the labels' numbers"
        )


def _plain_trees(document: dict[str, Any], n_rounds: int) -> list[dict[str, Any]]:
    """Keep `n_rounds` rounds (0: all), and fold in DART's weights, which ONNX converters ignore."""
    gradient_booster, forest = document["learner"]["gradient_booster"], forest_of(document)
    trees = forest["trees"]
    weights = gradient_booster.get("weight_drop", forest.get("weight_drop", []))
    if n_rounds:
        del forest["iteration_indptr"][n_rounds + 1 :]
        n_trees = forest["iteration_indptr"][-1]
        del trees[n_trees:], forest["tree_info"][n_trees:], weights[n_trees:]
        forest["gbtree_model_param"]["num_trees"] = str(n_trees)
    for index, weight in enumerate(weights):
        _change_leaves(trees[index], scale=weight)
        weights[index] = 1.0
    return list(trees)


def _take_base_margin(learner: dict[str, Any], is_binary: bool) -> Any:
    """Return the margins that all rows start from, and make them 0. They go into the leaves."""
    parameters, objective = learner["learner_model_param"], learner["objective"]["name"]
    base = np.array(parameters["base_score"].strip("[]").split(","), np.float32).astype(float)
    parameters["base_score"] = "0.5" if is_binary else "0"
    return np.log(base / (1 - base)) if objective.endswith(":logistic") else base


def _change_leaves(tree: dict[str, Any], *, scale: float = 1.0, shift: float = 0.0) -> None:
    if leaves := _vector_leaves(tree):
        leaves[:] = [leaf * scale + shift for leaf in leaves]
        return
    values = tree["split_conditions"]  # At a leaf, this holds its value.
    for node in _leaves(tree):
        values[node] = values[node] * scale + shift


def _vector_leaves(tree: dict[str, Any]) -> list[float]:
    """The values of a tree whose leaves have one for each class. Otherwise none."""
    is_vector = int(tree["tree_param"]["size_leaf_vector"]) > 1
    return cast(list[float], tree.get("leaf_weights", tree["base_weights"])) if is_vector else []


def _leaves(tree: dict[str, Any]) -> list[int]:
    return [node for node, child in enumerate(tree["left_children"]) if child == -1]


def _plain_parameters(model: Any, rule: Rule) -> dict[str, Any]:
    """Without what only a training needs: even a user's own function may refer to ours."""
    training_only = "objective", "eval_metric", "callbacks", "early_stopping_rounds"
    own = {name: value for name, value in model.get_params().items() if name not in training_only}
    is_lost = missing_of(model) is None and rule.record.missing is not None
    return own | {"missing": rule.record.missing} if is_lost else own
