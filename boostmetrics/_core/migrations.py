"""Bringing stored data up to date, from dictionary to dictionary. docs/formats.md has the formats.

Each step turns one version's fields into the next one's. A field that a reader can leave at its
default needs no step, only the new version number.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

Fields: TypeAlias = dict[str, Any]


def _unchanged(fields: Fields) -> Fields:
    return fields


def _flags_a_row(point: Fields) -> bool:
    """In version 1, a point flagged nothing only if no cut met the limits."""
    return bool(point["tp"] + point["fp"] > 0)


def _on_second_column(point: Fields) -> Fields:
    """Up to version 3, a model's lone threshold was always on the score of its class 1."""
    return point if "thresholds" in point else {**point, "column": 1}


def _rounds_2(old: Fields) -> Fields:
    rounds = [{**each, "met_limits": _flags_a_row(each)} for each in old["rounds"]]
    return {**old, "categories": False, "rounds": rounds}


def _rounds_4(old: Fields) -> Fields:
    rounds = [{**_on_second_column(each), "on_margins": old["margin"]} for each in old["rounds"]]
    # An XGBoost Booster used to predict with all of its rounds.
    return {"tolerance": 0.0, **old, "missing": None, "follows_best": False, "rounds": rounds}


def _logger_2(old: Fields) -> Fields:
    watched = old["points"][old["watched"]] if old["points"] else []
    steps, met_limits = list(range(1, len(watched) + 1)), [*map(_flags_a_row, watched)]
    return {**old, "metric": "MCC", "steps": steps, "met_limits": met_limits}


def _logger_4(old: Fields) -> Fields:
    points = {name: [*map(_on_second_column, row)] for name, row in old["points"].items()}
    return {"attributes": {}, **old, "points": points, "offset": False}


def _logger_5(old: Fields) -> Fields:
    return {**old, "ratings": None}


def _metric_4(old: Fields) -> Fields:
    return {"attributes": {}, **old}


def _assessment_2(old: Fields) -> Fields:
    """Version 1 tuned and knew only the MCC."""
    unknown, nan = ("precision", "recall", "fpr", "flagged"), float("nan")
    expected = dict.fromkeys(("value", "mcc"), old["expected_mcc"]) | dict.fromkeys(unknown, nan)
    intervals = dict.fromkeys(("value", "mcc"), old["mcc_interval"])
    return {
        **old,
        "expected": expected,
        "intervals": intervals | dict.fromkeys(unknown, (nan, nan)),
    }


# Version 1 of evaluations and comparisons kept no labels, and nothing of single classes.
_UNKNOWN_IN_RESULTS: Fields = {"labels": (), "n_rows": None, "_n_positives": None, "_caveat": None}


def _evaluation_2(old: Fields) -> Fields:
    table = old["confusion"]
    true, decided = np.nonzero(table)
    cells = true, decided, table[true, decided]
    known: Fields = {"labels": (None,) * len(table), "_cells": cells}
    if table.dtype.kind == "i":  # Without weights, the table counts rows.
        known["n_rows"] = int(table.sum())
        known["_n_positives"] = int(table[1].sum()) if len(table) == 2 else None
    return {**old, **_UNKNOWN_IN_RESULTS, **known, "classes": {}}


def _comparison_2(old: Fields) -> Fields:
    return {**old, **_UNKNOWN_IN_RESULTS, "classes": {}, "new": None, "baseline": None}


def _classifier_2(old: Fields) -> Fields:
    """A fitted classifier of version 1 keeps its plain mean, and the scale of its decisions."""
    attributes = dict(old["attributes"])
    if "_model_label" in attributes:
        label, order = attributes.pop("_model_label"), [0, 1] if attributes["_positive"] else [1, 0]
        attributes["_positions"] = [
            order if list(model.classes_).index(label) else order[::-1]
            for model in attributes["estimators_"]
        ]
        attributes.update(_method=None, _n_trimmed=0, _in_logits=None, _n_columns=())
    return {**old, "attributes": attributes}


def _classifier_3(old: Fields) -> Fields:
    """The point gets the user's labels. Its threshold was never carried over to another scale."""
    attributes = dict(old["attributes"])
    if "point_" in attributes:
        point, classes = attributes.pop("point_"), attributes["classes_"].tolist()
        if (positive := attributes["_positive"]) is None:
            point, own = replace(point, labels=classes), point.thresholds
        else:
            labels = {"pos_label": classes[positive], "neg_label": classes[1 - positive]}
            column = attributes["_positions"][0].index(positive)
            point, own = replace(point, column=column, **labels), point.threshold
        threshold = attributes.pop("threshold_")
        attributes.update(_point=point, _threshold=threshold, _points_threshold=own, _bridges=[])
    return {**old, "attributes": attributes}


# For each format, the steps to its versions 2, 3 and so on.
STEPS: dict[str, list[Callable[[Fields], Fields]]] = {
    "point": [_unchanged, _unchanged],
    "multiclass_point": [_unchanged],
    "rounds": [_rounds_2, _unchanged, _rounds_4, _unchanged],
    "curve": [_unchanged],
    "assessment": [_assessment_2],
    "evaluation": [_evaluation_2],
    "comparison": [_comparison_2],
    "metric": [_unchanged, _unchanged, _metric_4, _unchanged],
    "logger": [_logger_2, _unchanged, _logger_4, _logger_5],
    "classifier": [_classifier_2, _classifier_3],
    "scorer": [],
}
