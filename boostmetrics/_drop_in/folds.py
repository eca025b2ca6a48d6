"""Choosing the threshold and the rounds where there is no validation set."""

from functools import partial
from typing import Any

import numpy as np

from .._core.cost_matrix import CostMatrix
from .._core.inputs import read_column
from .._core.labels import read_labels
from .._core.multiclass_point import Point
from .._core.optional import needing
from .._core.tables import shown
from .._training.metric import Metric
from .._training.offsets import varies_by_row
from .call import FitCall, Rounds

_N_FOLDS = 5
_LEAST_RARE_ROWS = 3  # Each fold then trains on two or more.


def choose_by_folds(call: FitCall, metric: Metric) -> tuple[Point, Rounds | None]:
    """The rounds are None unless early stopping was asked for."""
    if varies_by_row(call.training.offset):
        raise ValueError(
            "With an offset (base_margin, init_score or baseline), the threshold depends on the "
            "offsets that new rows will have. Pass an eval_set that has them."
        )
    return call.cross_validate(partial(_fit_folds, call, metric))


def _fit_folds(
    call: FitCall, metric: Metric, estimator: Any, X: Any, arguments: dict[str, Any]
) -> tuple[Point, Rounds | None]:
    with needing("sklearn", "Fitting without an eval_set", "sklearn"):
        from sklearn import config_context
    from ..sklearn._as_given import FoldsAsGiven
    from ..sklearn._labels import read_y

    y = read_y(read_column(call.training.y, "y"))[0]
    _require_enough_rows(y)
    logger = call.own_logger
    patience = (logger and logger.early_stopping_rounds) or (
        call.stopping and call.stopping.patience
    )
    choice: dict[str, Any] = {"smooth": False} | metric._choice.options()
    if isinstance(matrix := metric._choice.objective, CostMatrix) and matrix.labels is None:
        choice["objective"] = matrix._labelled(call.classes_in(y))  # The folds sort the classes.
    # The host's class trains the last model, so an ensemble spares the classifier's own refit.
    folds = FoldsAsGiven(
        estimator,
        cv=_N_FOLDS,
        early_stopping_rounds=patience or None,
        pos_label=metric._pos_label,
        **choice,
    )
    with config_context(enable_metadata_routing=False):  # The arguments are routed already.
        folds.fit(X, y, call.training.weights, **arguments)
    rounds = Rounds(folds.n_rounds_, folds.estimators_[0]) if patience and folds.n_rounds_ else None
    return folds.point_, rounds


def _require_enough_rows(y: Any) -> None:
    """Any classes beyond the two largest may be as rare as they like."""
    sizes = sorted(np.bincount(read_labels(y, "y").codes).tolist(), reverse=True)
    if sizes[0] < _N_FOLDS or sizes[1] < _LEAST_RARE_ROWS:
        raise ValueError(
            f"The classes of y have {shown(sizes)} rows, which is too few to choose a threshold on "
            f"{_N_FOLDS} folds. Pass more rows, or validation rows as eval_set."
        )
