"""Figures with intervals, for one model or for the paired difference of two.

An interval is the equal-tailed credible interval of the posterior draws, widened so that it also
holds as a confidence interval. Groups enter through a design effect, from the jackknife.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from .._core.groups import jackknife_variance
from .draws import Sampler
from .figures import Figures, Measure
from .tally import Tally

Interval: TypeAlias = tuple[float, float]
PLAIN_RATES = "precision", "recall", "fpr", "specificity"
_RANGES = {"mcc": (-1, 1), "cost": (0, math.inf)}
_ROUNDING = 1e-12
_MOST_BUNDLES = 500  # More groups are merged into this many, as in a delete-a-group jackknife.


class Estimates(NamedTuple):
    values: dict[str, float]
    intervals: dict[str, Interval]


def estimate(
    tally: Tally, whole: Tally, measure: Measure, confidence: float, seed: int
) -> Estimates:
    """`whole` holds all rows, of which those in `tally` may be a segment."""
    own = _estimate(tally, whole, measure, confidence, seed)
    if measure.choice.costs is None:
        return own
    # Costs need a prior of their own, so the other figures are drawn apart from them.
    rest = _estimate(tally, whole, measure.without_costs(), confidence, seed)
    return Estimates(rest.values | own.values, rest.intervals | own.intervals)


def _estimate(
    tally: Tally, whole: Tally, measure: Measure, confidence: float, seed: int
) -> Estimates:
    n_classes, tail = tally.n_classes, (1 - confidence) / 2
    if n_classes > 2 and measure.choice.costs is None:
        tally = tally.without_unused_classes()
    cells = tally.merged()
    margins = measure.margins_of(cells)
    figures = measure.of(cells, [margins @ cells.sums[name][:, None] for name in _priced(cells)])
    values = {name: each.item() for name, each in figures.items()}
    if not cells.sums["weight"].any():
        return Estimates(values, {name: (value, value) for name, value in values.items()})

    sampler = Sampler(cells, whole, measure, tail, seed)
    draws = sampler.draw()
    if tally.groups is not None:
        for name, left_out in _without_each_group(tally, cells, measure).items():
            # The design effect: the jackknife's variance over that of independent rows.
            spread, variance = np.var(draws[name]), jackknife_variance(left_out, tail)
            effect = variance / spread if spread > 0 else 1.0
            if variance < _ROUNDING**2 and round(values[name], 9) in (0, 1):
                # Without errors, their intraclass correlation cannot be estimated. Take the worst
                # case of 1, where the design effect is the size of a group.
                effect = _rows_a_group(tally, name)
            if effect > 1:
                draws[name] = sampler.draw(min(effect, 1e12))[name]

    ordered = np.sort([*draws.values()])
    beyond = round(tail * ordered.shape[1] - 0.5)
    ends = ordered[:, [beyond, ordered.shape[1] // 2, -1 - beyond]].tolist()
    missing = 1 - np.count_nonzero(cells.by_class("weight")) / n_classes
    intervals = {
        name: _widened(name, measure, values[name], drawn, cells, missing)
        for name, drawn in zip(draws, ends, strict=True)
    }
    return Estimates(values, intervals)


def _priced(cells: Tally) -> list[str]:
    return [name for name in ("weight", "amount") if name in cells.sums]


def kind_of(figure: str, measure: Measure) -> str:
    """The figure's own name, or that of the one which the objective is like."""
    return measure.choice.definition.figure if figure == "value" else figure


def range_of(figure: str, measure: Measure) -> Interval:
    return measure.choice.definition.span if figure == "value" else _RANGES.get(figure, (0, 1))


def _widened(
    figure: str, measure: Measure, value: float, drawn: list[float], cells: Tally, missing: float
) -> Interval:
    """The credible interval, widened for the prior's bias and for classes without rows."""
    if math.isnan(value):
        return value, value
    kind, (low, middle, high) = kind_of(figure, measure), drawn
    # The prior shrinks the posterior median away from the observed value. As a bias correction, the
    # interval also covers itself shifted back by that distance. For a macro F-score the shift is
    # doubled, since the plug-in estimate of a small class is too low by about as much again.
    pulls = 2.0 if kind == "f1" else 1.0
    if cells.n_classes == 2:
        # A plain rate gets the Jeffreys interval, which needs no correction. Other figures draw on
        # the priors of all four cells, twice as many, so half of the shift is undone.
        pulls = 0 if kind in PLAIN_RATES else 0.5
    shift = pulls * (value - middle)
    below, above = value - min(low, low + shift, value), max(high, high + shift, value) - value

    least, most = range_of(figure, measure)
    if cells.n_models == 2:
        least, most = least - most, most - least
    if cells.n_classes > 2 and kind in ("f1", "balanced_accuracy"):
        # These are macro averages. Take worst-case bounds for the classes without rows.
        below += missing * (value - least) / cells.n_models
        above += missing * (most - value) / cells.n_models
    return float(max(value - below, least)), float(min(value + above, most))


def _rows_a_group(tally: Tally, figure: str) -> float:
    """The size-weighted mean group size, in the class that the figure rests on."""
    assert tally.groups is not None
    sizes = tally.by_class("rows")
    rarest = np.where(sizes, sizes, np.inf).argmin() if tally.n_classes > 2 else 1
    own = tally.classes[0] == (0 if figure in ("fpr", "specificity") else rarest)
    counts = np.bincount(tally.groups[own]).astype(float)
    return float(counts @ counts / max(counts.sum(), 1))


def _without_each_group(tally: Tally, cells: Tally, measure: Measure) -> Figures:
    """The jackknife's replicates: the figures with each group, or bundle of groups, left out."""
    from scipy.sparse import csc_matrix

    assert tally.groups is not None
    bundles = np.unique(tally.groups, return_inverse=True)[1] % _MOST_BUNDLES
    places, n_bundles = (tally.cells()[1], bundles), bundles.max() + 1
    margins, rest = csc_matrix(measure.margins_of(cells)), []
    for name in _priced(cells):
        sums = np.ones(len(bundles)) if tally.sums[name] is None else tally.sums[name]
        own = (margins @ csc_matrix((sums, places), (margins.shape[1], n_bundles))).toarray()
        rest.append(np.maximum(own.sum(axis=1, keepdims=True) - own, 0))
    figures = measure.of(cells, rest)
    if "cost" in figures and n_bundles > 1:  # A total is scaled up for the deleted group.
        figures["cost"] *= n_bundles / (n_bundles - 1)
    return figures
