"""Reading and using the thresholds that a LightGBM model carries."""

import reprlib
from functools import partial
from typing import Any, TypeVar

import lightgbm as lgb
import numpy as np

from .._core.inputs import frame_columns
from .._core.warnings import warn
from .._serving.record import (
    Memo,
    attached_record,
    find_rule,
    is_on_margins,
    no_threshold_error,
    require_fit,
    version_of,
)
from .._serving.rule import Rule
from .._types import Array
from ._booster import (
    FINGERPRINT_PRECISION,
    RECORD_ATTRIBUTE,
    UNFINISHED,
    Kind,
    kind_of,
    outline,
    scores_of,
    sum_of_leaves,
)

Model = TypeVar("Model")

_examined: Memo[tuple[Rule, Kind]] = Memo()


def operating_point(model: Any) -> Any:
    """The threshold, and its validation counts, of the round that `model` predicts with.

    Parameters
    ----------
    model : Booster or fitted estimator
        Trained with `ThresholdLogger`, or given a point by `attach`. Pickle and joblib keep its
        thresholds; its text file and `copy.deepcopy` do not.

    Returns
    -------
    OperatingPoint, or for three or more classes a MulticlassPoint

    Raises
    ------
    ValueError
        If the model carries no threshold for those rounds.

    Examples
    --------
    >>> from boostmetrics.lightgbm import ThresholdLogger, mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (lgb.Dataset(part, part[:, 0] > 17) for part in (x[:300], x[300:]))
    >>> model = lgb.train(
    ...     {"objective": "binary", "verbose": -1}, train, 5, valid_sets=[valid],
    ...     feval=mcc_eval, callbacks=[ThresholdLogger(period=0)],
    ... )
    >>> operating_point(model).tp
    10
    """
    return rule_of(booster_of(model)).point_for(_classes_of(model))


def predict(model: Any, data: Any) -> Array:
    """Labels for `data`, cut at `operating_point(model)`.

    Parameters
    ----------
    model : Booster or fitted estimator
    data : anything that the model's ``predict`` takes, or a Dataset that still has its rows
        If the validation set had an ``init_score``, ``lgb.Dataset(X, init_score=...)``.

    Returns
    -------
    numpy.ndarray
        A classifier's own labels. For a booster 0 or 1, or the labels of a `MulticlassPoint`.

    Examples
    --------
    >>> from boostmetrics.lightgbm import ThresholdLogger, mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (lgb.Dataset(part, part[:, 0] > 17) for part in (x[:300], x[300:]))
    >>> model = lgb.train(
    ...     {"objective": "binary", "verbose": -1}, train, 5, valid_sets=[valid],
    ...     feval=mcc_eval, callbacks=[ThresholdLogger(period=0)],
    ... )
    >>> predict(model, np.array([[3.0], [19.0]])).tolist()
    [0, 1]
    """
    booster = booster_of(model)
    (rule, kind), init_score = _rule_and_kind(booster), None
    if isinstance(data, lgb.Dataset):
        data, init_score = data.data, data.init_score
        if data is None:
            raise ValueError(
                "data is a Dataset that has freed its rows. Pass the rows themselves, or make it "
                "with free_raw_data=False."
            )
    if rule.attached and init_score is not None and np.asarray(init_score).any():
        raise ValueError(
            "data has an init_score, but an attached point does not say whether its scores had "
            "one. If they had none, pass the rows alone. Otherwise add it to the model's raw "
            "scores yourself, and cut with the point's own predict."
        )
    _check_columns(booster, data)
    if model is booster:
        score = partial(booster.predict, data)
    else:
        # The base class gives scores, not labels cut at 0.5. It would take pred_early_stop from the
        # estimator's parameters, and leave out trees.
        score = partial(lgb.LGBMModel.predict, model, data, pred_early_stop=False)
    return rule.labels(scores_of(score, kind, rule, init_score), _classes_of(model))


