"""What the classifier asks of a host, to train one fold. Each host's `_fit.py` provides it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from .._types import Array

# Takes the held-out rows' scores after a round, or None without such rows. True means go on.
AfterRound = Callable[[Array | None], bool]
Settings = Callable[[], AbstractContextManager[object]]


class Fold(NamedTuple):
    X: Any
    y: Array
    params: dict[str, Any]  # For the estimator's `fit`.
    held: tuple[Any, Array] | None = None


class Host(Protocol):
    TAKES_ANY_LABELS: bool  # Otherwise they must be 0, 1 and so on.

    def side_by_side(self) -> AbstractContextManager[Settings]:
        """The caller holds this while trainings overlap. Each thread holds what it yields."""

    def unfitted_copy(self, model: Any) -> Any: ...

    def has_rounds(self, model: Any) -> bool:
        """Whether this model trains in rounds that a callback can follow."""

    def copies_rows(self, model: Any) -> bool:
        """Whether its `fit` is known to leave its rows alone once the first round has run."""

    def train(self, model: Any, fold: Fold, like: Any, after_round: AfterRound) -> Any:
        """A fitted copy of `model` that holds nothing of ours, with the user's stopping removed.

        The scores for `after_round` rise towards the greater label. `like` is None, or a fitted
        model whose training this one repeats.
        """

    def rounds_in(self, model: Any) -> int: ...

    def cut(self, model: Any, n_rounds: int) -> bool:
        """Keep only the first rounds, in place, if they are still as they were when trained."""


def towards_second_class(scores: Array) -> Array:
    """One score a row, also where a multiclass objective gives one for each of the two classes."""
    return scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]
