"""Carrying a threshold over to the final model of a time series.

There, each fold's model is trained on another past, so the final model's scores are on another
scale than the out-of-fold ones. What is kept is not the number but the share of rows that it flags.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from .._core.multiclass_point import decide
from .._core.warnings import warn
from .._thresholds.least_cost import ScaledMeans
from .._types import Array
from ._held_out import Split

Threshold: TypeAlias = float | Array
Scored: TypeAlias = tuple[Array, Array]  # Scores, and weights that are all above 0.
# A threshold's share of the first rows, and the scale on which it must give the same share.
Bridge: TypeAlias = tuple[Scored, Scored]

# The latest rows are a tenth of all, or up to a fifth if they would hold too few flagged ones.
_LEAST_LATEST, _MOST_LATEST, _ENOUGH_FLAGGED = 1 / 10, 1 / 5, 20
_CLOSE = 0.04  # Shares this near, in the terms of `_distance`, differ by about 5%.
_MOST_SWEEPS, _LONGEST_STEP, _LEAST_SCORE = 20, 3.0, 1e-30


def rows_in_time(splits: Sequence[Split]) -> Array | None:
    """The splits' rows, oldest first. None unless each split holds out what follows its past."""
    if len(splits) == 1:  # One model has one scale, so there is nothing to carry over.
        return None
    if all(train.max() < held.min(initial=train.max() + 1) for train, held in splits):
        return np.unique(np.concatenate([rows for split in splits for rows in split]))
    # The rows may be in any order. Then each split adds the next ones, and later splits use them.
    order = splits[0][0]
    for train, held in splits:
        if not np.isin(train, order).all() or np.isin(held, order).any():
            return None
        # The order within a split's rows is not known, so any part of them must be a fair sample.
        order = np.append(order, np.random.default_rng(0).permutation(held))
    return order if np.isin(splits[-1][0], splits[0][1]).any() else None


def latest(rows: Array, shares: Array) -> Array:
    """Enough of the last `rows` to place a threshold whose decisions have these `shares`."""
    wanted = max(_ENOUGH_FLAGGED / shares[shares > 0].min(), _LEAST_LATEST * len(rows))
    return rows[-max(math.ceil(min(wanted, _MOST_LATEST * len(rows))), 2) :]


def halves(rows: Array, y: Array) -> tuple[Array, Array]:
    """Every other row of each class."""
    by_class = rows[np.argsort(y[rows], kind="stable")]
    return np.sort(by_class[::2]), np.sort(by_class[1::2])


def carried(threshold: Threshold, bridges: Sequence[Bridge], has_costs: bool = False) -> Threshold:
    for before, after in bridges:
        if not isinstance(threshold, np.ndarray):
            threshold = _cut(threshold, decided_shares(threshold, *before)[1], *after)
        elif has_costs:  # Then the thresholds calibrate, so what they keep is the mean probability.
            threshold = _means_of(*after).thresholds_for(_means_of(*before).at(threshold))
        else:
            threshold = _class_thresholds(threshold, decided_shares(threshold, *before), after)
    return threshold


def _means_of(scores: Array, weights: Array) -> ScaledMeans:
    return ScaledMeans(scores, weights / weights.sum())


def warn_if_out_of_reach(threshold: Threshold, bridges: Sequence[Bridge]) -> None:
    """Tied rows are flagged together, so no cut may come near the share."""
    if not bridges or isinstance(threshold, np.ndarray):
        return
    out_of_fold, unseen = bridges[0]
    wanted = decided_shares(threshold, *out_of_fold)[1]
    reached = decided_shares(carried(threshold, bridges[:1]), *unseen)[1]
    if wanted * len(unseen[0]) >= _ENOUGH_FLAGGED / 2 and not wanted / 2 <= reached <= 2 * wanted:
        warn(
            f"The point flags {wanted:.1%} of the out-of-fold rows, but the final model gives so "
            f"many of the latest rows equal scores that the nearest cut flags {reached:.1%}. Use "
            "a model with finer scores, such as one with more trees."
        )


def decided_shares(threshold: Threshold, scores: Array, weights: Array) -> Array:
    """The share of the rows that each class gets. Of two, the second is the positive one."""
    if isinstance(threshold, np.ndarray):
        totals = np.bincount(decide(scores, threshold), weights, len(threshold))
    else:
        totals = np.bincount(scores >= threshold, weights, 2)
    return np.asarray(totals / totals.sum())


def _cut(start: float, share: float, scores: Array, weights: Array) -> float:
    """The cut in mid-gap that comes nearest to flagging `share`, or `start` if that is as good."""
    distinct, places = np.unique(scores, return_inverse=True)
    below = np.append(0, np.bincount(places, weights).cumsum())
    distances = _distance(1 - below / below[-1], share)
    if distances[distinct.searchsorted(start)] <= max(_CLOSE, distances.min()):
        return start
    beyond = 1e-3 * abs(distinct[[0, -1]]) + 1e-9
    edges = np.r_[distinct[0] - beyond[0], distinct, distinct[-1] + beyond[1]]
    best = int(distances.argmin())
    return float(edges[best] / 2 + edges[best + 1] / 2)


def _distance(shares: Array, wanted: float) -> Array:
    """About the log of their ratio. Flagging nothing is as far off as six times too much."""
    if wanted > 0.5:
        shares, wanted = 1 - shares, 1 - wanted
    padding = wanted / 4 + 1e-12
    return np.asarray(abs(np.log((shares + padding) / (wanted + padding))))


def _class_thresholds(start: Array, shares: Array, rows: Scored) -> Array:
    """Each class moves halfway to the cut that gives it its share, until none needs to."""
    (scores, weights), tried = rows, [start]
    for _ in range(_MOST_SWEEPS):
        ratios = np.log(scores.clip(min=_LEAST_SCORE) / tried[-1])
        second, first = np.partition(ratios, -2)[:, -2:].T
        leads = [own - np.where(own == first, second, first) for own in ratios.T]
        steps = np.array([_cut(0.0, *each, weights) for each in zip(shares, leads, strict=True)])
        if not steps.any():
            break
        moved = tried[-1] * np.exp(steps.clip(-_LONGEST_STEP, _LONGEST_STEP) / 2)
        tried.append(moved / moved.sum())
    # Tied rows change sides together, so the last try need not be the best.
    return min(tried, key=lambda each: abs(decided_shares(each, *rows) - shares).sum())
