"""A plain LightGBM model whose own cut makes our decisions."""

import copy
import re
from typing import Any

import lightgbm as lgb
import numpy as np

from .._model.baking import (
    margin_at_cut,
    no_cut_error,
    onnx_lift,
    refusal,
    require_moved,
    rows_across,
)
from ._booster import kind_of, sections_of
from ._model import booster_of, rule_of


def bake(model: Any) -> Any:
    """A copy of `model` whose probabilities are above 0.5 where `predict` flags a row.

    The copy needs no boostmetrics to load. Its raw scores are shifted by a constant, so its
    probabilities are no longer calibrated. It holds only the rounds that `model` predicts with.

    Parameters
    ----------
    model : Booster or fitted classifier
        It must carry a threshold, and is left unchanged.

    Returns
    -------
    Booster or classifier
        Of the same type, with the objective ``binary``.

    Raises
    ------
    ValueError
        If no shift gives the same decisions: under a built-in objective other than ``binary`` and
        ``cross_entropy``, with an ``init_score``, or for a threshold that is infinite or has no
        room below it.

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
    objective, _, written_slope = kind.objective.partition(" sigmoid:")
    is_custom = objective in ("", "custom") and booster.num_model_per_iteration() == 1
    if not is_custom and objective not in ("binary", "cross_entropy"):
        raise no_cut_error(objective.partition(" ")[0] or "custom", "binary and cross_entropy")

    header, trees, ending = sections_of(booster.model_to_string())  # It ends at the best round.
    n_trees = len(re.findall(r"^Tree=", trees, re.MULTILINE))
    slope = None if rule.margin or is_custom else rule.sigmoid or float(written_slope or 1)
    cut = margin_at_cut(rule, n_trees, slope=slope, dtype=np.float64)
    # A random forest's probabilities come from the mean of its trees, its raw scores from the sum.
    is_mean = kind.averages_trees and not rule.margin
    shift = -cut * (n_trees if is_mean else 1)
    if not kind.linear_trees:
        leaves = _values("leaf_value", _shift_first_tree(trees, shift))
        shift += n_trees * onnx_lift(min(leaves))
    if objective != "binary":
        header, ending = _as_binary(header, ending)
    # The trees' lengths in bytes only speed up the reading, and the first is now wrong.
    header = re.sub(r"^tree_sizes=.*\n", "", header, flags=re.MULTILINE)
    text = header + _shift_first_tree(trees, shift) + ending

    plain = lgb.Booster(model_str=text)
    splits = zip(
        map(int, _values("split_feature", trees)), _values("threshold", trees), strict=True
    )
    rows = rows_across(splits, booster.num_feature())
    before, after = (np.asarray(each.predict(rows, raw_score=True)) for each in (booster, plain))
    require_moved(before, after, shift, n_trees)
    if model is booster:
        return plain
    baked: Any = copy.deepcopy(model)  # A deep copy of a booster drops its thresholds.
    baked.booster_.model_from_string(text)
    if objective != "binary":
        baked.set_params(objective="binary")
    if baked.get_params().get("pred_early_stop"):  # It would stop at other trees than it did.
        baked.set_params(pred_early_stop=False)
    return baked


def _shift_first_tree(text: str, shift: float) -> str:
    """Edit the model's text, since `set_leaf_output` misses the intercepts of a linear tree."""

    def shifted(line: re.Match[str]) -> str:
        return line[1] + " ".join(repr(float(value) + shift) for value in line[2].split())

    for field in "leaf_value", "leaf_const":
        text = re.sub(rf"^({field}=)(.*)$", shifted, text, count=1, flags=re.MULTILINE)
    return text


def _values(field: str, trees: str) -> list[float]:
    return [*map(float, " ".join(re.findall(rf"^{field}=(.*)$", trees, re.MULTILINE)).split())]


def _as_binary(header: str, ending: str) -> tuple[str, str]:
    """A custom objective gives no probabilities, and ONNX converters refuse `cross_entropy`."""
    line = r"^(max_feature_idx=.*\n)(objective=.*\n)?"
    header = re.sub(line, r"\1objective=binary sigmoid:1\n", header, flags=re.MULTILINE)
    return header, re.sub(r"^\[objective: .*\]$", "[objective: binary]", ending, flags=re.MULTILINE)
