"""LightGBM as a `Host`."""

import reprlib
from collections.abc import Callable
from functools import partial
from typing import Any

import lightgbm as lgb
import numpy as np

from .._core.inputs import frame_columns
from .._core.migrations import Fields
from .._core.warnings import warn
from .._serving.lookup import tuning_advice
from .._serving.memo import Memo
from .._serving.record import Record
from .._serving.rule import Rule
from .._types import Array, Label
from ._booster import (
    RECORD_ATTRIBUTE,
    booster_of,
    kind_of,
    outline,
    scores_of,
    sum_of_leaves,
    threads_for_few_rows,
    threads_of,
)
from ._frames import version_of
from ._shift import shifted as shifted
from ._text import read_from_text, write_into_text

FINGERPRINT_PRECISION = 1e-12
ROUGHNESS = 1.0

_rules: Memo[Rule] = Memo()


def n_classes(model: Any) -> int:
    return max(booster_of(model).num_model_per_iteration(), 2)


def classes_of(model: Any, n_classes: int) -> list[Label] | None:
    # A Dask estimator has the classes of one worker's rows, which may all be negative.
    is_known = isinstance(model, lgb.LGBMClassifier) and len(model.classes_) > 1
    return np.asarray(model.classes_).tolist() if is_known else None


def gives_probabilities(model: Any) -> bool:
    return kind_of(booster_of(model)).gives_probabilities


def load(model: Any) -> Record | Fields | str | None:
    booster = booster_of(model)
    stored: Record | Fields | None = getattr(booster, RECORD_ATTRIBUTE, None)
    return read_from_text(booster) if stored is None else stored


def store(model: Any, record: Record) -> None:
    booster = booster_of(model)
    write_into_text(booster, record.to_json())
    vars(booster).pop(RECORD_ATTRIBUTE, None)
    _rules.forget(booster)


def new_record(model: Any, margin: bool | None) -> Record:
    kind = kind_of(booster_of(model))
    if margin and not (kind.gives_probabilities or kind.gives_raw_scores):
        raise ValueError(
            f"Under the objective {kind.objective!r} a threshold must be on the model's "
            "predictions. Tune it on those, and leave out margin=True."
        )
    return Record(None, margin=margin or kind.is_custom)


def rounds_in_use(model: Any, record: Record | None = None) -> list[int]:
    booster = booster_of(model)
    n_rounds = booster.current_iteration()
    return [booster.best_iteration if 0 < booster.best_iteration < n_rounds else n_rounds]


def fingerprint(model: Any, n_rounds: int, record: Record) -> list[float]:
    booster = booster_of(model)
    has_sums = bool(record.rounds) and len(record.rounds[0].fingerprint) == 1  # DART's version 1.
    if has_sums or not kind_of(booster).drops_trees:
        return [sum_of_leaves(booster, n_rounds)]
    if n_rounds < booster.current_iteration():
        booster = lgb.Booster(model_str=booster.model_to_string(num_iteration=n_rounds))
    return outline(booster)


def remembered(model: Any, find: Callable[[], Rule]) -> Rule:
    booster, (n_rounds,) = booster_of(model), rounds_in_use(model)
    # The lowest possible row goes left at every numeric split, and so ends in each first leaf.
    lowest = np.full((1, booster.num_feature()), -1e30)
    threads = threads_for_few_rows(booster)
    margin = booster.predict(lowest, num_iteration=n_rounds, raw_score=True, num_threads=threads)
    score = np.asarray(margin).tobytes()
    stored = version_of(booster), getattr(booster, RECORD_ATTRIBUTE, None)
    return _rules.get(booster, (stored, model is booster, n_rounds, score), find)


def scores(model: Any, data: Any, rule: Rule, **options: Any) -> Array:
    """`options` are for an estimator's `predict`."""
    booster, init_score = booster_of(model), None
    if isinstance(data, lgb.Dataset):
        data, init_score = data.data, data.init_score
        if data is None:
            raise ValueError(
                "data is a Dataset that has freed its rows. Pass the rows themselves, or make it "
                "with free_raw_data=False."
            )
    if rule.record.dataset is None and init_score is not None and np.asarray(init_score).any():
        raise ValueError(
            "data has an init_score, but an attached point does not say whether its scores had "
            "one. If they had none, pass the rows alone. Otherwise add it to the model's raw "
            "scores yourself, and cut with the point's own predict."
        )
    _check_columns(booster, data)
    if model is booster:
        score = partial(booster.predict, data, num_threads=threads_of(booster))
    else:
        if hasattr(model, "to_local"):  # A Dask estimator's parameters hold its client.
            model = model.to_local()
        # The base class gives scores, not labels cut at 0.5. It would take pred_early_stop from the
        # estimator's parameters, and leave out trees.
        score = partial(lgb.LGBMModel.predict, model, data, **options | {"pred_early_stop": False})
    return scores_of(score, kind_of(booster), rule, init_score)


def predict_few(model: Any, data: Any, find: Callable[[], Rule]) -> None:
    return None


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
            difference = f"Only one of data and the model has {reprlib.repr(odd)}. {difference}"
        raise ValueError(difference)
    if given != [str(at) for at in range(len(given))]:  # A frame without names is like an array.
        warn(f"The columns are taken by position: {difference}")


def advice(model: Any) -> tuple[str, str]:
    booster, labels = booster_of(model), classes_of(model, 0)
    keyword = "feval" if model is booster else "eval_metric"
    logged = f"{keyword}=mcc_eval, callbacks=[ThresholdLogger(early_stopping_rounds=20)]"
    code, has_columns = "model.predict(X_valid)", booster.num_model_per_iteration() > 1
    if labels:  # Under a custom objective, a classifier's predict_proba gives raw scores.
        code, has_columns = "model.predict_proba(X_valid)", not kind_of(booster).gives_raw_scores
    return logged, tuning_advice(code, n_classes(model), has_columns, labels)