def attach(model: Model, point: Any, *, margin: bool | None = None) -> Model:
    """Put `point` on `model` as it is now, in place of any thresholds that it carries.

    Parameters
    ----------
    model : Booster or fitted estimator
    point : OperatingPoint or MulticlassPoint
        Such as the logger's `best` after `lgb.cv`, or the `best_threshold` of the model's scores.
    margin : bool, optional
        Whether the threshold is a raw score. By default it is on the scale of ``Booster.predict``
        and ``predict_proba``, unless it comes from a training on raw scores, or its counts show
        that it cannot be a probability.

    Returns
    -------
    The same model.

    Examples
    --------
    >>> from boostmetrics import best_threshold
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> model = lgb.train({"objective": "binary", "verbose": -1}, lgb.Dataset(x, x[:, 0] > 17), 5)
    >>> point = best_threshold(x[:, 0] > 17, model.predict(x))
    >>> predict(attach(model, point), np.array([[3.0], [19.0]])).tolist()
    [0, 1]
    """
    booster = booster_of(model)
    kind, n_rounds = kind_of(booster), rounds_in_use(booster)
    require_fit(point, model, booster.num_model_per_iteration())
    on_margins = is_on_margins(point, margin, gives_probabilities=kind.gives_probabilities)
    if margin and not (kind.gives_probabilities or kind.gives_raw_scores):
        raise ValueError(
            f"Under the objective {kind.objective!r} a threshold must be on the model's "
            "predictions. Tune it on those, and leave out margin=True."
        )
    marks = _fingerprint(booster, kind, n_rounds, 4)
    record = attached_record(point, n_rounds, marks, margin=on_margins or kind.gives_raw_scores)
    setattr(booster, RECORD_ATTRIBUTE, record)
    UNFINISHED.pop(booster, None)
    return model


def _classes_of(model: Any) -> Any:
    return model.classes_ if isinstance(model, lgb.LGBMClassifier) else None


def _check_columns(booster: lgb.Booster, data: Any) -> None:
    """LightGBM reads a frame's columns by position, whatever their names."""
    columns = frame_columns(data)
    if columns is None:
        return
    trained = booster.feature_name()
    given = [str(name).replace(" ", "_") for name in columns]  # As LightGBM stores them.
    if given == trained or trained == [f"Column_{at}" for at in range(len(trained))]:
        return
    difference = (
        f"data has the columns {reprlib.repr(given)}, but the model was trained on "
        f"{reprlib.repr(trained)}. Pass the training's columns, in their order."
    )
    if set(given) & set(trained):
        if odd := sorted(set(given) ^ set(trained)):
            difference += f" Only one of the two has {reprlib.repr(odd)}."
        raise ValueError(difference)
    if given != [str(at) for at in range(len(given))]:  # A frame without names is like an array.
        warn(f"The columns are taken by position: {difference}")


def booster_of(model: Any) -> lgb.Booster:
    if isinstance(model, lgb.Booster):
        return model
    if isinstance(model, lgb.LGBMModel):
        return model.booster_
    raise TypeError(
        f"model must be a LightGBM Booster or a fitted estimator, but got {type(model)}. "
        "For another host's, import from its own adapter. "
        "From a search, pass best_estimator_, and from a pipeline its last step. "
        "After lgb.cv, attach the logger's `best` to the final model."
    )


def rounds_in_use(booster: lgb.Booster) -> int:
    n_rounds = booster.current_iteration()
    return booster.best_iteration if 0 < booster.best_iteration < n_rounds else n_rounds


def rule_of(booster: lgb.Booster) -> Rule:
    return _rule_and_kind(booster)[0]


def _rule_and_kind(booster: lgb.Booster) -> tuple[Rule, Kind]:
    stored = getattr(booster, RECORD_ATTRIBUTE, None)
    if stored is None:
        raise no_threshold_error(
            "eval_metric=mcc_eval, callbacks=[ThresholdLogger(early_stopping_rounds=20)]",
            "LightGBM's text file and deep copies have no place for one: use pickle or joblib, or "
            "save operating_point(model).to_json() beside the file, read it with "
            "OperatingPoint.from_json, and attach it. For a baked model, use its own predict.",
        )
    n_rounds = rounds_in_use(booster)

    def examine() -> tuple[Rule, Kind]:
        kind = kind_of(booster)
        marks = _fingerprint(booster, kind, n_rounds, version_of(stored))
        return find_rule(stored, n_rounds, marks, FINGERPRINT_PRECISION), kind

    found = _examined.get(booster, (stored, n_rounds, _state_of(booster, n_rounds)), examine)
    if booster.best_iteration > 0 and (end := UNFINISHED.pop(booster, None)):
        end(booster, n_rounds)
    return found


def _fingerprint(booster: lgb.Booster, kind: Kind, n_rounds: int, version: int) -> list[float]:
    if not kind.drops_trees or version == 1:
        return [sum_of_leaves(booster, n_rounds)]
    if n_rounds < booster.current_iteration():
        booster = lgb.Booster(model_str=booster.model_to_string(num_iteration=n_rounds))
    return outline(booster)


def _state_of(booster: lgb.Booster, n_rounds: int) -> bytes:
    """What changes with the fingerprint, but is quick to read.

    The lowest possible row goes left at every numeric split, and so ends in each tree's first leaf.
    """
    lowest = np.full((1, booster.num_feature()), -1e30)
    return np.asarray(booster.predict(lowest, num_iteration=n_rounds, raw_score=True)).tobytes()
