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
from .._serving.host import plain_type
from .._serving.rule import Rule
from .._types import Array
from ._booster import booster_of, kind_of, sections_of, threads_for_few_rows
from ._text import without_record


def shifted(model: Any, rule: Rule) -> Any:
    booster = booster_of(model)
    kind, record = kind_of(booster), rule.record
    if model is not booster and not isinstance(model, lgb.LGBMClassifier):
        raise refusal(f"the predict of {type(model).__name__} has no cut to move")
    objective, written_slope = (
        kind.objective.partition(" ")[0],
        kind.objective.partition("sigmoid:")[2],
    )
    n_outputs, is_binary = booster.num_model_per_iteration(), len(rule.point.labels) == 2
    is_custom = kind.is_custom and (n_outputs == 1 or not is_binary)
    bakeable = ("binary", "cross_entropy") if is_binary else ("multiclass",)
    if not is_custom and objective not in bakeable:
        raise no_cut_error(objective or "custom", " and ".join(bakeable))

    text = without_record(booster.model_to_string(num_iteration=rule.n_rounds))
    header, trees, ending = sections_of(text)
    n_trees = len(re.findall(r"^Tree=", trees, re.MULTILINE))
    slope = None if record.margin or is_custom else record.sigmoid or float(written_slope or 1)
    shifts = shifts_for(rule, n_trees, slope=slope, dtype=np.float64)
    # A random forest's probabilities come from the mean of its trees, its raw scores from the sum.
    if kind.averages_trees and not record.margin:
        shifts *= n_trees // n_outputs
    if not kind.linear_trees:
        shifts += n_trees * onnx_lift(
            min(_values("leaf_value", _shifted_trees(trees, shifts))), shifts
        )
    if objective != bakeable[0]:
        header, ending = _with_objective(header, ending, n_outputs)
    # The trees' lengths in bytes only speed up the reading, and the first is now wrong.
    header = re.sub(r"^tree_sizes=.*\n", "", header, flags=re.MULTILINE)
    text = header + _shifted_trees(trees, shifts) + ending

    plain = lgb.Booster(model_str=text)
    splits = zip(
        map(int, _values("split_feature", trees)), _values("threshold", trees), strict=True
    )
    rows = rows_across(splits, booster.num_feature())
    options: Any = {"raw_score": True, "num_threads": threads_for_few_rows(booster)}
    before, after = (np.asarray(each.predict(rows, **options)) for each in (booster, plain))
    require_moved(before, after, shifts, n_trees)
    if model is booster:
        return plain
    baked: Any = copy.deepcopy(model)
    baked.__class__ = plain_type(model)
    baked.booster_.model_from_string(text)
    if objective != bakeable[0]:
        baked.set_params(objective=bakeable[0])
    if baked.get_params().get("pred_early_stop"):  # It would stop at other trees than it did.
        baked.set_params(pred_early_stop=False)
    return baked


def _shifted_trees(trees: str, shifts: Array) -> str:
    """Shift each output's first tree. `set_leaf_output` would miss a linear tree's intercepts."""
    for field in "leaf_value", "leaf_const":
        left = shifts.tolist()

        def moved(line: re.Match[str], left: list[float] = left) -> str:
            shift = left.pop(0)
            return line[1] + " ".join(repr(float(value) + shift) for value in line[2].split())

        trees = re.sub(rf"^({field}=)(.*)$", moved, trees, count=len(left), flags=re.MULTILINE)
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
