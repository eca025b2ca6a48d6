"""A plain LightGBM model whose own cut makes our decisions."""

import copy
import re
from typing import Any

import lightgbm as lgb
import numpy as np

from .._serving.baking import (
    no_cut_error,
    onnx_lift,
    refusal,
    require_moved,
    rows_across,
    shifts_for,
)
from .._types import Array
from ._booster import kind_of, sections_of
from ._model import booster_of, rule_of


def bake(model: Any) -> Any:
    """A copy of `model` whose own cut at 0.5, or argmax, makes the decisions of `predict`.

    The copy needs no boostmetrics to load. Its raw scores are shifted by a constant, so its
    probabilities are no longer calibrated. It holds only the rounds that `model` predicts with.

    Parameters
    ----------
    model : Booster or fitted classifier
        It must carry a threshold, and is left unchanged.

    Returns
    -------
    Booster or classifier
        Of the same type, with the objective ``binary`` or ``multiclass``.

    Raises
    ------
    ValueError
        If no shift gives the same decisions: under a built-in objective other than those two and
        ``cross_entropy``, with an ``init_score``, or for a threshold that is infinite or has no
        room below it. Also if the copy's scores did not move as intended.

    Examples
    --------
    >>> from boostmetrics.lightgbm import ThresholdLogger, mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (lgb.Dataset(part, part[:, 0] > 17) for part in (x[:300], x[300:]))
    >>> model = lgb.train(
    ...     {"objective": "binary", "verbose": -1}, train, 1, valid_sets=[valid],
    ...     feval=mcc_eval, callbacks=[ThresholdLogger(period=0)],
    ... )
    >>> [(each.predict([[3], [19]]) > 0.5).tolist() for each in (model, bake(model))]
    [[False, False], [False, True]]
    """
    booster = booster_of(model)
    rule, kind = rule_of(booster), kind_of(booster)
    if model is not booster and not isinstance(model, lgb.LGBMClassifier):
        raise refusal(f"the predict of {type(model).__name__} has no cut to move")
    objective, written_slope = (
        kind.objective.partition(" ")[0],
        kind.objective.partition("sigmoid:")[2],
    )
    n_outputs, is_binary = booster.num_model_per_iteration(), len(rule.point.confusion) == 2
    is_custom = objective in ("", "custom") and (n_outputs == 1 or not is_binary)
    bakeable = ("binary", "cross_entropy") if is_binary else ("multiclass",)
    if not is_custom and objective not in bakeable:
        raise no_cut_error(objective or "custom", " and ".join(bakeable))

    header, trees, ending = sections_of(booster.model_to_string())  # It ends at the best round.
    n_trees = len(re.findall(r"^Tree=", trees, re.MULTILINE))
    slope = None if rule.margin or is_custom else rule.sigmoid or float(written_slope or 1)
    shifts = shifts_for(rule, n_trees, slope=slope, dtype=np.float64)
    # A random forest's probabilities come from the mean of its trees, its raw scores from the sum.
    if kind.averages_trees and not rule.margin:
        shifts *= n_trees // n_outputs
    if not kind.linear_trees:
        shifts += n_trees * onnx_lift(min(_values("leaf_value", _shifted(trees, shifts))), shifts)
    if objective != bakeable[0]:
        header, ending = _with_objective(header, ending, n_outputs)
    # The trees' lengths in bytes only speed up the reading, and the first is now wrong.
    header = re.sub(r"^tree_sizes=.*\n", "", header, flags=re.MULTILINE)
    text = header + _shifted(trees, shifts) + ending

    plain = lgb.Booster(model_str=text)
    splits = zip(
        map(int, _values("split_feature", trees)), _values("threshold", trees), strict=True
    )
    rows = rows_across(splits, booster.num_feature())
    before, after = (np.asarray(each.predict(rows, raw_score=True)) for each in (booster, plain))
    require_moved(before, after, shifts, n_trees)
    if model is booster:
        return plain
    baked: Any = copy.deepcopy(model)  # A deep copy of a booster drops its thresholds.
    baked.booster_.model_from_string(text)
    if objective != bakeable[0]:
        baked.set_params(objective=bakeable[0])
    if baked.get_params().get("pred_early_stop"):  # It would stop at other trees than it did.
        baked.set_params(pred_early_stop=False)
    return baked


def _shifted(trees: str, shifts: Array) -> str:
    """Shift each output's first tree. `set_leaf_output` would miss a linear tree's intercepts."""
    for field in "leaf_value", "leaf_const":
        left = shifts.tolist()

        def shifted(line: re.Match[str], left: list[float] = left) -> str:
            shift = left.pop(0)
            return line[1] + " ".join(repr(float(value) + shift) for value in line[2].split())

        trees = re.sub(rf"^({field}=)(.*)$", shifted, trees, count=len(left), flags=re.MULTILINE)
    return trees


def _values(field: str, trees: str) -> list[float]:
    return [*map(float, " ".join(re.findall(rf"^{field}=(.*)$", trees, re.MULTILINE)).split())]


def _with_objective(header: str, ending: str, n_outputs: int) -> tuple[str, str]:
    """A custom objective gives no probabilities, and ONNX converters refuse `cross_entropy`."""
    name, option = (
        ("binary", "sigmoid:1") if n_outputs == 1 else ("multiclass", f"num_class:{n_outputs}")
    )
    line = r"^(max_feature_idx=.*\n)(objective=.*\n)?"
    header = re.sub(line, rf"\1objective={name} {option}\n", header, flags=re.MULTILINE)
    return header, re.sub(
        r"^\[objective: .*\]$", f"[objective: {name}]", ending, flags=re.MULTILINE
    )
