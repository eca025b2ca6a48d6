"""The fitted models' scores: of one model, of the ensemble, and as a decision function."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from .._core.class_inputs import check_class_scores
from .._core.inputs import require_no_nan
from .._core.scores import softmax
from .._types import Array
from ._labels import Target
from ._routing import last_step
from ._trainers import trainer_of

_LEAST, _MOST = float(np.finfo(float).tiny), float(np.finfo(float).max)
_BEYOND_ANY_LOGIT = 746.0  # Of a probability other than 0 and 1.


class Member(NamedTuple):
    model: Any
    positions: list[int]  # In the sorted labels, of each of the model's own classes.


def member_of(model: Any, target: Target, coded: Array | None = None) -> Member:
    response_method([model], target)
    own = np.asarray(model.classes_ if coded is None else coded)
    return Member(model, [target.classes.tolist().index(label) for label in own.tolist()])


def response_method(models: Sequence[Any], target: Target) -> str:
    """One method for all models, since probabilities and margins cannot be pooled."""
    if target.positive is None and not all(hasattr(model, "predict_proba") for model in models):
        raise ValueError(
            "Only binary classification is supported for an estimator without predict_proba. For "
            "several classes, wrap it in CalibratedClassifierCV."
        )
    for method in "predict_proba", "decision_function":
        if all(hasattr(model, method) for model in models):
            return method
    if len(models) > 1:
        raise ValueError(
            "Some folds' models have only predict_proba and others only decision_function, and "
            "those cannot be pooled. Let the search choose among models of one kind."
        )
    raise TypeError(
        f"{type(models[0]).__name__} has neither predict_proba nor decision_function, so it gives "
        "no scores to cut. Pass a classifier that has one of them."
    )


def gives_margins(model: Any) -> bool:
    """Whether it ends in a booster whose `predict_proba` does, as under a custom loss."""
    step = last_step(model)
    if hasattr(step, "best_estimator_"):
        return gives_margins(step.best_estimator_)
    if type(step).__name__ == "FrozenEstimator":  # Older scikit-learn has no such class to import.
        return gives_margins(step.estimator)
    trainer = trainer_of(step)
    return trainer is not None and trainer.gives_margins(step)


def scores_of(member: Member, X: Any, target: Target, method: str | None = None) -> Array:
    """Scores that rise towards the positive class, or a column for each of several classes."""
    respond = getattr(member.model, method or response_method([member.model], target))
    response = np.asarray(respond(X), dtype=np.float64)
    if target.positive is None and response.ndim == 2 and gives_margins(member.model):
        response = softmax(response)
    return target.scores_from(response, member.positions)


def scores_of_all(
    members: Sequence[Member], X: Any, target: Target, method: str | None, rows: Array | None
) -> Array:
    """Each member's `scores_of`. `rows` is None, or `X` as an array that needs no more checks."""
    if rows is not None and (trainer := trainer_of(members[0].model)):
        each = [trainer.quick_probabilities(member.model, rows) for member in members]
        if all(response is not None for response in each):
            pairs = zip(cast(list[Array], each), members, strict=True)
            return np.array([target.scores_from(r, m.positions) for r, m in pairs], np.float64)
    return np.array([scores_of(member, X, target, method) for member in members])


def n_to_trim(n_models: int) -> int:
    """How many of a row's highest scores, and as many of its lowest, the ensemble leaves out.

    The cut was tuned on single models' scores. Where those pile up at 0 and 1, one stray model
    would move a plain mean across it. The mean of the middle three or four stays with the majority.
    """
    return max((n_models - 3) // 2, int(n_models > 2))


def combined(scores: Array, n_trimmed: int) -> Array:
    """The ensemble's scores, from those of each model."""
    if scores.ndim == 3:
        check_class_scores(scores.sum(axis=0))
        return _class_probabilities(scores, n_trimmed)
    require_no_nan(scores.max(axis=0))
    return _trimmed_mean(scores, n_trimmed)


def _trimmed_mean(scores: Array, n_trimmed: int) -> Array:
    """Over the first axis."""
    if n_trimmed:
        scores = np.sort(scores, axis=0)[n_trimmed : len(scores) - n_trimmed]
    # Rounding must not move the mean of equal scores, which may be the threshold itself.
    return np.asarray(scores.mean(axis=0).clip(scores.min(axis=0), scores.max(axis=0)))


def _class_probabilities(scores: Array, n_trimmed: int) -> Array:
    """Each class's trimmed mean, scaled to a sum of 1."""
    mean = _trimmed_mean(scores, n_trimmed)
    # If the models all disagree, trimming leaves nothing.
    mean = np.where(mean.any(axis=1, keepdims=True), mean, scores.mean(axis=0))
    mean = np.where(mean.any(axis=1, keepdims=True), mean, 1)
    return np.asarray(mean / mean.sum(axis=1, keepdims=True))


def distance(scores: Array, threshold: float, in_logits: bool) -> Array:
    """Finite, in the order of the scores, and positive exactly for the flagged ones.

    A plain difference of probabilities would merge all that are tiny beside the threshold.
    """
    if in_logits:
        beyond = _BEYOND_ANY_LOGIT * (threshold > 1)
        found = _logit(scores) - _logit(np.array(threshold)) - beyond
    elif threshold == np.inf:  # Nothing is flagged, but the rows keep their order.
        found = -1 - np.logaddexp(0, -scores)
    else:
        found = np.nan_to_num(scores) - max(threshold, -_MOST / 2)
    sides = found.clip(_LEAST, _MOST), found.clip(-_MOST, -_LEAST)
    return np.asarray(np.where(scores >= threshold, *sides))


def _logit(probabilities: Array) -> Array:
    probabilities = probabilities.clip(0, 1)
    with np.errstate(divide="ignore"):
        logits = np.log(probabilities) - np.log1p(-probabilities)
    return np.asarray(np.clip(logits, -_BEYOND_ANY_LOGIT, _BEYOND_ANY_LOGIT))
