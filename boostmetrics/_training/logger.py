"""The logger's options, output and results, apart from each host's callback interface."""

import logging
import math
import threading
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .._core.inputs import check_count, is_real
from .._core.multiclass_point import Point
from .._core.optional import frame_of
from .._core.point import OperatingPoint
from .._core.storage import reading, stamp
from .._core.tables import printable
from .._core.warnings import warn
from .._serving.rule import UNMET_LIMITS
from .history import History, history_fields, history_from_fields
from .slips import HostPart

if TYPE_CHECKING:
    from pandas import DataFrame


class _Running(threading.local):
    """One logger may serve several trainings at once: in threads, or one inside another."""

    def __init__(self) -> None:
        self.by_model: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class Logger(HostPart):
    _ROLE = "logger"
    _OWN_ATTRIBUTES: tuple[str, ...] = (
        *("early_stopping_rounds", "min_delta", "dataset", "period", "order"),
        *("_wanted_metric", "_destination", "_latest", "_running"),
    )

    _is_read = True  # False if nobody can ask for its best round.
    _hidden_metric: str | None = None  # A drop-in's, which the host's stopper is not to follow.

    # What a user of this host passes, for the error messages.
    _HOW_TO_PASS_SETS: str
    _HOW_TO_PASS_METRIC: str

    def __init__(
        self,
        *,
        early_stopping_rounds: int | None = None,
        min_delta: float = 0.0,
        dataset: str | None = None,
        period: int = 1,
        metric: str | None = None,
        logger: logging.Logger | None = None,
    ) -> None:
        if early_stopping_rounds is not None:
            check_count("early_stopping_rounds", early_stopping_rounds, least=1)
            early_stopping_rounds = int(early_stopping_rounds)
        check_count("period", period, least=0)
        if not is_real(min_delta) or not 0 <= min_delta < math.inf:
            raise ValueError(f"min_delta must be a number, 0 or more, but got {min_delta!r}.")
        if not isinstance(dataset, str | None):
            raise TypeError(f"dataset must be an evaluation set's name, but got {dataset!r}.")
        if not isinstance(metric, str | None):
            raise TypeError(f"metric must be a logged name, such as 'F1', but got {metric!r}.")
        if not isinstance(logger, logging.Logger | logging.LoggerAdapter | None):
            raise TypeError(f"logger must come from logging.getLogger, but got {logger!r}.")
        self.early_stopping_rounds = early_stopping_rounds
        self.min_delta = float(min_delta)
        self.dataset = dataset
        self.period = int(period)
        # Private, since users' subclasses may have a `metric` or a `logger` of their own.
        self._wanted_metric = metric
        self._destination = logger
        self._latest = History()
        self._running = _Running()

    @property
    def history(self) -> dict[str, list[Point]]:
        """For each evaluation set, its point in each round of the latest training."""
        return self._latest.points

    @property
    def best(self) -> Point:
        """The watched set's point in its best round."""
        return self._require_rounds().best

    @property
    def best_n_rounds(self) -> int:
        """The number of rounds in the best model, counting those of a model that was continued."""
        return self._require_rounds().best_n_rounds

    def to_frame(self) -> "DataFrame":
        """The history as a table, with one row for each evaluation set and round."""
        history = self._latest
        rows = [
            {"dataset": name, "round": n_rounds, **point._table_row()}
            for name, points in history.points.items()
            for n_rounds, point in zip(history.rounds, points, strict=False)
        ]
        unused = ["dataset", "round", *OperatingPoint(0, 0, 0, 0, 0)._table_row()]
        return frame_of(rows, columns=None if rows else unused)

    def _require_rounds(self) -> History:
        if not self._latest:
            raise NoRoundsError(
                "This ThresholdLogger has seen no round. If it was passed to a training, a copy "
                "ran in its place, as under clone, Dask or Spark: use operating_point(model)."
            )
        return self._latest

    def _show_round(self, history: History) -> None:
        self._latest = history
        if self.period and history.n_rounds % self.period == 0:
            parts = [
                f"{_value_of(history, name, -1)} at {points[-1]._where('.6g')}"
                for name, points in history.points.items()
            ]
            self._show(f"round {history.n_rounds}  {'  '.join(parts)}")

    def _show_waiting(self, history: History) -> None:
        if self.period:
            self._show(
                f"round {history.n_rounds}  no better {printable(history.metric)} since round "
                f"{history.best_n_rounds}, but the probabilities still improve, so training goes on"
            )

    def _finish(self, history: History, kept: int) -> None:
        """`kept` is the index in the history of the round that the model will predict with."""
        self._latest = history
        if self.period and self.early_stopping_rounds:
            self._show(
                f"kept round {history.rounds[kept]} of {history.n_rounds}  "
                f"{_value_of(history, history.watched, kept)} "
                f"at {history.points[history.watched][kept]._where()}"
            )
        warn(history.doubts.get(kept))
        if not history.met_limits[kept]:
            warn(UNMET_LIMITS)

    def _show(self, line: str) -> None:
        if self._destination is None:
            self._print(line)
        else:
            self._destination.info("%s", line)

    def _print(self, line: str) -> None:
        print(line)

    def _options(self) -> dict[str, Any]:
        always = "early_stopping_rounds", "min_delta", "dataset", "period"
        optional = {"metric": self._wanted_metric, "logger": self._destination}
        given = {name: value for name, value in optional.items() if value is not None}
        return {name: getattr(self, name) for name in always} | given

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options().items())
        return f"{type(self).__name__}({options})"

    def __getstate__(self) -> dict[str, Any]:
        options = self._options()
        if self._destination is not None:  # By name, as `logging` itself pickles one.
            options["logger"] = self._destination.name
        added = {name: v for name, v in vars(self).items() if name not in self._OWN_ATTRIBUTES}
        fields = {"options": options, "attributes": added, **history_fields(self._latest)}
        return stamp("logger", fields)

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading("logger", state) as fields:
            options = {**fields["options"]}
            if "logger" in options:
                options["logger"] = logging.getLogger(options["logger"])
            Logger.__init__(self, **options)
            self._latest = history_from_fields(fields)
            vars(self).update(fields["attributes"])


class NoRoundsError(ValueError, AttributeError):
    """Also an AttributeError, so that `hasattr` and inspecting tools survive an unused logger."""


def _value_of(history: History, dataset: str, index: int) -> str:
    value = history.points[dataset][index].value
    return f"{printable(dataset)}: {printable(history.metric)} {value:.5f}"
