"""The metric, apart from each host's way of calling it."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from .._core.inputs import check_n_jobs
from .._core.multiclass_point import Point
from .._core.objectives import Choice, Objective, choice_from_fields, read_choice
from .._core.scores import sample_of, softmax, sums_to_one
from .._core.storage import reading
from .._core.warnings import warn
from .._engine.rows import Rows
from .._serving.scores import Evaluation, has_several_classes, read_evaluation
from .._thresholds.doubts import doubt_about, has_one_class, warn_if_one_class
from .._thresholds.search import tune
from .._thresholds.tuned import Tuned
from .._types import Array
from . import mailbox
from .brier import relative_loss
from .slips import calling_package, explain, other_host_error
from .subclass import Subclassable


def _slip(metric: object, *arguments: Any, **keywords: Any) -> str | None:
    if "pos_label" in keywords:
        return f"A metric takes no pos_label. Train on y == {keywords['pos_label']!r}."
    # A host that is given the class calls it with a round's arrays.
    if any(isinstance(argument, np.ndarray) for argument in arguments):
        return needs_brackets(type(metric).__name__)
    return None


def needs_brackets(name: str) -> str:
    return f"The metric was passed as a class. Add brackets, as in {name}()."


class Metric(Subclassable):
    _OUR_ATTRIBUTES: ClassVar[set[str]] = {
        *(
            "__name__",
            "_n_jobs",
            "_choice",
            "_warned_at",
            "_sets",
            "_is_own_copy",
            "_is_one_against_all",
        )
    }
    _HOST: str  # The package whose trainings it serves.
    _GETS_MARGINS = False  # Always. Otherwise the scores show whether they are margins.

    @explain(_slip)
    def __init__(
        self,
        objective: Objective = "mcc",
        *,
        n_jobs: int | None = None,
        smooth: bool = False,
        prevalence: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_flagged: float | None = None,
    ) -> None:
        check_n_jobs(n_jobs)
        self._n_jobs = None if n_jobs is None else int(n_jobs)
        self._choice = read_choice(
            objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        )
        self.__name__ = self._choice.name  # XGBoost's estimators log under this name.
        self._warned_at: weakref.ref[Any] | None = None
        if self._choice.has_amounts:
            raise ValueError(
                "In a training, Cost takes one number for fp and one for fn, since a metric is not "
                "told which rows it measures. Train with typical amounts, then tune the cut with "
                "best_threshold and one amount for each row."
            )

    @explain(lambda *metric: None if metric else needs_brackets("MCCMetric"))
    def is_max_optimal(self) -> bool:
        """CatBoost asks this of whatever it is given as a metric, before it trains."""
        if self._HOST != "catboost":
            raise other_host_error("metric", "CatBoost")
        return True

    def _check_call(self, first: object, second: object) -> None:
        """Name the fix if the metric was passed where it does not belong."""
        if hasattr(type(first), "fit"):
            raise TypeError(
                "This is a metric for a training, but it was called as a scikit-learn scorer. For "
                "scoring=, pass boostmetrics.sklearn.threshold_scorer()."
            )
        if second is None:
            raise TypeError(
                "A metric takes labels and scores. If it is among a training's callbacks, put "
                "ThresholdLogger() there, and pass the metric as feval= or eval_metric=."
            )
        caller = calling_package()
        if caller != self._HOST and caller in ("xgboost", "lightgbm"):
            raise ValueError(
                "This metric is another library's. Import it from whichever is training: "
                f"boostmetrics.{caller}."
            )

    def _read(self, evaluation: Evaluation, *, allow_empty: bool = False) -> Rows:
        """With several classes, margins become probabilities."""
        labels, predictions, weights = evaluation
        if has_several_classes(predictions) and self._are_class_margins(np.asarray(predictions)):
            predictions = softmax(np.asarray(predictions))
        return read_evaluation(labels, predictions, weights, allow_empty=allow_empty)

    def _are_class_margins(self, predictions: Array) -> bool:
        return not sums_to_one(predictions)

    def _tune(self, evaluation: Evaluation) -> Tuned:
        return tune_round(self._read(evaluation), self._choice, self._n_jobs, self._GETS_MARGINS)

    def _measure(self, evaluation: Evaluation, source: object, address: object) -> float:
        """The objective's value at the tuned cut. The whole reading is left for the logger."""
        tuned = self._tune(evaluation)
        self._warn_of_classes(tuned.point, source, address)
        glimpse = sample_of(np.asarray(evaluation[1]))
        places = weakref.ref(source), weakref.ref(address)
        mailbox.post(
            mailbox.Reading(
                tuned, self._choice, self._n_jobs, glimpse, *places, mailbox.next_serial()
            )
        )
        return float(tuned.point.value)

    def _warn_of_classes(self, point: Point, source: object, address: object) -> None:
        """Once is enough, not once a round."""
        if has_one_class(point) and not _was_seen(source, has_one_class):
            warn_if_one_class(point)
        if not self._choice.favours_a_class or not _is_mostly_positive(point):
            return
        # An address lives as long as its training, so this covers the training's other sets too.
        is_same_training = self._warned_at is not None and self._warned_at() is not None
        self._warned_at = weakref.ref(address)
        if not (is_same_training or _was_seen(source, _is_mostly_positive, one_sided=True)):
            warn(
                "The positive class is the commoner one, and the metric's objective or limit is "
                "about that class. The positive class is 1, or of two other labels the one that "
                'sorts last ("ok" after "fraud"). If you mean the rare class, train on labels such '
                "as y == 'fraud'."
            )

    def _jobs_option(self) -> dict[str, int]:
        return {} if self._n_jobs is None else {"n_jobs": self._n_jobs}

    def __repr__(self) -> str:
        options = self._jobs_option() | self._choice.options()
        listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"{type(self).__name__}({listed})"

    def __getstate__(self) -> dict[str, Any]:
        return self._stamp("metric", {"options": self._jobs_option() | self._choice.to_fields()})

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading("metric", state) as fields:
            options = {**fields["options"]}
            n_jobs = options.pop("n_jobs", None)
            Metric.__init__(self, n_jobs=n_jobs, **choice_from_fields(options).options())
            vars(self).update(fields.get("attributes", {}))


