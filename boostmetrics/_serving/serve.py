"""`operating_point`, `predict`, `attach` and `bake`, for any host."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeVar, runtime_checkable

from .._core.labels import are_numbered
from .._core.multiclass_point import Point
from .._core.point import OperatingPoint
from .._core.warnings import warn
from .._thresholds.doubts import doubt_about
from .._types import Array, Label
from .host import Host
from .record import Record, Round, read_record
from .rule import Rule

Function = TypeVar("Function", bound=Callable[..., Any])


@runtime_checkable
class Bakeable(Protocol):
    """A `ThresholdClassifier`, which cannot be imported without scikit-learn."""

    def _baked(self, bake: Callable[[Any, Point], Any]) -> Any: ...


def documented_as(shared: Callable[..., Any]) -> Callable[[Function], Function]:
    """For a host's function that only passes its `Host` to one of those below."""

    def decorate(function: Function) -> Function:
        function.__doc__ = shared.__doc__
        return function

    return decorate


def operating_point(host: Host, model: Any) -> Point:
    """The threshold, and its validation counts, of the round that `model` predicts with.

    Parameters
    ----------
    model : booster or fitted estimator
        Trained with `ThresholdLogger`, or given a point by `attach`. It may have been saved and
        loaded.

    Returns
    -------
    OperatingPoint, or for three or more classes a MulticlassPoint

    Raises
    ------
    ValueError
        If the model carries no threshold for that round, or its trees have changed since.

    Examples
    --------
    All three libraries' functions are alike. With XGBoost's:

    >>> from xgboost import XGBClassifier
    >>> from boostmetrics.xgboost import ThresholdLogger, mcc_eval, operating_point
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> log = ThresholdLogger(period=0)
    >>> model = XGBClassifier(n_estimators=3, eval_metric=mcc_eval, callbacks=[log])
    >>> model = model.fit(x[:300], y[:300], eval_set=[(x[300:], y[300:])], verbose=False)
    >>> operating_point(model).tp
    10
    """
    return rule_of(host, model).point


def predict(host: Host, model: Any, data: Any) -> Array:
    """A label for each row of `data`, decided by `operating_point(model)`.

    Parameters
    ----------
    model : booster or fitted estimator
    data : anything that the model's own ``predict`` takes
        If the validation set had an offset (``base_margin``, ``init_score`` or ``baseline``), pass
        a `DMatrix`, `Dataset` or `Pool` that has one too.

    Returns
    -------
    numpy.ndarray
        The labels that the model was trained on, or those stored with its threshold.

    Examples
    --------
    All three libraries' functions are alike. With LightGBM's:

    >>> from lightgbm import LGBMClassifier
    >>> from boostmetrics import best_threshold
    >>> from boostmetrics.lightgbm import attach, predict
    >>> x, y = [[i % 20] for i in range(400)], (["ok"] * 18 + ["fraud"] * 2) * 20
    >>> model = LGBMClassifier(n_estimators=1, verbose=-1).fit(x, y)
    >>> point = best_threshold(y, model.predict_proba(x)[:, 0], pos_label="fraud")
    >>> predict(attach(model, point), [[3], [19]]).tolist()
    ['ok', 'fraud']
    """
    if (labels := host.predict_few(model, data, partial(rule_of, host, model))) is not None:
        return labels
    rule = rule_of(host, model)
    return rule.labels(host.scores(model, data, rule))


