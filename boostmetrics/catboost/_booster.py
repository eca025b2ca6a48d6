"""What can be learnt about a CatBoost model, and changed in it, through its public interface."""

import json
import math
from typing import Any

import catboost as cb
import numpy as np

from .._serving.host import wrong_model_error
from .._types import Array

RECORD_KEY = "boostmetrics"
LOGISTIC_LOSSES = ("Logloss", "CrossEntropy", "Focal")
UNKNOWN_LOSS, CUSTOM_LOSS = "not known", "PythonUserDefinedPerObject"
ONE_AGAINST_ALL = "MultiClassOneVsAll"


def require_fitted(model: Any) -> None:
    if not isinstance(model, cb.CatBoost):
        raise wrong_model_error("a fitted CatBoost model", model)
    if not model.is_fitted():
        raise ValueError("The model is not fitted. Call its fit first.")


def loss_of(model: Any) -> str:
    if "params" not in model.get_metadata():  # As after `sum_models`.
        return UNKNOWN_LOSS
    return str(model.get_all_params().get("loss_function", "")).partition(":")[0]


def gives_probabilities(model: Any) -> bool:
    return isinstance(model, cb.CatBoostClassifier) or loss_of(model) in (
        *LOGISTIC_LOSSES,
        "MultiClass",
        ONE_AGAINST_ALL,
    )


def n_outputs(model: Any) -> int:
    return int(np.size(model.get_scale_and_bias()[1]))


def trained_columns(model: Any) -> list[int]:
    """Which of `classes_` had training rows. The trees have an output only for those."""
    return [*map(int, json.loads(model.get_metadata()["class_params"])["class_to_label"])]


def was_merged(model: Any) -> bool:
    """With its `init_model`. On the same rows, CatBoost may resume that training instead."""
    return any(key.startswith("initModel:") for key in model.get_metadata())


def rounds_added(model: Any, metric: str) -> int:
    """How many trees its latest training left in it. `metric` is the name of its `eval_metric`."""
    params = model.get_all_params()
    if params["use_best_model"] and model.get_best_iteration() >= params["best_model_min_trees"]:
        return int(model.get_best_iteration() + 1)
    least = params["best_model_min_trees"] if params["use_best_model"] else math.inf
    allowed = {n: value for n, value in logged_values(model, metric).items() if n >= least}
    return max(allowed, key=allowed.__getitem__, default=rounds_run(model))


def logged_values(model: Any, metric: str) -> dict[int, float]:
    """The last validation set's value of `metric`, by the rounds of the model's latest training."""
    rounds = enumerate(_log_of(model).get("test_metrics_history", ()), 1)
    return {n_rounds: sets[-1][metric] for n_rounds, sets in rounds if sets and metric in sets[-1]}


def rounds_run(model: Any) -> int:
    """In its latest training, whether or not they were kept."""
    return len(_log_of(model)["learn_metrics_history"])


def _log_of(model: Any) -> Any:
    """Unlike `evals_result_`, it has an entry for each round that `metric_period` skipped."""
    return json.loads(model.get_metadata()["training"])["metrics"]


def rescales_trees(model: Any) -> bool:
    """Then each round changes all earlier trees, so removing the later ones is not enough."""
    return bool(model.get_all_params().get("model_shrink_rate", 0) > 0)


def outline(model: Any) -> list[float]:
    leaves, (scale, bias) = model.get_leaf_values(), model.get_scale_and_bias()
    return [float(leaves.sum()), float(abs(leaves).sum()), float(scale), float(np.sum(bias))]


def n_leaves(model: Any, n_rounds: int) -> int:
    """Each leaf counts once for each output, as in `get_leaf_values`."""
    return int(model.get_tree_leaf_counts()[:n_rounds].sum()) * n_outputs(model)


def first_leaves(model: Any, n_rounds: int) -> Array:
    """A row for each leaf of the first rounds, and a column for each output."""
    leaves = model.get_leaf_values()[: n_leaves(model, n_rounds)]
    return np.asarray(leaves.reshape(-1, n_outputs(model)))


def set_leaves(model: Any, leaves: Array, scale: float, bias: Any) -> None:
    model.set_leaf_values(leaves)
    model.set_scale_and_bias(scale, bias)  # Only this makes `predict` drop its old leaves.


def has_derived_features(model: Any) -> bool:
    return bool(model.get_text_feature_indices() or model.get_embedding_feature_indices())


def shrink(model: Any, n_rounds: int) -> bool:
    """Remove the later trees, if CatBoost can do so soundly."""
    if has_derived_features(model):  # It would renumber them, and ruin the model.
        return False
    try:
        model.shrink(n_rounds)
    except cb.CatBoostError:  # It refuses asymmetric trees, and fewer splits than `n_rounds`.
        return False
    _refresh_importances(model)
    return True


def cut(model: Any, n_rounds: int) -> None:
    """Make the model predict as it did after `n_rounds` rounds."""
    if n_rounds == model.tree_count_:
        return
    factor = _rescaling_since(model, n_rounds)
    if shrink(model, n_rounds) and factor == 1:
        return
    leaves, (scale, bias) = model.get_leaf_values() / factor, model.get_scale_and_bias()
    leaves[n_leaves(model, n_rounds) :] = 0  # Later trees that could not be removed add nothing.
    set_leaves(model, leaves, scale, (np.asarray(bias) / factor).tolist())
    _refresh_importances(model)


def _rescaling_since(model: Any, n_rounds: int) -> float:
    """What `model_shrink_rate` has multiplied the first rounds by, in all the later ones."""
    if not rescales_trees(model):
        return 1.0
    params, later = model.get_all_params(), np.arange(n_rounds, model.tree_count_)
    is_constant = params["model_shrink_mode"] == "Constant"
    steps = np.full(len(later), params["learning_rate"]) if is_constant else 1 / later
    # If nothing is left of those rounds, they cannot be scaled back.
    return float(np.prod(1 - params["model_shrink_rate"] * steps)) or 1.0


def _refresh_importances(model: Any) -> None:
    """`fit` stores them where it can, and only asking for them anew replaces those."""
    if np.ndim(model.feature_importances_):
        model.get_feature_importance(type="PredictionValuesChange", thread_count=threads_of(model))


def threads_of(model: Any) -> int:
    return int(model.get_param("thread_count") or -1)
