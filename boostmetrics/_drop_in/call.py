"""One call of a drop-in's `fit`, in terms that all hosts share."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, TypeVar

from .._core.labels import read_labels
from .._serving.host import Host, plain_type
from .._training.logger import Logger
from .._training.metric import Metric
from .._types import Array, Label

Finish = Callable[[Any], None]  # Puts the threshold on a model that was trained without the logger.
Result = TypeVar("Result")


class LabelledRows(NamedTuple):
    X: Any
    y: Any
    weights: Any = None
    offset: Any = None  # A base_margin, an init_score or a baseline.


class Stopping(NamedTuple):
    """The early stopping that the user asked for, in the logger's terms."""

    patience: int
    min_delta: float = 0.0
    dataset: str | None = None


class Rounds(NamedTuple):
    """What the folds chose."""

    n_rounds: int
    like: Any  # One fold's model, for parameters that the host chose by itself.


class FitCall(ABC):
    """A subclass reads its host's parameters into these attributes, and trains in three ways.

    Each way trains a new estimator, so a `fit` that fails has changed nothing.
    """

    HOST: Host
    DEFAULT_METRIC: ClassVar[Metric]
    LOGGER: ClassVar[type[Logger]]

    training: LabelledRows
    sets: dict[str, LabelledRows]  # By the names that the host logs them under.
    metrics: list[Any]  # All that the user named, ours among them.
    callbacks: list[Any]
    stopping: Stopping | None
    stops_on_other_metric: bool
    margin: bool | None = None  # True if only margins can serve as scores.
    takes_logger = True

    def __init__(self, estimator: Any, *positional: Any, **keywords: Any) -> None:
        self.own_type, self.plain_type = type(estimator), plain_type(estimator)
        self.params: dict[str, Any] = estimator.get_params(deep=False)
        bound = inspect.signature(self.plain_type.fit).bind(estimator, *positional, **keywords)
        self.arguments: dict[str, Any] = without(bound.arguments, ["self"])

    @abstractmethod
    def train_logged(self, metric: Metric, logger: Logger) -> Any:
        """With `logger` in place of the host's early stopping, and of the user's logger."""

    @abstractmethod
    def train_as_given(self, finish: Finish) -> Any:
        """As the host's class would."""

    @abstractmethod
    def train_rounds(self, rounds: Rounds | None, finish: Finish) -> Any:
        """Without any early stopping. None stands for all rounds."""

    @abstractmethod
    def cross_validate(self, fit: Callable[[Any, Any, dict[str, Any]], Result]) -> Result:
        """Call `fit` with a silent estimator of the host's class, its rows, and its arguments."""

    @abstractmethod
    def scorable(self, rows: LabelledRows) -> Any:
        """The rows with their offset, as the `Host` scores them."""

    def classes_in(self, y: Array) -> list[Label]:
        """In the order of the model's columns."""
        return read_labels(y, "y").classes

    @property
    def own_logger(self) -> Logger | None:
        return next((each for each in self.callbacks if isinstance(each, Logger)), None)

    @property
    def own_metrics(self) -> list[Metric]:
        return [each for each in self.metrics if isinstance(each, Metric)]

    @property
    def other_metrics(self) -> list[Any]:
        return [each for each in self.metrics if not isinstance(each, Metric)]

    def callbacks_but(self, *kinds: type) -> list[Any]:
        return [each for each in self.callbacks if not isinstance(each, kinds)]

    def callbacks_with(self, logger: Logger, *stoppers: type) -> list[Any]:
        kept = [each for each in self.callbacks_but(*stoppers) if each is not self.own_logger]
        return [*kept, logger]

    def _fit(self, params: dict[str, Any], arguments: dict[str, Any]) -> Any:
        """The model is of the drop-in's class, in case a wrapper of the host's `fit` saves it."""
        return self.plain_type.fit(self.own_type(**params), **arguments)


def without(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    dropped = set(names)
    return {name: value for name, value in options.items() if name not in dropped}


def only(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def as_list(given: Any) -> list[Any]:
    """For an option that takes None, one value or several."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | set) else [given]


def entry_of(given: Any, index: int) -> Any:
    """From an option with one entry for each evaluation set. The host checks its length."""
    if isinstance(given, dict):
        return given.get(index)
    return given[index] if given is not None and index < len(given) else None
