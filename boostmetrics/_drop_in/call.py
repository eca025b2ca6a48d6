"""One call of a drop-in's `fit`, in terms that all hosts share."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, TypeVar

from .._core.labels import read_labels
from .._core.options import without
from .._serving.host import Host, plain_type
from .._training.logger import Logger
from .._training.metric import Metric
from .._types import Array, Label
from .rows import LabelledRows

Finish = Callable[[Any], None]  # Puts the threshold on a model that was trained without the logger.
Result = TypeVar("Result")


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
        # A subclass of the user's may have a constructor with other parameters.
        self.own_type = next(
            kind for kind in type(estimator).__mro__ if "_PLAIN_TYPE" in vars(kind)
        )
        self.plain_type = plain_type(estimator)
        self.params: dict[str, Any] = estimator.get_params(deep=False)
        bound = inspect.signature(self.plain_type.fit).bind(estimator, *positional, **keywords)
        self.arguments: dict[str, Any] = without(bound.arguments, ["self"])

    @abstractmethod
    def train_logged(self, metric: Metric, logger: Logger) -> Any:
        """With `logger` in place of the user's. The host stops only on another metric."""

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

    def table_of(self, X: Any) -> Any:
        """The rows in a form that can be sliced, or None if their container hides them."""
        return X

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

    def callbacks_for_folds(self, *left_out: type, also: Iterable[Any] = ()) -> Iterable[Any]:
        """Each fold gets copies, so that a callback's state is left to the last training."""
        return _Copies([*self.callbacks_but(Logger, *left_out), *also])

    def _fit(self, params: dict[str, Any], arguments: dict[str, Any]) -> Any:
        """The model is of the drop-in's class, in case a wrapper of the host's `fit` saves it."""
        return self.plain_type.fit(self.own_type(**params), **arguments)


class _Copies:
    def __init__(self, callbacks: list[Any]) -> None:
        self._callbacks = callbacks

    def __iter__(self) -> Iterator[Any]:
        for callback in self._callbacks:
            with suppress(TypeError):  # It holds a file or a lock, and so is there to report.
                yield copy.deepcopy(callback)
