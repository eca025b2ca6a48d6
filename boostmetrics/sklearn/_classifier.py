"""The classifier."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import utils
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._inputs import check_count, check_n_jobs, require_no_nan
from .._objectives import Choice, Objective, read_choice
from .._point import labelled
from .._types import Array
from ._batch import Batch
from ._columns import column_names, in_fitted_order, require_trained_order
from ._fitting import Folds, fit_model
from ._held_out import HeldOut, make_splits, read_weights
from ._hosts import host_name
from ._labels import classes_of, find_positive, has_label, read_labels, require_scores, scores_of
from ._pipeline import fresh, last_step, weight_params
from ._versioned import Versioned

_EVALUATION_PARAMS = {"eval_set", "eval_X", "eval_y"}


class ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, Versioned):  # type: ignore[misc]
    """A classifier that tunes its threshold, and a booster's rounds, by cross-validation.

    One threshold is tuned on the pooled out-of-fold scores, and `predict` uses it.

    Parameters
    ----------
    estimator : classifier or pipeline
        With `predict_proba`, or else `decision_function`. It is never changed.
    cv : int, splitter, iterable of splits, or "prefit"
        A number means stratified folds, which keep the `groups` of `fit` whole. With "prefit",
        `estimator` is already fitted, and `fit` only tunes the threshold on the rows it gets.
    ensemble : bool
        Predict from the mean score of the folds' models. If False, refit one model on all rows.
    early_stopping_rounds : int or None
        An XGBoost, LightGBM or CatBoost estimator stops this many rounds after its best one on the
        pooled scores, and keeps the best. None keeps all rounds. Either replaces the estimator's
        own early stopping.
    pos_label : optional
        The label of the positive class. By default the greater of the two.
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
    point_ : OperatingPoint
        The threshold, with its counts on `oof_scores_`.
    threshold_ : float
        A row is positive if its score is at or above this.
    n_rounds_ : int or None
        The rounds that each model keeps. None for "prefit" and for an estimator that is no booster.
    estimators_ : list
        The models that predict: one for each fold, or a single one.
    oof_scores_ : numpy.ndarray
        Each row's score for the positive class, from the models that did not train on it. NaN for
        a row that was never held out.
    classes_ : numpy.ndarray
        The two labels, sorted.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [9]] * 5, ["ok", "ok", "ok", "fraud"] * 5
    >>> clf = ThresholdClassifier(LogisticRegression(), pos_label="fraud").fit(X, y)
    >>> clf.predict([[1], [10]]).tolist(), clf.point_.mcc
    (['ok', 'fraud'], 1.0)
    """

    _FORMAT = "classifier"

    def __init__(
        self,
        estimator: Any,
        *,
        cv: Any = 5,
        ensemble: bool = True,
        early_stopping_rounds: int | None = 50,
        pos_label: object = None,
        n_jobs: int | None = None,
        random_state: Any = None,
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
            Anything that the estimator takes, with two labels.
        sample_weight : array-like, optional
            Weighs the rows in training the last step, and in choosing the rounds and the threshold.
        groups : array-like, optional
            For the splitter.
        **params
            For the estimator's `fit`, or as ``step__name`` for a pipeline's step. Those with one
            entry a row are split with the rows.

        Raises
        ------
        ValueError
            If no threshold meets the limits. The message says what is reachable.
        """
        choice = self._read_options(params)
        labels, classes = read_labels(y)
        X, labels, groups = utils.indexable(X, labels, groups)
        positive = find_positive(classes, labels, self.pos_label, choice)
        is_positive = has_label(labels, classes[positive])
        weights = read_weights(sample_weight, is_positive)

        label = classes[positive]  # As the models know it.
        if self._is_prefit():
            _require_fitted_on(self.estimator, classes)
            require_trained_order(X, self.estimator)
            held_out = HeldOut([np.arange(len(labels))], is_positive, weights, choice)
            models, n_rounds, scores = [self.estimator], None, [scores_of(self.estimator, X, label)]
        else:
            splits = make_splits(self.cv, X, labels, groups, self.random_state)
            held_out = HeldOut([held for _, held in splits], is_positive, weights, choice)
            if host_name(last_step(self.estimator)) == "xgboost" and set(classes) != {0, 1}:
                labels, label = is_positive.astype(int), 1  # It takes no other labels.
            batch = Batch(X, labels, weight_params(self.estimator, weights) | params)
            folds = Folds(self.estimator, batch, splits, self.n_jobs, self.progress)
            models, n_rounds = folds.fit(held_out, label, self.early_stopping_rounds)
            scores = folds.held_out_scores(models, label)

        pooled = held_out.pool(scores)
        point = labelled(held_out.require_point(pooled), label)
        if not (self.ensemble or self._is_prefit()):
            models = [fit_model(self.estimator, batch, n_rounds, like=models[0]).model]

        self.point_, self.threshold_ = point, point.threshold
        self.estimators_, self.n_rounds_ = models, n_rounds
        self.oof_scores_, self.classes_ = held_out.spread(pooled), classes
        self._positive, self._model_label, self._columns = positive, label, column_names(X)
        return self

    def _read_options(self, params: dict[str, Any]) -> Choice:
        require_scores(self.estimator)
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

    def predict(self, X: Any) -> Array:
        """The positive label where the score is at or above `threshold_`, else the other one."""
        flagged = self._scores(X) >= self.threshold_
        return np.asarray(self.classes_[np.where(flagged, self._positive, 1 - self._positive)])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The models' mean probability of each of `classes_`. The threshold does not shift it."""
        scores = self._scores(X)
        return np.column_stack([1 - scores, scores] if self._positive else [scores, 1 - scores])

    def decision_function(self, X: Any) -> Array:
        """The score's distance from the threshold: positive where `predict` is ``classes_[1]``."""
        scores = self._scores(X)
        if self.threshold_ == np.inf:  # Nothing is flagged, but the rows keep their order.
            below = 1 + np.logaddexp(0, -scores)
            return np.asarray(-below if self._positive else below)
        if self._positive:  # A score at the threshold is flagged, so it must not give 0.
            return np.asarray(scores - np.nextafter(self.threshold_, -np.inf))
        return np.asarray(self.threshold_ - scores)

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self)
        X = in_fitted_order(X, self._columns, self.estimator)
        scores = np.array([scores_of(model, X, self._model_label) for model in self.estimators_])
        # Rounding must not move the mean of equal scores, which may be the threshold itself.
        mean = np.asarray(scores.mean(axis=0).clip(scores.min(axis=0), scores.max(axis=0)))
        require_no_nan(mean)
        return mean

    @property
    def n_features_in_(self) -> int:
        """The number of columns that `fit` saw."""
        return len(self._columns) or int(self.estimators_[0].n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that `fit` saw, if they were all strings."""
        if not self._columns:
            raise AttributeError("feature_names_in_ needs a fit on a frame with named columns.")
        return np.array(self._columns, dtype=object)

    def __sklearn_clone__(self) -> "ThresholdClassifier":
        shell = copy.copy(self)
        shell.estimator = None
        twin: ThresholdClassifier = BaseEstimator.__sklearn_clone__(shell)
        # A prefit model is an input, like the data: an unfitted copy of it would be of no use.
        twin.estimator = self.estimator if self._is_prefit() else fresh(self.estimator)
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = utils.get_tags(self.estimator).input_tags
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """The tags for scikit-learn before 1.6."""
        inner = self.estimator._get_tags() if hasattr(self.estimator, "_get_tags") else {}
        return {"binary_only": True, "allow_nan": inner.get("allow_nan", False)}


def _require_fitted_on(model: Any, classes: Array) -> None:
    if not hasattr(model, "classes_") or np.size(model.classes_) < 2:
        raise NotFittedError('cv="prefit" needs a fitted estimator. Fit it first, or pass cv=5.')
    known = classes_of(model).tolist()
    if set(known) != set(classes.tolist()):
        raise ValueError(
            f"y has the labels {classes.tolist()}, but the estimator was fitted on {known}. Spell "
            "them as in training."
        )
