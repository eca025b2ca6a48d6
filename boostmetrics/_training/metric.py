"""The metric, apart from each host's way of calling it."""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._engine.rows import Rows
from .._inputs import check_n_jobs, read_column, read_rows
from .._limits import LIMIT_NAMES, read_limits
from .._point import OperatingPoint
from .._storage import reading, stamp
from .._threshold import best_point, has_one_class, warn_if_one_class
from .._types import Array
from . import mailbox
from .cluster import Cluster, best_point_on

METRIC_NAME = "MCC"

Evaluation = tuple[
    Array, Array, Array | None
]  # labels, predictions and weights, as a host has them


class Metric:
    __name__ = METRIC_NAME  # XGBoost's estimators log a callable under its name.

    def __init__(
        self,
        *,
        n_jobs: int | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_flagged: float | None = None,
    ) -> None:
        limits = min_precision, min_recall, max_fpr, max_flagged
        check_n_jobs(n_jobs)
        self._bounds = read_limits(*limits)
        self._n_jobs = None if n_jobs is None else int(n_jobs)
        self._options: dict[str, Any] = {} if n_jobs is None else {"n_jobs": self._n_jobs}
        for name, limit in zip(LIMIT_NAMES, limits, strict=True):
            if limit is not None:
                self._options[name] = float(limit)

    def _measure(
        self, evaluation: Evaluation, source: object, cluster: Cluster | None = None
    ) -> float:
        """The best MCC. Its point is left for the logger."""
        if cluster is None:
            point = best_point(read_evaluation(*evaluation), self._bounds, self._n_jobs)
        else:
            point = best_point_on(
                cluster,
                lambda: read_evaluation(*evaluation, allow_empty=True),
                self._bounds,
                self._n_jobs,
            )
        # Once for an evaluation set is enough, not once a round.
        if has_one_class(point) and not any(
            old.source() is source and has_one_class(old.point) for old in mailbox.recent()
        ):
            warn_if_one_class(point, stacklevel=4)
        glimpse = mailbox.glimpse_of(np.asarray(evaluation[1]))
        mailbox.post(
            mailbox.Reading(point, self._bounds, self._n_jobs, glimpse, weakref.ref(source))
        )
        return point.mcc

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options.items())
        return f"{type(self).__name__}({options})"

    def __getstate__(self) -> dict[str, Any]:
        return stamp("metric", {"options": self._options})

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading("metric", state) as fields:
            Metric.__init__(self, **fields["options"])


def read_evaluation(
    labels: Array, predictions: Array, weights: Array | None, *, allow_empty: bool = False
) -> Rows:
    if hasattr(predictions, "get_label"):  # The other host's dataset: this raises with the mend.
        read_column(predictions, "y_score")
    labels, predictions = np.asarray(labels), np.asarray(predictions)
    if labels.ndim > 0 and predictions.ndim > 0 and labels.size > len(predictions):
        raise ValueError(
            f"MCC needs one label for each row, but got {labels.size} for {len(predictions)} rows. "
            "For a multi-label problem, train one binary model for each label."
        )
    scores = positive_scores(predictions)
    if scores.size == 0:  # An empty shard comes in several shapes.
        labels, scores = labels.ravel(), scores.ravel()
    return read_rows(labels, scores, weights, allow_empty=allow_empty)


def positive_scores(predictions: Array) -> Array:
    """The scores of the positive class, from a binary or a two-class softmax model."""
    if predictions.ndim != 2 or predictions.shape[1] < 2:
        return predictions
    if predictions.shape[1] > 2:
        raise multiclass_error(predictions.shape[1])
    # The second of two margins would rank the rows wrongly, as it leaves out the first.
    if (abs(mailbox.glimpse_of(predictions).sum(axis=1) - 1) > 1e-5).any():
        raise ValueError(
            "The model gives two columns that are not probabilities summing to 1, as multi-label "
            "output and the margins of a multiclass objective are. Use a binary objective."
        )
    return predictions[:, 1]


def multiclass_error(n_classes: int) -> ValueError:
    return ValueError(
        f"A threshold needs a binary model, but this multiclass one has {n_classes} classes. "
        "Train one class against the rest, with a binary objective."
    )


def pooled_point(folds: Sequence[Evaluation], like: mailbox.Reading) -> OperatingPoint:
    """The best point of all folds' held-out rows together, under the same options as `like`."""
    parts = [read_evaluation(*fold) for fold in folds]
    weights = None
    if any(part.weights is not None for part in parts):
        # LightGBM drops a fold's weights if they are all 1.
        weights = np.concatenate(
            [np.ones_like(p.scores) if p.weights is None else p.weights for p in parts]
        )
    scores = np.concatenate([part.scores for part in parts])
    labels = np.concatenate([part.labels for part in parts])
    return best_point(Rows(scores, labels, weights), like.bounds, like.n_jobs)


def altered_scores_error() -> ValueError:
    return ValueError(
        "mcc_eval was given other scores than the model predicts, so its threshold would not fit "
        "the model. Pass mcc_eval itself: margins need no sigmoid, as MCC depends only on order."
    )
