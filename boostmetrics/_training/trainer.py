"""What the classifier asks of a library to fit a fold. Each adapter's `_fit.py` provides it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._core.scores import sigmoid, softmax
from .._serving.host import plain_type
from .._types import Array, Label

# Takes the held-out rows' scores after a round, or None without such rows. True means go on.
AfterRound = Callable[[Array | None], bool]
Settings = Callable[[], AbstractContextManager[object]]


class Fold(NamedTuple):
    X: Any
    y: Array
    params: dict[str, Any]  # For the estimator's `fit`.
    held: tuple[Any, Array] | None = None
    overrides: Mapping[str, Any] = {}  # Parameters of the estimator, for this training only.


class Trainer(Protocol):
    """A `model` is the library's scikit-learn classifier."""

    TAKES_ANY_LABELS: bool  # Otherwise they must be 0, 1 and so on.

    def side_by_side(self) -> AbstractContextManager[Settings]:
        """The caller holds this while trainings overlap. Each thread holds what it yields."""

    def unfitted_copy(self, model: Any) -> Any: ...

    def has_rounds(self, model: Any) -> bool:
        """Whether this model trains in rounds that a callback can follow."""

    def favouring(self, model: Any, fold: Fold, positive: Label) -> Fold:
        """The fold on which the host's options for its positive class act on `positive`."""

    def train(self, model: Any, fold: Fold, like: Any, after_round: AfterRound) -> Any:
        """A fitted copy of `model` that holds nothing of ours, with the user's stopping removed.

        `after_round` gets a column of probabilities for each sorted label, or else scores that
        rise towards the greater. `like` is None, or a fitted model whose training this repeats.
        """

    def gives_margins(self, model: Any) -> bool:
        """Whether the `predict_proba` of a fitted model gives margins in spite of its name."""

    def quick_probabilities(self, model: Any, rows: Array) -> Array | None:
        """`predict_proba` of a few rows of plain numbers, or None if only the model can do it."""

    def rounds_in(self, model: Any) -> int: ...

    def cut(self, model: Any, n_rounds: int) -> bool:
        """Keep only the first rounds, in place, if they are still as they were when trained."""


def with_class_0_scaled(fold: Fold, scale_pos_weight: float | None) -> Fold:
    """Move `scale_pos_weight` from the host's class 1 to its class 0.

    All rows are scaled by it, and those of class 1 are scaled back. That grows the mirror image
    of the trees that swapped labels would, and the model keeps the user's labels.
    """
    if not scale_pos_weight or scale_pos_weight == 1:
        return fold
    given = fold.params.get("sample_weight")
    weights = np.ones(len(fold.y)) if given is None else np.asarray(given)
    return fold._replace(
        params=fold.params | {"sample_weight": scale_pos_weight * weights},
        overrides={**fold.overrides, "scale_pos_weight": 1 / scale_pos_weight},
    )


def as_columns(scores: Array, are_margins: bool) -> Array:
    """A column of probabilities for each class, from a host's probabilities or logistic margins."""
    if scores.ndim == 2:
        return softmax(scores) if are_margins else scores
    scores = sigmoid(scores) if are_margins else scores
    return np.array([1 - scores, scores]).T


def as_reported(scores: Array, are_margins: bool) -> Array:
    """For `after_round`. A lone margin stays as it is, since its objective need not be logistic."""
    return scores if are_margins and scores.ndim == 1 else as_columns(scores, are_margins)


def plain_clone(model: Any) -> Any:
    """An unfitted copy, which for a drop-in is of the host's own class."""
    from sklearn.base import clone  # Here, since serving needs no scikit-learn.

    twin = clone(model)
    twin.__class__ = plain_type(model)
    return twin
