"""The logger, apart from each host's callback interface."""

import math
import threading
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._inputs import check_count, is_real
from .._optional import require
from .._point import COUNTS, OperatingPoint, point_fields, point_from_fields
from .._storage import reading, stamp
from .._threshold import flags_nothing
from . import mailbox
from .history import History

if TYPE_CHECKING:
    import pandas

_FRAME_COLUMNS = ("threshold", "mcc", *COUNTS, "precision", "recall", "fpr", "f1", "flagged")


class Logger:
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
    ) -> None:
        if early_stopping_rounds is not None:
            check_count("early_stopping_rounds", early_stopping_rounds, least=1)
            early_stopping_rounds = int(early_stopping_rounds)
        check_count("period", period, least=0)
        if not is_real(min_delta) or not 0 <= min_delta < math.inf:
            raise ValueError(f"min_delta must be a number, 0 or more, but got {min_delta!r}.")
        if not isinstance(dataset, str | None):
            raise TypeError(f"dataset must be an evaluation set's name, but got {dataset!r}.")
        self.early_stopping_rounds = early_stopping_rounds
        self.min_delta = float(min_delta)
        self.dataset = dataset
        self.period = int(period)
        self._latest = History()
        # A grid search in threads hands one logger to several trainings at once.
        self._this_thread = threading.local()

    @property
    def history(self) -> dict[str, list[OperatingPoint]]:
        """For each evaluation set, its point in each round of the latest training."""
        return self._latest.points

    @property
    def best(self) -> OperatingPoint:
        """The watched set's point in its best round."""
        return self._require_rounds().best

    @property
    def best_n_rounds(self) -> int:
        """The number of rounds in the best model, counting those of a model that was continued."""
        return self._require_rounds().best_n_rounds

    def to_frame(self) -> "pandas.DataFrame":
        """The history as a table, with one row for each evaluation set and round."""
        rows = [
            (name, n_rounds, *(getattr(point, column) for column in _FRAME_COLUMNS))
            for name, points in self.history.items()
            for n_rounds, point in enumerate(points, self._latest.rounds_before + 1)
        ]
        frame = require("pandas", "to_frame", "all").DataFrame
        return frame(rows, columns=["dataset", "round", *_FRAME_COLUMNS])

    def _require_rounds(self) -> History:
        if not self._latest:
            raise NoRoundsError(
                "This ThresholdLogger has seen no round. If it was passed to a training, a copy "
                "ran in its place, as under clone, Dask or Spark: use operating_point(model)."
            )
        return self._latest

    def _collect(self, logged: Sequence[float], *, has_sets: bool) -> list[mailbox.Reading]:
        """The metric's reading for each MCC that the host has just logged."""
        if not has_sets:
            raise ValueError(f"ThresholdLogger needs an evaluation set. {self._HOW_TO_PASS_SETS}")
        if len(logged) > mailbox.CAPACITY:
            raise ValueError(f"ThresholdLogger follows at most {mailbox.CAPACITY} evaluation sets.")
        readings = mailbox.collect(logged) if logged else []
        if not readings:
            raise self._missing_metric_error()
        return readings

    def _missing_metric_error(self) -> ValueError:
        return ValueError(
            f"ThresholdLogger found no MCC from mcc_eval in the log. {self._HOW_TO_PASS_METRIC}"
        )

    def _log_round(self, history: History, points: dict[str, OperatingPoint]) -> None:
        history.add(points, self.min_delta)
        self._latest = history
        if self.period and history.n_rounds % self.period == 0:
            parts = [
                f"{_printable(name)}: MCC {point.mcc:.5f} at threshold {point.threshold:.6g}"
                for name, point in points.items()
            ]
            self._print(f"round {history.n_rounds}  {'  '.join(parts)}")

    def _is_out_of_patience(self, history: History) -> bool:
        patience = self.early_stopping_rounds
        return patience is not None and history.rounds_since_best >= patience

    def _announce_end(self, history: History, final: OperatingPoint) -> None:
        """`final` is the point of the round that the model will predict with."""
        if self.period and self.early_stopping_rounds:
            self._print(
                f"kept round {history.best_n_rounds} of {history.n_rounds}  "
                f"{_printable(history.watched)}: MCC {final.mcc:.5f} at threshold {final.threshold}"
            )
        warn_if_no_cut(final)

    def _print(self, line: str) -> None:
        print(line)

    def _options(self) -> dict[str, Any]:
        names = "early_stopping_rounds", "min_delta", "dataset", "period"
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self._options().items())
        return f"{type(self).__name__}({options})"

    def __getstate__(self) -> dict[str, Any]:
        latest = self._latest
        points = {name: [point_fields(p) for p in row] for name, row in list(latest.points.items())}
        return stamp("logger", {"options": self._options(), **vars(latest), "points": points})

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading("logger", state) as fields:
            Logger.__init__(self, **fields["options"])
            points = {
                name: [point_from_fields(point) for point in row]
                for name, row in fields["points"].items()
            }
            self._latest = History(
                fields["watched"], fields["rounds_before"], points, fields["best_index"]
            )


class NoRoundsError(ValueError, AttributeError):
    """Also an AttributeError, so that `hasattr` and inspecting tools survive an unused logger."""


def warn_if_no_cut(point: OperatingPoint) -> None:
    if flags_nothing(point):
        warnings.warn(
            "In the round that the model ends on, no threshold met the limits with a positive MCC, "
            "so its threshold is infinite and flags nothing. Loosen a limit, or train for longer.",
            stacklevel=3,
        )


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
