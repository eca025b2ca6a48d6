"""Figures with intervals, for one model or for the difference of two.

Each cell's total is drawn from a gamma distribution with the mean and the variance that its rows
suggest, which for plain counts is the Dirichlet posterior. A little is added to the cells first, so
that one which happens to be empty does not pass for impossible.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.groups import jackknife_variance
from .._engine.objective import F_BETA
from .._types import Array
from .cells import Cells, Judged, cells_of
from .figures import Figures, Measure

_MOST_DRAWS, _LEAST_DRAWS, _MOST_GAMMAS = 4000, 400, 60_000
_CELL_PRIOR = 0.5  # Rows that are added to each cell of two classes: Jeffreys's prior.
# With more classes, that would swamp the data. So they share a few rows, and rare ones get more.
_SHARED_PRIOR = 5.0
_CLASS_PRIOR = 1.0  # The most that one class gets.
_ROUNDING = 1e-12
_MOST_BUNDLES = 500  # More groups are bundled into this many, which tell the variance as well.


class Estimates(NamedTuple):
    values: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    confusion: Array  # Of the first model.


def estimate(rows: Judged, measure: Measure, confidence: float, seed: int) -> Estimates:
    cells, tail = cells_of(rows), (1 - confidence) / 2
    columns = [rows.weights] if rows.amounts is None else [rows.weights, rows.amounts]
    sums = [cells.sums(column) for column in columns]
    values = {
        name: float(each[0])
        for name, each in _figures(cells, measure, [s[None] for s in sums]).items()
    }
    confusion = np.zeros((rows.n_classes,) * 2, sums[0].dtype)
    np.add.at(confusion, tuple(cells.classes[:2]), sums[0])
    if len(cells.classes) == 3 and not sums[0][cells.classes[1] != cells.classes[2]].any():
        return Estimates(
            values, {name: (value, value) for name, value in values.items()}, confusion
        )

    sampler = _Sampler(cells, columns, sums, measure, tail, seed)
    draws = sampler.draw()
    if rows.groups is not None:
        for name, left_out in _without_each_group(rows.groups, cells, columns, measure).items():
            spread, variance = np.var(draws[name]), jackknife_variance(left_out, tail)
            effect = variance / spread if spread > 0 else 1.0
            if variance < _ROUNDING**2 and round(values[name], 9) in (0, 1):
                # No error shows how errors cluster, so a whole group may tell as little as a row.
                effect = _rows_a_group(rows, name)
            if effect > 1:
                draws[name] = sampler.draw(min(effect, 1e12))[name]

    table = np.array([*draws.values()])
    ends = np.quantile(table, [tail, 0.5, 1 - tail], axis=1).T.tolist()
    intervals = {}
    for (name, value), (low, middle, high) in zip(values.items(), ends, strict=True):
        if math.isnan(value):
            low = high = value
        elif rows.n_classes > 2:
            # What was added to many classes adds up to a bias. So the interval also covers what it
            # would without that bias. A small class's F-score is itself too low, by about as much.
            is_f_score = name == "f1" or (name == "value" and measure.choice.formula.kind == F_BETA)
            shift = (value - middle) * (2 if is_f_score else 1)
            low, high = min(low, low + shift), max(high, high + shift)
            low, high = (
                max(low, -1.0 if name in ("value", "mcc") or len(cells.classes) == 3 else 0.0),
                min(high, 1.0),
            )
        intervals[name] = min(low, value), max(high, value)
    return Estimates(values, intervals, confusion)


def _rows_a_group(rows: Judged, figure: str) -> float:
    """Of the class that the figure rests on, as one of its rows sees it."""
    sizes = np.bincount(rows.classes[0])
    rarest = np.where(sizes, sizes, np.inf).argmin() if rows.n_classes > 2 else 1
    own = rows.classes[0] == (0 if figure in ("fpr", "specificity") else rarest)
    counts = np.bincount(np.asarray(rows.groups)[own]).astype(float)
    return float(counts @ counts / max(counts.sum(), 1))


def _figures(cells: Cells, measure: Measure, sums: list[Array]) -> Figures:
    """`sums` holds tables of the cells' weights, and of their amounts if there are any."""

    def of(model: int) -> Figures:
        counts, *amounts = (cells.totals(each, model) for each in sums)
        return measure.of(counts, amounts[0] if amounts else None)

    if len(cells.classes) == 2:
        return of(0)
    first, second = of(0), of(1)
    return {name: first[name] - second[name] for name in first}


