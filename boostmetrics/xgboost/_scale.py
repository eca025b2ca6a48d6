"""Finding out which scores the metric was given, since XGBoost tells neither it nor a callback.

They are margins under a custom objective and under `feval=`, and include any `base_margin`.
"""

import re
from typing import NamedTuple

import numpy as np
import xgboost as xgb

from .._training.mailbox import Reading, glimpse_of
from .._training.metric import altered_scores_error
from .._types import Array
from ._booster import Kind, predict_probe


class Scale(NamedTuple):
    margin: bool = False
    offset: bool = False


def scale_of(booster: xgb.Booster, reading: Reading, probe: xgb.DMatrix, kind: Kind) -> Scale:
    """What the first round's reading proves. False also stands for "not known"."""
    source = reading.source()
    if len(reading.glimpse) == 0:
        return Scale()
    if isinstance(source, xgb.DMatrix):
        return _scale_from_rows(booster, reading.glimpse, source)
    if kind.objective == "binary:hinge":  # Its scores of 0 and 1 can equal a leaf's margin too.
        return Scale()
    return _scale_from_leaves(booster, reading.glimpse, probe)


def shows_margins(reading: Reading, kind: Kind) -> bool:
    """Only where the objective gives probabilities does a score outside [0, 1] prove it."""
    outside = (reading.glimpse < 0) | (reading.glimpse > 1)
    return kind.gives_probabilities and bool(outside.any())


def _scale_from_rows(booster: xgb.Booster, seen: Array, rows: xgb.DMatrix) -> Scale:
    for margin in False, True:  # Both predictions come from the booster's cache.
        if np.array_equal(glimpse_of(booster.predict(rows, output_margin=margin)), seen):
            return Scale(margin, offset=rows.get_base_margin().size > 0)
    raise altered_scores_error()


def _scale_from_leaves(booster: xgb.Booster, seen: Array, probe: xgb.DMatrix) -> Scale:
    """An estimator hides the rows. But a lone tree can give only its leaves' scores."""
    trees = booster.get_dump() if booster.num_boosted_rounds() == 1 else []
    leaves = dict(re.findall(r"(\d+):leaf=(\S+)", trees[0])) if len(trees) == 1 else {}
    if not leaves:
        return Scale()
    leaf = str(int(predict_probe(booster, probe, pred_leaf=True)[0]))
    margin = float(predict_probe(booster, probe, output_margin=True)[0])
    margins = margin - float(leaves[leaf]) + np.array(list(leaves.values()), dtype=np.float64)
    if _all_among(seen, margins):
        return Scale(margin=True)
    prediction = predict_probe(booster, probe)[:1]
    for link in _sigmoid, _exp, np.asarray:
        if _all_among(prediction, link(np.array([margin]))):
            return Scale(offset=not _all_among(seen, link(margins)))
    return Scale()


def _sigmoid(margins: Array) -> Array:
    return np.exp(-np.logaddexp(0, -margins))


def _exp(margins: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(margins))


def _all_among(values: Array, possible: Array) -> bool:
    return bool(np.isclose(values.reshape(-1, 1), possible, rtol=1e-5, atol=1e-6).any(axis=1).all())
