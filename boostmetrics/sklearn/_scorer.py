"""A scorer that judges a model at its best threshold."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._core.cost_matrix import require_one_order
from .._core.inputs import read_column, read_weights
from .._core.labels import read_labels
from .._core.objectives import Choice, Objective, read_choice
from .._core.warnings import warn
from .._thresholds.doubts import doubt_about_scores, warn_if_one_class
from .._thresholds.search import tune
from .._training.eval_sets import read_evaluation
from .._types import Label
from ._columns import in_trained_order
from ._labels import read_target
from ._scores import member_of, scores_of
from ._versioned import Versioned

_MOST_UNKNOWN = 0.01  # As a share of the rows.


def threshold_scorer(
    *,
    pos_label: Label = None,
    objective: Objective = "mcc",
    smooth: bool = False,
    prevalence: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_flagged: float | None = None,
) -> "ThresholdScorer":
    """A scorer for ``scoring=``: the objective's value at the cut tuned on the scored rows.

    It is for ranking models. Since the cut is tuned on the rows that judge it, the value is higher
    than new rows will give.

    Parameters
    ----------
    pos_label : optional
        The label of the positive class. By default the greater of the two. With three or more
        classes, each gets a threshold, as in `boostmetrics.best_class_thresholds`.
    objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `boostmetrics.best_threshold`. A model with no cut that meets the limits gets the
        value of flagging nothing.

    Returns
    -------
    callable
        Takes ``(estimator, X, y, sample_weight=None)``. Higher is better.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_val_score
    >>> X, y = [[0], [0], [0], [1]] * 2, ["no", "no", "no", "yes"] * 2
    >>> cross_val_score(LogisticRegression(), X, y, cv=2, scoring=threshold_scorer()).tolist()
    [1.0, 1.0]
    """
    choice = read_choice(
        objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
    )
    if choice.has_amounts:
        raise ValueError(
            "A scorer is not told which rows it gets, so it cannot use a Cost with one amount a "
            "row. Pass one number for each kind of error."
        )
    return ThresholdScorer(pos_label, choice.options())


class ThresholdScorer(Versioned):
    """An estimator only to get `set_score_request`, which metadata routing asks of a scorer."""

    _FORMAT = "scorer"

    def __init__(self, pos_label: Label, options: dict[str, Any]) -> None:
        self.pos_label = pos_label
        self.options = options

    def score(
        self, estimator: BaseEstimator, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        if not hasattr(estimator, "classes_"):
            raise TypeError(
                f"{type(estimator).__name__} gives no scores to cut. Pass a fitted classifier."
            )
        choice: Choice = read_choice(**self.options)
        classes, labels = np.asarray(estimator.classes_), read_column(y, "y")
        unknown = set(read_labels(y, "y").classes) - set(classes.tolist())
        # A fold's training rows may lack a tiny class. Many unknown rows are a misspelling.
        n_unknown = np.isin(labels, [*unknown]).sum() if unknown else 0
        if 0 < n_unknown <= max(1, _MOST_UNKNOWN * len(labels)) < len(labels) and len(classes) > 2:
            classes = np.append(classes, [*unknown])
        elif unknown:
            raise ValueError(
                f"y has the label {unknown.pop()!r}, but the model was fitted on "
                f"{classes.tolist()}. Spell the labels as in training."
            )
        require_one_order(choice.objective, y)
        classes = np.sort(classes)
        target = read_target(classes, labels, self.pos_label, choice)
        choice = choice.for_classes(classes.tolist(), target.positive)
        scores = scores_of(member_of(estimator, target), in_trained_order(X, estimator), target)
        rows = read_evaluation(
            target.truth(labels), scores, read_weights(sample_weight, len(labels))
        )
        point = tune(rows, choice, n_jobs=1).point  # A search has its own workers.
        warn_if_one_class(point)
        warn(doubt_about_scores(point, rows))
        return float(point.value)

    __call__ = score

    def _accept_sample_weight(self) -> bool:
        """A search with weights asks this of each scorer in a dictionary."""
        return True
