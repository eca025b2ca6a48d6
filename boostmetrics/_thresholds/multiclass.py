"""The best thresholds for three or more classes."""

from numpy.typing import ArrayLike

from .._core.class_inputs import read_class_rows
from .._core.cost_matrix import require_one_order
from .._core.inputs import check_n_jobs
from .._core.multiclass_point import MulticlassPoint
from .._core.objectives import Objective, read_class_choice
from .._core.warnings import warn
from .class_search import tune_classes
from .doubts import doubt_about_input, warn_if_one_class


def best_class_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    objective: Objective = "mcc",
    smooth: bool = False,
    n_jobs: int | None = None,
) -> MulticlassPoint:
    """A threshold for each class, with the highest MCC or the best value of another objective.

    Each threshold is in proportion to its class's share of the rows, to a common power. The search
    tries the powers from -1 to 2 in steps of 0.1. If the scores show that the model was trained
    on other class shares, as with class weights or tuning rows of equal classes, each threshold is
    also multiplied by its class's share in the training over its share here.

    Under a `CostMatrix` nothing is searched. The thresholds scale the probabilities until their
    means are the classes' shares of these rows, and a row gets the least expected cost.

    Parameters
    ----------
    y_true : array-like
        Labels of any kind.
    y_score : array-like of shape (n_rows, n_classes)
        Probabilities, as `predict_proba` gives them. They need not sum to 1.
    labels : array-like, optional
        The class of each column. By default the sorted labels of `y_true`.
    sample_weight : array-like, optional
        Finite weights that are not negative.
    objective : str, FBeta or CostMatrix
        "mcc", "balanced_accuracy", the macro average of "f1" or an `FBeta`, or a `CostMatrix`.
    smooth : bool
        Choose the power from the middle of the good ones, which does better on new data.
    n_jobs : int, optional
        The most threads to use on millions of scores. By default, one for each usable core.

    Returns
    -------
    MulticlassPoint
        Its counts are exact. Without `smooth` or costs, its value is never below the argmax's.

    Warns
    -----
    ThresholdWarning
        If `y_true` has one class, or the scores are constant, are only 0 and 1, or clearly have
        their columns in another order than the labels.

    Examples
    --------
    >>> y_true = ["ok"] * 4 + ["scratch", "scratch", "crack"]
    >>> y_score = [[0.0, 0.9, 0.1]] * 4 + [[0.1, 0.5, 0.4]] * 2 + [[0.3, 0.5, 0.2]]
    >>> point = best_class_thresholds(y_true, y_score)
    >>> point.labels, point.predict(y_score[3:]).tolist()
    (('crack', 'ok', 'scratch'), ['ok', 'scratch', 'scratch', 'crack'])
    """
    choice = read_class_choice(objective, smooth)
    check_n_jobs(n_jobs)
    rows, names = read_class_rows(y_true, y_score, sample_weight, labels)
    require_one_order(choice.objective, y_true)
    tuned = tune_classes(rows, choice.for_classes(names), n_jobs)
    point: MulticlassPoint = tuned.point._named(names)
    warn_if_one_class(point)
    warn(doubt_about_input(point, rows))
    return point