class MCCCase(Metric):
    """The constructor of each adapter's `MCCMetric`."""

    @explain(_slip)
    def __init__(
        self,
        *,
        n_jobs: int | None = None,
        smooth: bool = False,
        prevalence: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_flagged: float | None = None,
    ) -> None:
        super().__init__(
            n_jobs=n_jobs,
            smooth=smooth,
            prevalence=prevalence,
            min_precision=min_precision,
            min_recall=min_recall,
            max_fpr=max_fpr,
            max_flagged=max_flagged,
        )


def _was_seen(source: object, fault: Callable[[Point], bool], *, one_sided: bool = False) -> bool:
    """Whether a recent reading of the same evaluation set had this fault."""
    return any(
        old.source() is source
        and fault(old.tuned.point)
        and (old.choice.favours_a_class or not one_sided)
        for old in reversed(mailbox.recent())
    )


def _is_mostly_positive(point: Point) -> bool:
    true = point.confusion.sum(axis=1)
    return len(true) == 2 and bool(true[1] > true[0] > 0)


def tune_round(rows: Rows, choice: Choice, n_jobs: int | None, of_margins: bool = False) -> Tuned:
    """With all that a stopper and a logger need to know of the round."""
    tuned = tune(rows, choice, n_jobs)
    loss = relative_loss(rows, None, of_margins) if choice.smooth else None
    return tuned._replace(doubt=doubt_about(tuned.point, rows), loss=loss)


def tune_pooled(folds: Sequence[Evaluation], like: mailbox.Reading, on_margins: bool) -> Tuned:
    """Tune on all folds' held-out rows together, under the same options as `like`."""
    parts = [
        read_evaluation(
            y, softmax(scores) if on_margins and has_several_classes(scores) else scores, w
        )
        for y, scores, w in folds
    ]
    weights = None
    if any(part.weights is not None for part in parts):
        # LightGBM drops a fold's weights if they are all 1.
        weights = np.concatenate(
            [np.ones(len(p.scores)) if p.weights is None else p.weights for p in parts]
        )
    scores = np.concatenate([part.scores for part in parts])
    labels = np.concatenate([part.labels for part in parts])
    return tune_round(Rows(scores, labels, weights), like.choice, like.n_jobs)


def is_copy(rows: tuple[Array, Array], training: tuple[Array, Array]) -> bool:
    """Whether two sets have the same labels and scores. Constant scores prove nothing."""
    if not np.array_equal(rows[0], training[0]) or rows[1].shape != training[1].shape:
        return False
    return bool(np.ptp(rows[1], axis=0).any()) and np.allclose(rows[1], training[1], 1e-6, 0)


def warn_of_training_set(name: str, option: str | None = None) -> None:
    warn(
        f"The evaluation set that is watched ({name}) is the training set, so the round and the "
        "threshold will overfit. The last set is watched by default: put the validation set last"
        + (f", or pass {option}." if option else ".")
    )


def altered_scores_error() -> ValueError:
    return ValueError(
        "The metric was given other scores than the model predicts, so its threshold would not fit "
        "the model. Pass it the scores as they are: margins need no sigmoid, as only order counts."
    )
