"""What serving asks of a library. Each adapter's `_host.py` provides it."""

from collections.abc import Callable
from typing import Any, Protocol

from .._core.migrations import Fields
from .._types import Array, Label
from .record import Record
from .rule import Rule


class Host(Protocol):
    """A `model` is a booster or a fitted estimator. Anything else raises a TypeError."""

    FINGERPRINT_PRECISION: float
    ROUGHNESS: float  # As in a `Rule`.

    def n_classes(self, model: Any) -> int: ...

    def classes_of(self, model: Any, n_classes: int) -> list[Label] | None:
        """The label of each column that a point of `n_classes` decides on, if the model has any."""

    def gives_probabilities(self, model: Any) -> bool:
        """Whether a binary model's scores lie between 0 and 1, unless margins are asked for."""

    def load(self, model: Any) -> Record | Fields | str | None: ...

    def store(self, model: Any, record: Record) -> None: ...

    def new_record(self, model: Any, margin: bool | None) -> Record:
        """A record without rounds, which says how this model gives its scores.

        `margin` is None if nobody has said whether they are to be margins.
        """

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


def plain_type(model: object) -> Any:
    """The host's own class for a drop-in, and otherwise the model's."""
    return getattr(model, "_PLAIN_TYPE", type(model))


def wrong_model_error(wanted: str, model: object) -> TypeError:
    return TypeError(
        f"model must be {wanted}, but got {type(model).__name__}. For another "
        "library's model, import this function from that library's module of boostmetrics. From a "
        "search, pass best_estimator_, and from a pipeline its last step. A ThresholdClassifier "
        "has its own predict and point_."
    )