def _without_each_group(
    groups: Array, cells: Cells, columns: list[Any], measure: Measure
) -> Figures:
    n_cells = cells.classes.shape[1]
    _, bundles = np.unique(groups, return_inverse=True)
    n_bundles = min(int(bundles.max()) + 1, _MOST_BUNDLES)
    places = bundles % n_bundles * n_cells + cells.of_row
    own = [np.bincount(places, each, n_bundles * n_cells).reshape(-1, n_cells) for each in columns]
    rest = [np.maximum(each.sum(axis=0) - each, 0.0) for each in own]
    figures = _figures(cells, measure, rest)
    if "cost" in figures and n_bundles > 1:  # A total, so the other groups stand for all.
        figures["cost"] *= n_bundles / (n_bundles - 1)
    return figures


class _Sampler:
    def __init__(
        self,
        cells: Cells,
        columns: list[Any],
        sums: list[Array],
        measure: Measure,
        tail: float,
        seed: int,
    ) -> None:
        self._measure, self._seed = measure, seed
        scaled = []
        for column, total in zip(columns, sums, strict=True):
            unit = 1.0 if column is None else float(column.max()) or 1.0
            squares = total if column is None else cells.sums((column / unit) ** 2)
            scaled.append((total / unit, squares, unit))
        sizes = _effective_rows(cells.classes[0], *scaled[0][:2])
        self._cells, self._prior = _with_prior(cells, sums[0], sizes)
        added = np.zeros(len(self._prior) - len(sums[0]))
        self._moments = []
        for total, squares, unit in scaled:
            total, squares = np.append(total, added), np.append(squares, added)
            # An added row weighs what a typical one of its class does, by weight.
            true = self._cells.classes[0]
            typical = (np.bincount(true, squares) / np.bincount(true, total).clip(min=1e-300))[true]
            self._moments.append((total, squares, typical, unit))
        wanted = np.clip(_MOST_GAMMAS // len(self._prior), _LEAST_DRAWS, _MOST_DRAWS)
        self._n_draws = int(max(wanted, min(10 / tail, 50 * wanted)))

    def draw(self, effect: float = 1.0) -> Figures:
        """The figures of many tables, as if the rows were only one in `effect`."""
        rng, tables = np.random.default_rng(self._seed), []
        for total, squares, typical, unit in self._moments:
            mean = total / effect + self._prior * typical
            variance = squares / effect + self._prior * typical**2
            if self._cells.n_classes > 2:
                # A class of n rows understates its variance by a factor of about 1 + 2 / n.
                true = self._cells.classes[0]
                variance *= 1 + 2 / _effective_rows(true, mean, variance).clip(min=1)[true]
            scale = variance / mean.clip(min=1e-300)
            drawn = rng.standard_gamma(mean / scale.clip(min=1e-300), (self._n_draws, len(mean)))
            tables.append(drawn * (scale * unit * (total.sum() / max(mean.sum(), 1e-300))))
        if len(tables) == 1:  # The number of rows is known, which matters for a total cost.
            total, *_, unit = self._moments[0]
            tables[0] *= unit * total.sum() / tables[0].sum(axis=1, keepdims=True).clip(min=1e-300)
        return _figures(self._cells, self._measure, tables)


def _effective_rows(classes: Array, totals: Array, squares: Array) -> Array:
    """For each class, as many equal rows would give as steady a mean (Kish)."""
    return np.asarray(
        np.bincount(classes, totals) ** 2 / np.bincount(classes, squares).clip(min=1e-300)
    )


def _with_prior(cells: Cells, weights: Array, sizes: Array) -> tuple[Cells, Array]:
    """The cells, and the rows to add to each."""
    true, n_models = cells.classes[0], len(cells.classes) - 1
    if cells.n_classes == 2:
        return cells, np.full(len(true), _CELL_PRIOR)
    # Each class gets a cell for each way of being right or wrong, with the commonest other class as
    # the wrong decision.
    by_class = np.bincount(true, weights, cells.n_classes)
    present, (second, commonest) = by_class.nonzero()[0], by_class.argsort(kind="stable")[-2:]
    options = np.array([present, np.where(present == commonest, second, commonest)])
    if not by_class[second]:
        options[1] = present
    added = [np.vstack([present, options[list(ways)]]) for ways in np.ndindex((2,) * n_models)]
    rarity = 1 / sizes[present].clip(min=1)
    each = np.minimum(_SHARED_PRIOR * rarity / rarity.sum(), _CLASS_PRIOR) / 2**n_models
    prior = np.append(np.zeros(len(true)), np.tile(each, 2**n_models))
    return cells._replace(classes=np.hstack([cells.classes, *added])), prior
