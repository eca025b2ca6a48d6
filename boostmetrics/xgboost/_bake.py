"""A plain XGBoost model whose own cut makes our decisions."""

from typing import Any

import numpy as np
import xgboost as xgb
from xgboost.sklearn import XGBClassifier

from .._serving.baking import (
    no_cut_error,
    onnx_lift,
    refusal,
    require_moved,
    rows_across,
    shifts_for,
)
from ._booster import RECORD_ATTRIBUTE, forest_of, load_into, model_of, numeric_splits
from ._model import rounds_in_use, rule_of

_LOGISTIC, _RAW = "binary:logistic", "binary:logitraw"


def bake(model: Any) -> Any:
    """A copy of `model` whose own cut at 0.5, or argmax, makes the decisions of `predict`.

    The copy needs no boostmetrics to load. Its margins are shifted by a constant, so its
    probabilities are no longer calibrated. It holds only the rounds that `model` predicts with.

    Parameters
    ----------
    model : Booster or fitted classifier
        It must carry a threshold, and is left unchanged.

    Returns
    -------
    Booster or classifier
        Of the same type, with the objective ``binary:logistic`` or ``multi:softprob``.

    Raises
    ------
    ValueError
        If no shift gives the same decisions: under an objective that is not logistic, with a
        ``base_margin``, or for a threshold that is infinite or has no room below it. Also if
        the copy's margins did not move as intended, which is checked on made-up rows.

    Examples
    --------
    >>> from boostmetrics.xgboost import ThresholdLogger, mcc_eval
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> log = ThresholdLogger(early_stopping_rounds=3, period=0)
    >>> model = xgb.XGBClassifier(eval_metric=mcc_eval, callbacks=[log], learning_rate=0.01)
    >>> model = model.fit(x[:300], y[:300], eval_set=[(x[300:], y[300:])], verbose=False)
    >>> model.predict([[3], [19]]).tolist(), bake(model).predict([[3], [19]]).tolist()
    ([0, 0], [0, 1])
    """
    booster, n_rounds = rounds_in_use(model)
    rule = rule_of(booster, n_rounds)
    if model is not booster and not isinstance(model, XGBClassifier):
        raise refusal(f"the predict of {type(model).__name__} has no cut to move")

    # The model is edited as JSON, the format that XGBoost documents. Its `base_score` alone cannot
    # carry the shift: it is a float32 probability, too coarse for a cut far from 0.5.
    document = model_of(booster)
    learner = document["learner"]
    objective = learner["objective"]["name"]
    is_binary = len(rule.point.confusion) == 2
    if is_binary and objective not in (_LOGISTIC, _RAW, "reg:logistic"):
        raise no_cut_error(objective, _LOGISTIC)
    gradient_booster = learner["gradient_booster"]
    is_linear = gradient_booster["name"] == "gblinear"
    trees = [] if is_linear else _plain_trees(document, n_rounds)
    slope = None if rule.margin or (objective == _RAW and not rule.sigmoid) else 1.0
    n_terms = booster.num_features() if is_linear else len(trees)
    moved = shifts_for(rule, n_terms, slope=slope, dtype=np.float32)
    base = _take_base_margin(learner)
    if is_linear:  # It starts every class from the first one's base margin.
        base = base[0]
    for output, shift in enumerate((base + moved).tolist()):
        if is_linear:  # The intercepts come last.
            gradient_booster["model"]["weights"][output - len(moved)] += shift
        elif int(trees[0]["tree_param"]["size_leaf_vector"]) > 1:  # One tree serves all classes.
            leaves = trees[0].get("leaf_weights", trees[0]["base_weights"])
            leaves[output :: len(moved)] = [leaf + shift for leaf in leaves[output :: len(moved)]]
        else:
            _change_leaves(trees[forest_of(document)["tree_info"].index(output)], shift=shift)
    leaves = [tree["split_conditions"][node] for tree in trees for node in _leaves(tree)]
    if lift := onnx_lift(min(leaves, default=-1), moved):
        _change_leaves(trees[0], shift=lift)
    learner["objective"]["name"] = _LOGISTIC if is_binary else "multi:softprob"
    for name in RECORD_ATTRIBUTE, "best_iteration", "best_score":
        learner["attributes"].pop(name, None)

    baked = xgb.Booster() if model is booster else type(model)(**_plain_parameters(model))
    load_into(baked, document)
    rows = xgb.DMatrix(rows_across(numeric_splits(trees), booster.num_features()))
    before, after = (
        each.predict(rows, output_margin=True, validate_features=False, iteration_range=(0, n))
        for each, n in ((booster, n_rounds), rounds_in_use(baked))
    )
    require_moved(before, after, moved + lift, n_terms)
    return baked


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


def _take_base_margin(learner: dict[str, Any]) -> Any:
    """Return the margins that all rows start from, and make them 0. They go into the leaves."""
    parameters, objective = learner["learner_model_param"], learner["objective"]["name"]
    base = np.array(parameters["base_score"].strip("[]").split(","), np.float32).astype(float)
    parameters["base_score"] = "0" if objective.startswith("multi:") else "0.5"
    return base if objective.startswith((_RAW, "multi:")) else np.log(base / (1 - base))


def _change_leaves(tree: dict[str, Any], *, scale: float = 1.0, shift: float = 0.0) -> None:
    values = tree["split_conditions"]  # At a leaf, this holds its value.
    for node in _leaves(tree):
        values[node] = values[node] * scale + shift


def _leaves(tree: dict[str, Any]) -> list[int]:
    return [node for node, child in enumerate(tree["left_children"]) if child == -1]


def _plain_parameters(model: Any) -> dict[str, Any]:
    """Without what only a training needs: even a user's own function may refer to ours."""
    training_only = "objective", "eval_metric", "callbacks", "early_stopping_rounds"
    return {name: value for name, value in model.get_params().items() if name not in training_only}