def attach(host: Host, model: Any, point: Point, margin: bool | None) -> None:
    """Put `point` on `model` as it is now, in place of any thresholds that it carries.

    Parameters
    ----------
    model : booster or fitted estimator
    point : OperatingPoint or MulticlassPoint
        Such as the logger's `best` after ``cv``, or the `best_threshold` of the model's scores.
        For CatBoost it may be the `ThresholdLogger` of the model's own training. If that has
        `early_stopping_rounds`, the model is cut to its best round.
    margin : bool, optional
        Whether the threshold is a margin. By default it is on the scale of ``predict_proba``, or
        of a booster's ``predict``. A point from a training knows its own scale.

    Returns
    -------
    The same model.

    Raises
    ------
    ValueError
        If the point is for other classes, or from another round of this model's own training.

    Examples
    --------
    All three libraries' functions are alike. With XGBoost's:

    >>> from xgboost import XGBClassifier
    >>> from boostmetrics import best_threshold
    >>> from boostmetrics.xgboost import attach, predict
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = XGBClassifier(n_estimators=5).fit(x[:300], y[:300])
    >>> point = best_threshold(y[300:], model.predict_proba(x[300:])[:, 1])
    >>> predict(attach(model, point), [[3], [19]]).tolist()
    [0, 1]
    """
    record = _record_for(host, model, point, margin)
    warn(doubt_about(point))
    host.store(model, record)


def bake(host: Host, model: Any) -> Any:
    """A plain copy of `model` whose own cut at 0.5, or argmax, makes the decisions of `predict`.

    The copy needs no boostmetrics to load. Its margins are shifted by a constant, so its
    probabilities are no longer calibrated. It holds only the rounds that `model` predicts with.
    It cuts at `safe_threshold`, so it also flags a new row between that and `threshold`.

    Parameters
    ----------
    model : booster, fitted classifier, or ThresholdClassifier with one model
        It must carry a threshold, and is left unchanged.

    Returns
    -------
    booster or classifier
        Of the same type, or for a `ThresholdClassifier` that of its estimator or pipeline. XGBoost
        answers in class numbers: for a classifier of two text labels, 1 is its positive class.

    Raises
    ------
    ValueError
        If no shift gives the same decisions: under an objective that is neither logistic nor
        softmax, with an offset, or for a threshold that is infinite or has no room below it. For
        XGBoost also with labels such as 1 to 4, which its numbers 0 to 3 could be mistaken for.

    Examples
    --------
    All three libraries' functions are alike. With LightGBM's:

    >>> from lightgbm import LGBMClassifier
    >>> from boostmetrics.lightgbm import bake
    >>> from boostmetrics.sklearn import ThresholdClassifier
    >>> x, y = [[i % 20] for i in range(400)], (["ok"] * 18 + ["fraud"] * 2) * 20
    >>> booster = LGBMClassifier(n_estimators=1, verbose=-1)
    >>> clf = ThresholdClassifier(booster, pos_label="fraud", ensemble=False).fit(x, y)
    >>> bake(clf).predict([[3], [19]]).tolist()
    ['ok', 'fraud']
    """
    if isinstance(model, Bakeable):
        return model._baked(partial(_bake_at, host))
    return host.shifted(model, rule_of(host, model))


def _bake_at(host: Host, model: Any, point: Point) -> Any:
    record = _record_for(host, model, point, None, is_own=True)
    return host.shifted(model, rule_at(host, model, record, record.rounds[0]))


def rule_of(host: Host, model: Any) -> Rule:
    return host.remembered(model, partial(find_rule, host, model))


def find_rule(host: Host, model: Any, record: Record | None = None) -> Rule:
    """The rule that `record`, by default the model's own, has for the model as it is now."""
    if record is None:
        if (stored := host.load(model)) is None:
            raise _no_threshold_error(*host.advice(model))
        record = read_record(stored)

    def rule_for(n_rounds: int) -> Rule:
        marks = host.fingerprint(model, n_rounds, record)
        return rule_at(
            host, model, record, record.find(n_rounds, marks, host.FINGERPRINT_PRECISION)
        )

    *preferred, last = host.rounds_in_use(model, record)
    for n_rounds in preferred:
        with suppress(ValueError):
            return rule_for(n_rounds)
    return rule_for(last)


def rule_at(host: Host, model: Any, record: Record, entry: Round) -> Rule:
    point = entry.point
    if classes := host.classes_of(model, len(point.labels)):
        point = point._named(classes)
    return Rule(record, entry.n_rounds, point, entry.met_limits, host.ROUGHNESS)


