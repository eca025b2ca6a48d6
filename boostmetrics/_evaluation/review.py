"""How good decisions are, where they fail, and whether others are better."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._core.categories import MISSING, factorize
from .._core.groups import read_groups, too_few
from .._core.inputs import check_confidence, check_total_weight, read_weights
from .._core.objectives import Objective, read_measure, require_class_choice
from .._core.optional import frame_of
from .._core.storage import reading, stamp
from .._core.tables import aligned, printable
from .._core.warnings import warn
from .._types import Array, Label
from .cells import Judged
from .decisions import read_decisions, read_truth
from .figures import Measure
from .intervals import Estimates, estimate

if TYPE_CHECKING:
    from pandas import DataFrame

Interval = tuple[float, float]
Seed = int | np.random.Generator | np.random.RandomState | None
_SPELLED = {"mcc": "MCC", "f1": "F1", "fpr": "FPR", "balanced_accuracy": "balanced accuracy"}


class _Result:
    """What an evaluation and a comparison share."""

    _FORMAT: ClassVar[str]
    _FIGURE: ClassVar[str]  # What the table calls a figure. The field is its plural.
    _SIGN: ClassVar[str]
    intervals: dict[str, Interval]
    confidence: float
    segments: dict[Any, Any]
    objective: str

    def _figures(self) -> dict[str, float]:
        return dict(getattr(self, f"{self._FIGURE}s"))

    def _spelled(self, name: str) -> str:
        return self.objective.replace("_", " ") if name == "value" else _SPELLED.get(name, name)

    def to_frame(self) -> "DataFrame":
        """A row for each figure. With `by`, a row for each segment and figure."""
        rows = [
            (key, name, figure, *result.intervals[name])
            for key, result in (self.segments or {None: self}).items()
            for name, figure in result._figures().items()
        ]
        frame = frame_of(rows, columns=["segment", "figure", self._FIGURE, "low", "high"])
        return frame if self.segments else frame.drop(columns="segment")

    def _number(self, name: str, number: float) -> str:
        if math.isnan(number):
            return "undefined"
        digits = 4 if name in ("fpr", "specificity", "accuracy", "flagged") else 3
        return f"{number:{self._SIGN},.{2 if name == 'cost' else digits}f}"

    def _cells(self, name: str) -> list[str]:
        figure, (low, high) = self._figures()[name], self.intervals[name]
        interval = f"{self._number(name, low)} to {self._number(name, high)}"
        return [self._number(name, figure), "" if math.isnan(figure) else interval]

    def _tables(self) -> Iterator[str]:
        level = f"{100 * self.confidence:g}% interval"
        names = {self._spelled(name): name for name in self.intervals}  # The value may be another.
        yield aligned(
            [["", self._FIGURE, level], *([s, *self._cells(n)] for s, n in names.items())]
        )
        if self.segments:
            others = [name for name in ("precision", "recall", "cost") if name in self.intervals]
            rows = [
                [segment_name(key), *each._cells("value"), *(each._cells(n)[0] for n in others)]
                for key, each in self.segments.items()
            ]
            yield aligned([["segment", self._spelled("value"), level, *others], *rows])

    def __str__(self) -> str:
        return "\n\n".join(self._tables())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._exactly() == other._exactly()

    def _exactly(self) -> list[Any]:
        """As text, so that an undefined figure equals itself."""
        return [repr((self._figures(), self.intervals, self.confidence)), self.segments]

    def __getstate__(self) -> dict[str, Any]:
        return stamp(self._FORMAT, vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading(self._FORMAT, state) as stored:
            vars(self).update({field.name: stored[field.name] for field in fields(self)})  # type: ignore[arg-type]


def segment_name(key: Any) -> str:
    return "(missing)" if key is None else printable(key).removesuffix(" 00:00:00")


@dataclass(frozen=True, eq=False)
class Evaluation(_Result):
    """The figures of decisions, with their intervals. An undefined one is NaN.

    Attributes
    ----------
    confusion : numpy.ndarray
        A row for each true class. With two classes it is ``[[tn, fp], [fn, tp]]``.
    values, intervals : dict
        A number, and ``(low, high)``, for each of ``value`` (the objective's), ``mcc``,
        ``precision``, ``recall``, ``fpr``, ``specificity``, ``f1``, ``accuracy`` and ``flagged``,
        and under a `Cost` for the total ``cost``. With more classes the keys are ``value``,
        ``mcc``, ``f1`` (macro), ``balanced_accuracy`` and ``accuracy``.
    confidence : float
    segments : dict
        An `Evaluation` for each value of `by`, in sorted order. Missing ones come last, as None.
    objective : str
        The name of what ``value`` holds.
    """

    confusion: Array
    values: dict[str, float]
    intervals: dict[str, Interval]
    confidence: float
    segments: dict[Any, "Evaluation"]
    objective: str

    _FORMAT, _FIGURE, _SIGN = "evaluation", "value", "-"


@dataclass(frozen=True, eq=False)
class Comparison(_Result):
    """How two models' decisions on the same rows differ: `y_pred` minus `y_baseline`.

    Attributes
    ----------
    differences, intervals : dict
        With the keys of an `Evaluation`. For ``cost`` and ``fpr``, lower is better.
    confidence : float
    segments : dict
        A `Comparison` for each value of `by`.
    objective : str
    """

    differences: dict[str, float]
    intervals: dict[str, Interval]
    confidence: float
    segments: dict[Any, "Comparison"]
    objective: str

    _FORMAT, _FIGURE, _SIGN = "comparison", "difference", "+"

    def __str__(self) -> str:
        (low, high), name = self.intervals["value"], self._spelled("value")
        if math.isnan(low):
            verdict = f"The difference in {name} is undefined on these rows."
        elif low > 0 or high < 0:
            side = "better" if low > 0 else "worse"
            verdict = f"The new decisions are clearly {side} than the baseline in {name}."
        else:
            verdict = f"There is no clear difference in {name}: the interval includes 0."
        return "\n\n".join([verdict, *self._tables()])


def evaluate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    by: ArrayLike | None = None,
    objective: Objective = "mcc",
    prevalence: float | None = None,
    confidence: float = 0.95,
    random_state: Seed = None,
) -> Evaluation:
    """Figures and intervals for decisions that are already made, by any model.

    The intervals hold for rows that had no part in training the model or tuning its threshold.

    Parameters
    ----------
    y_true, sample_weight, pos_label, objective, prevalence
        As in `best_threshold`, but `y_true` may have more than two labels.
    y_pred : array-like
        A label for each row. With two classes, 1 and 0, or booleans, mean flagged and not flagged.
    labels : array-like, optional
        All classes, in the order for `confusion`. By default the sorted labels of `y_true`.
    groups : array-like, optional
        Each row's customer, patient or day, if rows of one group are not independent.
    by : array-like, optional
        Each row's segment, such as its month or region.
    confidence : float
    random_state : int, Generator or RandomState, optional
        The intervals come from random draws. None stands for a fixed seed.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> result = evaluate([1] * 20 + [0] * 180, [1] * 15 + [0] * 180 + [1] * 5)
    >>> result.confusion.tolist(), result.values["recall"]
    ([[175, 5], [5, 15]], 0.75)
    >>> [round(end, 1) for end in result.intervals["recall"]]
    [0.5, 0.9]
    """

    def wrap(found: Estimates, segments: dict[Any, Any], name: str) -> Evaluation:
        found.confusion.setflags(write=False)
        return Evaluation(found.confusion, *found[:2], float(confidence), segments, name)

    measure = Measure(read_measure(objective, prevalence))
    rows = _read(y_true, {"y_pred": y_pred}, sample_weight, pos_label, labels, groups, measure)
    return _judge(rows, by, measure, confidence, random_state, wrap)


def compare(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    y_baseline: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    by: ArrayLike | None = None,
    objective: Objective = "mcc",
    prevalence: float | None = None,
    confidence: float = 0.95,
    random_state: Seed = None,
) -> Comparison:
    """The paired difference of two models' decisions on the same rows, with its interval.

    Two separate intervals cannot tell this: they often overlap when the difference is clear.

    Parameters
    ----------
    y_pred, y_baseline : array-like
        The new decisions, and those to beat. The other parameters are as in `evaluate`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> y_true = [1] * 40 + [0] * 360
    >>> new, old = ([1] * caught + [0] * (400 - caught) for caught in (32, 20))
    >>> print(str(compare(y_true, new, old)).splitlines()[0])
    The new decisions are clearly better than the baseline in MCC.
    """

    def wrap(found: Estimates, segments: dict[Any, Any], name: str) -> Comparison:
        return Comparison(*found[:2], float(confidence), segments, name)

    measure, decisions = (
        Measure(read_measure(objective, prevalence)),
        {"y_pred": y_pred, "y_baseline": y_baseline},
    )
    rows = _read(y_true, decisions, sample_weight, pos_label, labels, groups, measure)
    return _judge(rows, by, measure, confidence, random_state, wrap)


def _read(
    y_true: ArrayLike,
    decisions: dict[str, ArrayLike],
    sample_weight: ArrayLike | None,
    pos_label: Label,
    labels: ArrayLike | None,
    groups: ArrayLike | None,
    measure: Measure,
) -> Judged:
    truth, choice = read_truth(y_true, pos_label, labels), measure.choice
    if len(truth.labels) > 2:
        require_class_choice(choice)
    n_rows = len(truth.codes)
    classes = [
        truth.codes,
        *(read_decisions(each, name, truth) for name, each in decisions.items()),
    ]
    weights = read_weights(sample_weight, n_rows)
    amounts = choice.amounts(truth.codes) if choice.has_amounts else None
    if weights is not None:
        weights = weights.astype(np.float64)
        check_total_weight(float(weights.sum()))
        amounts = None if amounts is None else amounts * weights
    codes = None if groups is None else read_groups(groups, n_rows)
    return Judged(len(truth.labels), classes, weights, amounts, codes)


Result = TypeVar("Result")


def _judge(
    rows: Judged,
    by: ArrayLike | None,
    measure: Measure,
    confidence: float,
    random_state: Seed,
    wrap: Callable[[Estimates, dict[Any, Any], str], Result],
) -> Result:
    check_confidence("confidence", confidence)
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31))
    seed = int(np.random.default_rng(0 if random_state is None else random_state).integers(2**63))
    ratio = 1.0
    if measure.choice.prevalence:
        neg, pos = np.bincount(rows.classes[0], rows.weights, 2).tolist()
        ratio = measure.choice.goal.negatives_ratio(pos, neg)

    def judge(part: Judged, own: Measure, segments: dict[Any, Any]) -> Result:
        found = estimate(part, own, float(confidence), seed)
        if measure.choice.prevalence:
            found = found._replace(confusion=found.confusion * [[ratio], [1.0]])
        return wrap(found, segments, measure.choice.name)

    parts = {} if by is None else _segments(rows, by)
    if rows.groups is not None:
        fewest = [too_few(_n_groups(part), confidence) for part in parts.values()]
        doubt = next(filter(None, fewest), None)
        warn(too_few(_n_groups(rows), confidence) or (doubt and f"In some segments: {doubt}"))
    in_segment = replace(measure, ratio=ratio)
    return judge(rows, measure, {key: judge(part, in_segment, {}) for key, part in parts.items()})


def _segments(rows: Judged, by: ArrayLike) -> dict[Any, Judged]:
    keys, codes = factorize(by, "by", len(rows.classes[0]))
    codes = np.where(codes == MISSING, len(keys), codes).astype(np.min_scalar_type(len(keys)))
    members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {key: rows.take(own) for key, own in zip([*keys, None], members, strict=False)}


def _n_groups(rows: Judged) -> int:
    groups: Any = rows.groups
    return len(np.unique(groups if rows.weights is None else groups[rows.weights > 0]))
