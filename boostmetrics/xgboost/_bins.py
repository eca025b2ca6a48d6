"""Whether a validation set that XGBoost holds only as bins was scored as its rows would be.

A `QuantileDMatrix` keeps the bin of each value. That is enough for a tree that splits only at the
bins' edges, as one does that was grown on those bins.
"""

from typing import Any

import numpy as np
import xgboost as xgb

from .._model.rule import RETUNE
from .._warnings import warn
from ._booster import Kind, forest_of, has_categories, model_of

_WAYS_OUT = (
    "Pass the validation set as a plain DMatrix to xgb.train, or give an estimator "
    f'tree_method="approx". {RETUNE}'
)


def warn_if_binned(booster: xgb.Booster, rows: Any, kind: Kind, *, is_continued: bool) -> None:
    """`rows` is the validation set, or for an estimator, which hides it, any other object."""
    if kind.linear:
        return
    cause = None
    if isinstance(rows, xgb.QuantileDMatrix):
        cause = _cause_in(booster, rows)
    elif not isinstance(rows, xgb.DMatrix) and kind.tree_method in ("auto", "hist"):
        if is_continued or not kind.updater.startswith(_GROWN_ON_BINS):
            cause = (
                "the model has trees from another training or updater, which split inside them "
                "unless they were grown on the same bins of the same rows"
            )
        elif _ignores_a_last_level(booster):
            cause = _UNSEEN_LEVEL
    if cause:
        warn(
            f"The validation set is a QuantileDMatrix, which XGBoost scores from bins, and "
            f"{cause}. So predict may not reproduce the logged counts. {_WAYS_OUT}"
        )


_GROWN_ON_BINS = ("grow_quantile_histmaker", "grow_gpu_hist")
_UNSEEN_LEVEL = (
    "the training rows seem to lack a categorical column's last level, which then has no bin "
    "(cat.remove_unused_categories drops it)"
)


def _cause_in(booster: xgb.Booster, rows: xgb.QuantileDMatrix) -> str | None:
    starts, flat = rows.get_quantile_cut()
    edges = [set(part.tolist()) for part in np.split(flat, starts[1:-1].astype(int))]
    forest = forest_of(model_of(booster))
    for tree in forest["trees"]:
        values = np.array(tree["split_conditions"], np.float32).tolist()
        nodes = tree["left_children"], tree["split_type"], tree["split_indices"], values
        for child, is_categorical, column, value in zip(*nodes, strict=True):
            is_split = child != -1 and not is_categorical
            # A split beyond all the edges only sets the missing values apart.
            if (
                is_split
                and value not in edges[column]
                and value > min(edges[column], default=value)
            ):
                return "the model splits inside them, as one grown on other bins does"
    levels = _count_levels(booster, forest)
    return _UNSEEN_LEVEL if any(n > len(edges[c]) for c, n in levels.items()) else None


def _ignores_a_last_level(booster: xgb.Booster) -> bool:
    if not has_categories(booster):
        return False
    forest = forest_of(model_of(booster))
    groups: dict[int, list[list[int]]] = {}
    for tree in forest["trees"]:
        splits = tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"]
        for node, start, size in zip(*splits, strict=True):
            group = tree["categories"][start : start + size]
            groups.setdefault(tree["split_indices"][node], []).append(group)
    n_levels = _count_levels(booster, forest)
    return any(_last_seems_unseen(groups[column], n_levels.get(column, 0)) for column in groups)


def _last_seems_unseen(groups: list[list[int]], n_levels: int) -> bool:
    """Judge by the levels that each of a column's splits sends to the right.

    A split that names the last level, or all the others, proves that training saw it. Otherwise it
    may just be rare, so the others must have been named often. A small model gives no verdict.
    """
    *others, last = np.bincount(np.concatenate(groups).astype(int), minlength=max(n_levels, 1))
    largest = max(map(len, groups))
    if n_levels < 4 or last or largest == n_levels - 1:
        return False
    # Splits that name one level each favour the common ones, so there the rarest must be named too.
    return bool(np.median(others) >= 5 if largest > 1 else min(others) >= 2)


def _count_levels(booster: xgb.Booster, forest: Any) -> dict[int, int]:
    """For each column, how many levels the training frame's dtype had."""
    if not has_categories(booster):
        return {}
    return dict(enumerate(np.diff(forest["cats"]["feature_segments"]).tolist()))