def _record_for(
    host: Host, model: Any, point: Point, margin: bool | None, *, is_own: bool = False
) -> Record:
    """A record of one point. If it `is_own`, it was tuned on this model and knows its column."""
    n_classes = host.n_classes(model)
    if not isinstance(point, Point):
        raise TypeError(
            f"point must be an OperatingPoint, but got {type(point).__name__}. Pass the logger's "
            "`best`, or what best_threshold, at_threshold or best_class_thresholds returned."
        )
    if not isinstance(margin, bool | None):
        raise TypeError(f"margin must be True, False or None, but got {margin!r}.")
    classes = host.classes_of(model, len(point.labels))
    if len(point.labels) != len(classes or range(n_classes)):
        raise ValueError(
            f"The point is for a model of {len(point.labels)} classes, but this "
            f"{'multiclass' if n_classes > 2 else 'binary'} one has {n_classes} classes. Tune it "
            f"with {'best_class_thresholds' if n_classes > 2 else 'best_threshold'} on this "
            "model's scores."
        )
    earlier = None
    with suppress(ValueError):
        earlier = find_rule(host, model)
    if earlier and not classes:
        classes = _known_classes(earlier.point, point)
    point = point._matched(
        classes, host.prior_log_odds(model) if n_classes == 2 and not is_own else 0.0
    )

    record = host.new_record(model, point, margin)
    n_rounds = host.rounds_in_use(model, record)[-1]
    if earlier:
        record.missing = earlier.record.missing if record.missing is None else record.missing
        logged = [each.n_rounds for each in earlier.record.rounds if each.point == point]
        if earlier.n_rounds in logged:
            n_rounds = earlier.n_rounds
        elif logged and n_rounds not in logged:
            raise other_round_error(logged[0], earlier.n_rounds)
    point = replace(point, on_margins=record.margin)
    record.rounds.append(Round(n_rounds, point, host.fingerprint(model, n_rounds, record)))
    return record


def _known_classes(earlier: Point, point: Point) -> list[Label] | None:
    """A model without labels of its own has those of its earlier point, unless these are new."""
    classes, given = earlier._classes(), [label for label in point.labels if label is not None]
    fits = set(given) <= set(classes) or are_numbered(given) or given == [*range(len(classes))]
    return [*classes] if fits and set(classes) != {*range(len(classes))} else None


def is_on_margins(point: Point, margin: bool | None, *, gives_probabilities: bool) -> bool:
    """The scale of a point that `attach` was given, for a model of this kind."""
    if margin is not None:
        return margin
    if point.on_margins or not (gives_probabilities and isinstance(point, OperatingPoint)):
        return point.on_margins
    # The counts may show that some score lay outside [0, 1].
    is_above = point.threshold > 1 and point.tp + point.fp > 0
    return is_above or (point.threshold <= 0 and point.fn + point.tn > 0)


def other_round_error(own: int, kept: int) -> ValueError:
    return ValueError(
        f"The point is from round {own} of this model's training, but the model predicts with "
        f"round {kept}, where its counts do not hold. Use operating_point(model), or with CatBoost "
        "attach(model, log). To keep the logger's best round, give it early_stopping_rounds."
    )


def _no_threshold_error(logged: str, tuned: str) -> ValueError:
    return ValueError(
        "The model carries no threshold. If it is baked, use its own predict. The metric alone "
        f"stores no threshold, so train with the logger: {logged}. Or tune one now: "
        f"attach(model, {tuned})"
    )


def tuning_advice(
    scores: str, n_classes: int, has_columns: bool, labels: Sequence[Label] | None
) -> str:
    """Code that tunes a point on `scores`, which is code too."""
    if n_classes > 2:
        named = ", labels=model.classes_" if labels else ""
        return f"best_class_thresholds(y_valid, {scores}{named}, smooth=True)"
    is_plain = not labels or (are_numbered(labels) and labels[1] == 1)
    named = "" if is_plain else ", pos_label=model.classes_[1]"
    return f"best_threshold(y_valid, {scores}{'[:, 1]' * has_columns}{named}, smooth=True)"
