"""Bringing a finished model together with the logger of its training."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np

from .._core.warnings import warn
from .._serving.record import Record, add_round, new_record
from .._serving.rule import RETUNE
from .._training.history import History
from ._booster import (
    cut,
    fingerprint,
    first_leaves,
    mean_training_score,
    rescales_trees,
    reversed_classes,
    rounds_added,
    rounds_run,
    was_merged,
)
from ._logger import ThresholdLogger
from ._metric import CLASS_WEIGHTS_FIX, FirstScores
from ._run import TRAINING_SET

_NO_CTR_LIMIT = 2**64 - 1


def cut_to_logged_round(model: Any, log: ThresholdLogger) -> Record:
    """Cut the model to the round that it is to predict with, and return that round's record."""
    history = log._require_rounds()
    _refuse_other_training(model, history)
    history.rounds_before = history.rounds_before or _rounds_before(model, history)
    _refuse_other_scores(model, history)
    if rescales_trees(model):
        _refuse_faulty_cut(model, history)
    if history.rounds_before and not was_merged(model) and TRAINING_SET in log._first_scores:
        _refuse_faulty_resumption(model, history, log._first_scores[TRAINING_SET])
    kept = _choose_round(model, history, wants_best=log.early_stopping_rounds is not None)
    _warn_of_class_weights(model)
    warn(reversed_classes(model))
    cut(model, history.rounds[kept])

    point = history.points[history.watched][kept]
    first_scores = log._first_scores.get(history.watched)
    record = new_record(
        history.watched,
        margin=point.on_margins,
        offset=not history.rounds_before and _had_baseline(model, first_scores),
        sigmoid=None if point.on_margins else 1.0,
    )
    add_round(record, model.tree_count_, point, fingerprint(model), history.met_limits[kept])
    log._finish(history, kept)
    return record


def _refuse_other_training(model: Any, history: History) -> None:
    ours = [point.value for point in history.points[history.watched]]
    theirs = model.get_evals_result().get(history.watched, {}).get(history.metric, [])
    # The logger misses the last round if an earlier callback stops the training there, and the
    # first rounds if the training resumed from a snapshot.
    if not any(
        len(part) == len(ours) and np.allclose(part, ours, rtol=0, atol=1e-9)
        for part in (theirs[-len(ours) :], theirs[-len(ours) - 1 : -1])
    ):
        raise ValueError(
            "The logger's latest training is not the one that made this model. Call attach right "
            "after each fit. To put the logger's threshold on another model, pass its `best`."
        )


def _refuse_other_scores(model: Any, history: History) -> None:
    """With categories, CatBoost can give a metric other scores than the model will predict."""
    if not model.get_cat_feature_indices():
        return
    if history.rounds_before:
        cause = "CatBoost merges the category statistics of init_model with the new ones"
    elif model.get_all_params().get("ctr_leaf_count_limit", _NO_CTR_LIMIT) < _NO_CTR_LIMIT:
        cause = "ctr_leaf_count_limit dropped some of its category statistics"
    elif history.watched == TRAINING_SET:
        cause = "CatBoost encodes the training rows' categories in another way while it trains"
    else:
        return
    raise ValueError(
        f"The logged thresholds may not fit this model's predictions, because {cause}. {RETUNE}"
    )


def _rounds_before(model: Any, history: History) -> int:
    """The size of any `init_model`. CatBoost counts only the new rounds."""
    n_rounds: int = model.tree_count_ - rounds_added(model, history.metric)
    if n_rounds <= 0 and was_merged(model):
        raise ValueError(
            "The model has lost trees since its training, so the number that came from init_model "
            "cannot be told. Call attach before shrink."
        )
    return max(n_rounds, 0)


def _refuse_faulty_cut(model: Any, history: History) -> None:
    """`shrink` does not undo the later rounds' rescaling. `use_best_model` does, but for a bias."""
    has_bias = np.any(model.get_scale_and_bias()[1])
    if model.tree_count_ < (rounds_run(model) if has_bias else rounds_added(model, history.metric)):
        raise ValueError(
            "The logged thresholds do not fit this model's predictions, because it was cut back "
            "after model_shrink_rate had rescaled it. Do not call shrink, and with "
            f"boost_from_average, train with use_best_model=False. {RETUNE}"
        )


def _refuse_faulty_resumption(model: Any, history: History, first_scores: FirstScores) -> None:
    """When it resumes a training that rescaled its trees, CatBoost rescales them once more."""
    mean = mean_training_score(model, history.rounds_before + 1)
    if not math.isclose(mean, first_scores.mean, rel_tol=1e-9, abs_tol=1e-9):
        raise ValueError(
            "The logged thresholds do not fit this model's predictions, because CatBoost resumed "
            "the training of an init_model that had a baseline or a model_shrink_rate. For the "
            f"latter, pass init_model=earlier.copy(). {RETUNE}"
        )


def _choose_round(model: Any, history: History, wants_best: bool) -> int:
    """The index in the history of the round to keep."""
    n_trees, rounds = model.tree_count_, history.rounds
    can_cut, latest = not rescales_trees(model), bisect_right(rounds, n_trees) - 1
    best = history.best_n_rounds
    if wants_best and (best == n_trees or (best < n_trees and can_cut)):
        return history.best_index
    if latest < 0 or (rounds[latest] < n_trees and not can_cut):
        raise ValueError(
            f"The model has {n_trees} rounds. The logger has no threshold for that round, and the "
            f"model cannot be cut to one that it has. Train with metric_period=1. {RETUNE}"
        )
    if wants_best:
        cause = (
            "CatBoost has removed its trees. Train with use_best_model=False to keep them"
            if can_cut
            else "later rounds have rescaled its trees. To prevent that, set model_shrink_rate=0"
        )
        warn(
            f"The logger's best round is {best}, but {cause}. The model keeps round "
            f"{rounds[latest]}, with that round's threshold."
        )
    elif rounds[latest] < n_trees:
        warn(
            f"The logger saw no metric in round {n_trees}, where the model ends, so the model is "
            f"cut to round {rounds[latest]}. metric_period skips rounds, and so does a callback "
            "that stops the training and comes before the logger."
        )
    return latest


def _warn_of_class_weights(model: Any) -> None:
    weights = model.get_all_params().get("class_weights") or []
    if len(set(weights)) > 1:
        warn(
            f"CatBoost applied the class weights {weights} to the evaluation set too, so the "
            "threshold and its counts are those of reweighted classes. They come from "
            f"class_weights, auto_class_weights or scale_pos_weight. {CLASS_WEIGHTS_FIX}"
        )


def _had_baseline(model: Any, first_scores: FirstScores | None) -> bool:
    """Nothing records a baseline. But without one, each first score is a leaf of the first tree."""
    if first_scores is None or rescales_trees(model):  # CatBoost never rescales with a baseline.
        return False
    scale, bias = model.get_scale_and_bias()
    possible = (first_leaves(model, 1) * scale + bias)[:, 0]
    return not all(
        np.isclose(score, possible, rtol=0, atol=1e-9).any() for score in first_scores.distinct
    )
