"""What serving and the classifier ask of a library. Each adapter's `_host.py` provides it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._core.migrations import Fields
from .._core.multiclass_point import Point
from .._core.scores import sigmoid, softmax
from .._types import Array, Label
from .record import Record
from .rule import Rule

# Takes the held-out rows' scores after a round, or None without such rows. True means go on.
AfterRound = Callable[[Array | None], bool]
Settings = Callable[[], AbstractContextManager[object]]


class Fold(NamedTuple):
    X: Any
    y: Array
    params: dict[str, Any]  # For the estimator's `fit`.
    held: tuple[Any, Array] | None = None


class Host(Protocol):
    """A `model` is a booster or a fitted estimator. Anything else raises a TypeError."""

    FINGERPRINT_PRECISION: float
    ROUGHNESS: float  # As in a `Rule`.
    TAKES_ANY_LABELS: bool  # Otherwise they must be 0, 1 and so on.

    # Serving

    def n_classes(self, model: Any) -> int: ...

    def classes_of(self, model: Any, n_classes: int) -> list[Label] | None:
        """The label of each column that a point of `n_classes` decides on, if the model has any."""

    def prior_log_odds(self, model: Any) -> float:
        """Those of class 1 among a binary model's training rows, roughly. 0 if it does not tell."""

    def load(self, model: Any) -> Record | Fields | str | None: ...

    def store(self, model: Any, record: Record) -> None: ...

    def new_record(self, model: Any, point: Point, margin: bool | None) -> Record:
        """For `attach`: a record without rounds, which says how this model gives the scores."""

    def rounds_in_use(self, model: Any, record: Record) -> list[int]:
        """Candidate sizes of the model, the preferred first. The host itself uses the last."""

    def fingerprint(self, model: Any, n_rounds: int, record: Record) -> list[float]: ...

    def remembered(self, model: Any, find: Callable[[], Rule]) -> Rule:
        """What `find` gives, without calling it again while the model stays the same."""

    def scores(self, model: Any, data: Any, rule: Rule) -> Array:
        """The model's output for `data`, on the scale of the record."""

    def predict_few(self, model: Any, data: Any, find: Callable[[], Rule]) -> Array | None:
        """Labels by a quicker way than `remembered` and `scores`, where there is one."""

    def shifted(self, model: Any, rule: Rule) -> Any:
        """The baked copy."""

    def advice(self, model: Any) -> tuple[str, str]:
        """Code that trains such a model with the logger, and code that tunes a point for it."""

    # Fitting a fold of the classifier

    def side_by_side(self) -> AbstractContextManager[Settings]:
        """The caller holds this while trainings overlap. Each thread holds what it yields."""

    def unfitted_copy(self, model: Any) -> Any: ...

    def has_rounds(self, model: Any) -> bool:
        """Whether this model trains in rounds that a callback can follow."""

    def train(self, model: Any, fold: Fold, like: Any, after_round: AfterRound) -> Any:
        """A fitted copy of `model` that holds nothing of ours, with the user's stopping removed.

        `after_round` gets a column of probabilities for each sorted label, or else scores that
        rise towards the greater. `like` is None, or a fitted model whose training this repeats.
        """

    def quick_probabilities(self, model: Any, rows: Array) -> Array | None:
        """`predict_proba` of a few rows of plain numbers, or None if only the model can do it."""

    def rounds_in(self, model: Any) -> int: ...

    def cut(self, model: Any, n_rounds: int) -> bool:
        """Keep only the first rounds, in place, if they are still as they were when trained."""


def as_columns(scores: Array, are_margins: bool) -> Array:
    """A column of probabilities for each class, from a host's probabilities or logistic margins."""
    if scores.ndim == 2:
        return softmax(scores) if are_margins else scores
    scores = sigmoid(scores) if are_margins else scores
    return np.array([1 - scores, scores]).T


def as_reported(scores: Array, are_margins: bool) -> Array:
    """For `after_round`. A lone margin stays as it is, since its objective need not be logistic."""
    return scores if are_margins and scores.ndim == 1 else as_columns(scores, are_margins)


def wrong_model_error(wanted: str, model: object) -> TypeError:
    return TypeError(
        f"model must be {wanted}, but got {type(model).__name__}. For another "
        "library's model, import this function from that library's module of boostmetrics. From a "
        "search, pass best_estimator_, and from a pipeline its last step. A ThresholdClassifier "
        "has its own predict and point_."
    )
