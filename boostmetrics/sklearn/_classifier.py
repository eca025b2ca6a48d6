"""The classifier."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn import utils
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._core.cost_matrix import require_one_order
from .._core.inputs import check_count, check_n_jobs
from .._core.multiclass_point import MulticlassPoint, Point, decide, expected_costs
from .._core.objectives import Choice, Objective, read_choice
from .._core.point import OperatingPoint, in_mid_gap
from .._core.warnings import warn
from .._types import Array, Label
from ._batch import Batch
from ._columns import column_names, few_plain_rows, in_fitted_order, in_trained_order
from ._final import FinalModels
from ._folds import Folds
from ._held_out import HeldOut, fit_weights, make_splits, splitter_for, without_class_weights
from ._importances import mean_importances
from ._labels import Target, read_target, read_y
from ._pipeline import fresh, with_last_step
from ._point import check_point, for_baking, in_labels, read_threshold, threshold_of
from ._routing import for_estimator, for_splitter, last_step, router_to, routing_of, settle_requests
from ._scores import (
    Member,
    combined,
    distance,
    gives_margins,
    member_of,
    n_to_trim,
    response_method,
    scores_of,
    scores_of_all,
)
from ._time_series import Bridge, Threshold, carried, warn_if_out_of_reach
from ._trainers import trainer_of
from ._versioned import Versioned

_EVALUATION_PARAMS = {"eval_set", "eval_X", "eval_y"}


class ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, Versioned):  # type: ignore[misc]
    """A classifier that tunes its threshold, and a booster's rounds, by cross-validation.

    One threshold is tuned on the pooled out-of-fold scores, and `predict` uses it. With three or
    more classes, each class gets a threshold, as in `boostmetrics.best_class_thresholds`.

    Parameters
    ----------
    estimator : classifier or pipeline
        With `predict_proba`, or else `decision_function`. It is never changed.
    cv : int, float, splitter, iterable of splits, or "prefit"
        An int means stratified folds, and a float a share of the rows that is held out once. Both
        keep the `groups` of `fit` whole. With "prefit", `estimator` is already fitted, and `fit`
        only tunes the threshold on the rows it gets. Several splits that run forward, as
        `TimeSeriesSplit` makes them, are taken for a time series.
    ensemble : bool
        Predict from the folds' models: from the mean of each row's middle scores, which are three
        of five models' and four of ten. If False, refit one model on all rows.
    early_stopping_rounds : int or None
        An XGBoost, LightGBM or CatBoost estimator stops this many rounds after its best one on the
        pooled scores, and keeps the best. None keeps all rounds. Either replaces the estimator's
        own early stopping.
    pos_label : optional
        The label of the positive class. By default the greater of the two. A booster's
        ``scale_pos_weight`` weighs this class.
    n_jobs : int, optional
        How many folds to fit at once. By default one; -1 means one for each core.
    random_state : int or RandomState, optional
        If `cv` is a number, the rows are shuffled with this before they are split. None stands for
        a fixed seed, so that a fit can be repeated.
    progress : bool
        Show a progress bar.
    objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `boostmetrics.best_threshold`, but `smooth` is on by default. A `Cost` may have one
        amount for each row that `fit` gets.

    Attributes
    ----------
    point_ : OperatingPoint or MulticlassPoint
        The threshold, with its counts on `oof_scores_`.
    threshold_ : float, or an array with several classes
        A row is positive if its score is at or above this. You may set it, or `point_`.
        On a time series it differs from the point's: it flags the same share of the latest rows
        as the point does of `oof_scores_`.
    n_rounds_ : int or None
        The rounds that each model keeps. None for "prefit" and for an estimator that is no booster.
    estimators_ : list
        The models that predict: one for each fold, or a single one.
    oof_scores_ : numpy.ndarray
        Each row's score for the positive class, from the models that did not train on it. NaN for
        a row that was never held out. With several classes, it has a column for each.
    classes_ : numpy.ndarray
        The labels, sorted.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [9]] * 5, ["ok", "ok", "ok", "fraud"] * 5
    >>> clf = ThresholdClassifier(LogisticRegression(), pos_label="fraud").fit(X, y)
    >>> clf.predict([[1], [10]]).tolist(), clf.point_.mcc
    (['ok', 'fraud'], 1.0)
    """

    _FORMAT = "classifier"
    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    classes_: Array
    estimators_: list[BaseEstimator]
    n_rounds_: int | None
    oof_scores_: Array

    def __init__(
        self,
        estimator: BaseEstimator,
        *,
        cv: float
        | BaseCrossValidator
        | Iterable[tuple[ArrayLike, ArrayLike]]
        | Literal["prefit"] = 5,
        ensemble: bool = True,
        early_stopping_rounds: int | None = 50,
        pos_label: Label = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        progress: bool = False,
        objective: Objective = "mcc",
        smooth: bool = True,
        prevalence: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_flagged: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.ensemble = ensemble
        self.early_stopping_rounds = early_stopping_rounds
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress
        self.objective = objective
        self.smooth = smooth
        self.prevalence = prevalence
        self.min_precision = min_precision
        self.min_recall = min_recall
        self.max_fpr = max_fpr
        self.max_flagged = max_flagged

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> "ThresholdClassifier":
        """Fit the folds' models and tune the threshold.

        Parameters
        ----------
        X, y
            Anything that the estimator takes, with two labels or more.
        sample_weight : array-like, optional
            Weighs the rows in training the last step, and in choosing the rounds and the threshold.
            Weights that are one number for each class, and favour the rarer classes, are class
            weights, and count only in training.
        groups : array-like, optional
            For the splitter, and under metadata routing for an estimator that requests them.
        **params
            For the estimator's `fit`, or as ``step__name`` for a pipeline's step. Those with one
            entry a row are split with the rows. Under metadata routing, they go where requested.

        Raises
        ------
        ValueError
            If no threshold meets the limits. The message says what is reachable.
        """
        choice = self._read_options(params)
        labels, classes = read_y(y)
        require_one_order(choice.objective, y)
        X, labels, groups = utils.indexable(X, labels, groups)
        if self._is_prefit():
            classes = _fitted_classes(self.estimator, classes)
        target = read_target(classes, labels, self.pos_label, choice)
        choice = choice.for_classes(classes.tolist(), target.positive)
        truth = target.truth(labels)
        weights = fit_weights(sample_weight, len(truth))
        given = {"sample_weight": weights, "groups": groups}
        params = {name: value for name, value in given.items() if value is not None} | params

        estimator = self.estimator if self._is_prefit() else fresh(self.estimator)
        X = in_trained_order(X, estimator)  # A copy of a frozen model is still fitted.
        held_rows, folds = [np.arange(len(labels))], None
        if not self._is_prefit():
            folds = self._make_folds(estimator, target, Batch(X, labels, params))
            held_rows = [held for _, held in folds.splits]
            trains_on_weights = any(name.endswith("sample_weight") for name in folds.batch.params)
            if weights is not None and trains_on_weights:
                weights = without_class_weights(weights, truth)
        held_out = HeldOut(held_rows, truth, weights, choice)
        members, n_rounds = (
            folds.fit(held_out, self.early_stopping_rounds)
            if folds
            else ([member_of(estimator, target)], None)
        )

        method = response_method([member.model for member in members], target)
        scores = [
            scores_of(member, _safe_indexing(X, rows) if folds else X, target, method)
            for member, rows in zip(members, held_rows, strict=True)
        ]
        point, pooled = held_out.final_point(scores), held_out.pool(scores)
        if isinstance(point, OperatingPoint) and len(members) > 1:
            point = in_mid_gap(point)  # New rows get other scores than any one fold's model gave.
        on_margins = gives_margins(members[0].model)
        point = replace(point, on_margins=on_margins)
        bridges: list[Bridge] = []
        if folds:
            final = FinalModels(folds, members, n_rounds, method, weights)
            members, bridges = final.fit(
                self.ensemble, threshold_of(point), held_out.scored(pooled)
            )

        self.n_rounds_, self.classes_, self._bridges = n_rounds, classes, bridges
        self.estimators_ = [member.model for member in members]
        self.oof_scores_ = held_out.spread(pooled)
        self._positive, self._positions = target.positive, [each.positions for each in members]
        self._method, self._n_trimmed = method, n_to_trim(len(members))
        are_margins = method != "predict_proba" or (on_margins and pooled.ndim == 1)
        self._in_logits = not (are_margins or (abs(pooled - 0.5) > 0.5).any())
        self._columns, self._n_columns = column_names(X), getattr(X, "shape", ())[1:2]
        self._adopt(point)
        return self

    def _make_folds(self, estimator: Any, target: Target, batch: Batch) -> Folds:
        splitter = splitter_for(self.cv, "groups" in batch.params, self.random_state)
        split_params, taken = for_splitter(splitter, batch.params)
        splits = make_splits(splitter, batch.X, batch.y, split_params)
        batch = batch._replace(params=for_estimator(estimator, batch.params, taken))
        return Folds(estimator, target, batch, splits, self.n_jobs, self.progress)

    def _read_options(self, params: dict[str, Any]) -> Choice:
        if isinstance(self.estimator, type):
            raise TypeError(f"estimator is a class. Add brackets: {self.estimator.__name__}().")
        check_n_jobs(self.n_jobs)
        if self.early_stopping_rounds is not None:
            check_count("early_stopping_rounds", self.early_stopping_rounds, least=1)
        if not isinstance(self.ensemble, bool | np.bool_):
            raise TypeError(f"ensemble must be True or False, but got {self.ensemble!r}.")
        for name in params:
            if self._is_prefit():
                raise ValueError(f'With cv="prefit" nothing is trained, so leave {name} out.')
            if name.rpartition("__")[2] in _EVALUATION_PARAMS:
                raise ValueError(
                    f"ThresholdClassifier makes its own validation sets, so leave {name} out. To "
                    "validate on rows of your choice, add them to X and pass cv=[(train, valid)]."
                )
        limits = self.min_precision, self.min_recall, self.max_fpr, self.max_flagged
        return read_choice(self.objective, self.smooth, self.prevalence, *limits)

    def _is_prefit(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "prefit"

    @property
    def _target(self) -> Target:
        check_is_fitted(self)
        return Target(self.classes_, self._positive)

    @property
    def point_(self) -> Point:
        """The threshold, with its counts on `oof_scores_`. Setting it sets `threshold_` too."""
        if not np.array_equal(self.threshold_, self._points_threshold):
            warn(
                f"threshold_ was set to {self.threshold_}, but point_ still has the counts for "
                f"{self._points_threshold}. To set both, assign to point_, as in "
                "clf.point_ = at_threshold(y, clf.oof_scores_, threshold)."
            )
        return self._point

    @point_.setter
    def point_(self, point: Point) -> None:
        check_point(point, self._target, bool(self._in_logits))
        read_threshold(threshold_of(point), self._target)
        self._adopt(point)

    @property
    def _costs(self) -> Array | None:
        return self._point.costs if isinstance(self._point, MulticlassPoint) else None

    def _adopt(self, point: Point) -> None:
        self._point = in_labels(point, self._target, self._positions[0])
        self._threshold = carried(threshold_of(self._point), self._bridges, self._costs is not None)
        self._points_threshold = self._threshold
        warn_if_out_of_reach(threshold_of(point), self._bridges)

    @property
    def threshold_(self) -> Threshold:
        """Where `predict` cuts the scores. With several classes, one number for each."""
        check_is_fitted(self)
        return self._threshold

    @threshold_.setter
    def threshold_(self, threshold: ArrayLike) -> None:
        self._threshold = read_threshold(threshold, self._target)

    def predict(self, X: Any) -> Array:
        """The positive label where the score is at or above `threshold_`, else the other one.

        With several classes, the one with the largest ``probability / threshold_``. Under a
        `CostMatrix`, the one with the least expected cost by those ratios.
        """
        scores = self._scores(X)
        if self._positive is None:
            return np.asarray(
                self.classes_[decide(scores, np.asarray(self._threshold), self._costs)]
            )
        flagged = scores >= self._threshold
        return np.asarray(self.classes_[np.where(flagged, self._positive, 1 - self._positive)])

    def _has_probabilities(self) -> bool:
        if vars(self).get("_in_logits") is False:
            raise AttributeError(
                "The models' scores are margins, and nothing tells how to turn them into "
                "probabilities. Use decision_function, or CalibratedClassifierCV."
            )
        return hasattr(getattr(self, "estimators_", [self.estimator])[0], "predict_proba")

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The models' probability of each of `classes_`. The threshold does not shift it."""
        scores = self._scores(X)
        if self._positive is None:
            return scores
        return np.column_stack([1 - scores, scores] if self._positive else [scores, 1 - scores])

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def decision_function(self, X: Any) -> Array:
        """Positive where `predict` is ``classes_[1]``, and in the order of that class's scores.

        With several classes, it is ``probability / threshold_``, or under a `CostMatrix` minus
        each decision's expected cost.
        """
        scores = self._scores(X)
        if self._costs is not None:
            return -expected_costs(scores, np.asarray(self._threshold), self._costs)
        if self._positive is None:
            return np.asarray(scores / self.threshold_)
        threshold = float(self._threshold)
        if self._in_logits is None and threshold < np.inf:  # The scale of version 1.
            lowered = np.nextafter(threshold, -np.inf)
            return np.asarray(scores - lowered if self._positive else threshold - scores)
        found = distance(scores, threshold, bool(self._in_logits))
        return found if self._positive else -found

    def _scores(self, X: Any) -> Array:
        target = self._target
        X = in_fitted_order(X, self._columns, self.estimator)
        members = [*map(Member, self.estimators_, self._positions)]
        rows = None if self._is_prefit() else few_plain_rows(X, self._columns, self._n_columns)
        return combined(scores_of_all(members, X, target, self._method, rows), self._n_trimmed)

    @property
    def feature_importances_(self) -> Array:
        """The mean of the models' own. For a pipeline, they are those of its last step.

        It is absent if the earlier steps may have given each fold's model other columns.
        """
        return mean_importances(self.estimators_)

    @property
    def n_features_in_(self) -> int:
        """The number of columns that `fit` saw."""
        return len(self._columns) or int(sum(self._n_columns) or self.estimators_[0].n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that `fit` saw, if they were all strings."""
        if not self._columns:
            raise AttributeError("feature_names_in_ needs a fit on a frame with named columns.")
        return np.array(self._columns, dtype=object)

    def get_metadata_routing(self) -> MetadataRouter:
        """What `fit` passes on to the estimator and to the splitter, beside what it uses itself."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if self._is_prefit():
            return router
        estimator = settle_requests(fresh(self.estimator), ["sample_weight"])
        router_to("fit", router, estimator=routing_of(estimator))
        return router_to("split", router, splitter=get_routing_for_object(self.cv))

    def _baked(self, bake: Callable[[Any, Point], Any]) -> Any:
        """For a host's `bake`: the one model, baked at `threshold_`, in any pipeline it has."""
        check_is_fitted(self)
        if len(self.estimators_) > 1:
            raise ValueError(
                f"This classifier predicts from {len(self.estimators_)} models, and only one can "
                "be baked. Fit it with ensemble=False."
            )
        model = self.estimators_[0]
        booster = last_step(model)
        trainer = trainer_of(booster)
        n_trees = trainer.rounds_in(booster) if trainer else 1
        in_logits, is_refit = self._in_logits is not False, not (self.ensemble or self._is_prefit())
        point = for_baking(self._point, self._threshold, n_trees, in_logits, is_refit)
        baked = bake(booster, replace(point, on_margins=not in_logits or gives_margins(booster)))
        return with_last_step(copy.deepcopy(model), baked) if hasattr(model, "steps") else baked

    def __sklearn_clone__(self) -> "ThresholdClassifier":
        shell = copy.copy(self)
        shell.estimator = None
        twin: ThresholdClassifier = BaseEstimator.__sklearn_clone__(shell)
        # A prefit model is an input, like the data: an unfitted copy of it would be of no use.
        twin.estimator = self.estimator if self._is_prefit() else fresh(self.estimator)
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = hasattr(self.estimator, "predict_proba")
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = utils.get_tags(self.estimator).input_tags
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """The tags for scikit-learn before 1.6."""
        inner = self.estimator._get_tags() if hasattr(self.estimator, "_get_tags") else {}
        return {
            "binary_only": not hasattr(self.estimator, "predict_proba"),
            "allow_nan": inner.get("allow_nan", False),
        }


def _fitted_classes(model: Any, classes: Array) -> Array:
    """The rows that tune a multiclass model may lack some of its classes."""
    if not hasattr(model, "classes_") or np.size(model.classes_) < 2:
        raise NotFittedError('cv="prefit" needs a fitted estimator. Fit it first, or pass cv=5.')
    known = np.asarray(model.classes_).tolist()
    if len(known) > 2 and set(classes.tolist()) < set(known):
        return np.sort(np.asarray(model.classes_))
    if set(known) != set(classes.tolist()):
        raise ValueError(
            f"y has the labels {classes.tolist()}, but the estimator was fitted on {known}. Spell "
            "them as in training."
        )
    return classes
