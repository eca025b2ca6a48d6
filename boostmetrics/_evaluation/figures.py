"""The plug-in figures of confusion tables, many at a time. An undefined figure is NaN."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core.cost_matrix import savings
from .._core.definitions import Cost
from .._core.figures import RATES, Totals
from .._core.objectives import Choice
from .._engine.objective import Goal, value_and_error
from .._types import Array
from .tally import Tally

Figures = dict[str, Array]


def _table_margins(cells: Tally) -> Any:
    """For each model: with two classes tn, fp, fn and tp, and with more the `Totals`."""
    true, *decisions = cells.classes
    if cells.n_classes == 2:
        return np.vstack([np.eye(4)[:, 2 * true + decided] for decided in decisions])
    from scipy.sparse import csc_matrix

    classes = np.array([each for decided in decisions for each in (true, true, decided)], np.int32)
    counts = np.ones(classes.shape, np.int8)
    counts[::3] = decisions == true
    rows = classes.T + cells.n_classes * np.arange(len(classes), dtype=np.int32)
    starts = np.arange(0, rows.size + 1, len(classes))
    shape = cells.n_classes * len(classes), len(true)
    return csc_matrix((counts.T.ravel(), rows.ravel(), starts), shape)


def _cost_margins(cells: Tally, costs: Array) -> Any:
    """Each true class's total, and then each model's cost."""
    from scipy.sparse import csc_matrix, vstack

    true, *decisions = cells.classes
    places, shape = (true, np.arange(len(true))), (cells.n_classes, len(true))
    of_classes = csc_matrix((np.ones(len(true)), places), shape)
    of_models = csc_matrix([costs[true, decided] for decided in decisions])
    return vstack([of_classes, of_models], "csc")


@dataclass(frozen=True)
class Measure:
    choice: Choice
    cost_unit: float = 1.0  # Weights and amounts are scaled down, so that their powers are finite.
    # A segment takes these from the whole. None works them out for each table.
    ratio: float | None = None  # The negatives' importance weight, under `prevalence`.
    baseline: int | None = None  # The constant decision that savings are against. Of two, 1 flags.

    def for_segments_of(self, whole: Tally) -> "Measure":
        if (costs := self.choice.costs) is not None:
            return replace(self, baseline=int((whole.by_class("weight") @ costs).argmin()))
        if whole.n_classes > 2:
            return self
        ratio = float(self.negatives_ratio(*whole.by_class("weight")))
        negatives, positives = whole.by_class("amount" if self.choice.has_amounts else "weight")
        goal = self.choice.formula
        is_cheaper = goal.fp_cost * negatives * ratio < goal.fn_cost * positives
        return replace(self, ratio=ratio, baseline=int(is_cheaper))

    def negatives_ratio(self, negatives: Any, positives: Any) -> Any:
        share = self.choice.prevalence
        if self.ratio is not None or share is None:
            return self.ratio or 1.0
        odds = positives / (negatives + (negatives == 0))
        return np.where((positives > 0) & (negatives > 0), odds * (1 - share) / share, 1)

    def without_costs(self) -> "Measure":
        """For the figures that a `CostMatrix` has no part in. It gives only savings and a cost."""
        return self if self.choice.costs is None else Measure(Choice())

    def margins_of(self, cells: Tally) -> Any:
        """The matrix that turns the cells' sums into the margins that the figures need."""
        costs = self.choice.costs
        return _table_margins(cells) if costs is None else _cost_margins(cells, costs)

    def of(self, cells: Tally, margins: list[Array]) -> Figures:
        """One model's figures, or the first one's minus the second one's.

        `margins` holds those of the weights, and those of the amounts if there are any. Each has
        a column for each table.
        """
        with np.errstate(all="ignore"):
            if cells.n_classes == 2:
                counts, priced = (margins[i].reshape(cells.n_models, 4, -1) for i in (0, -1))
                first, *others = map(self._of_two, counts, priced)
            elif (costs := self.choice.costs) is not None:
                true, of_models = np.split(margins[0], [cells.n_classes])
                first, *others = (self._of_costs(true.T, costs, cost) for cost in of_models)
            else:
                totals = margins[0].reshape(cells.n_models, 3, cells.n_classes, -1)
                first, *others = (self._of_several(Totals(*t)) for t in totals.swapaxes(2, 3))
            return {name: first[name] - others[0][name] for name in first} if others else first

    def _of_costs(self, true: Array, costs: Array, cost: Array) -> Figures:
        """`true` has a row of class totals for each table, and `cost` a model's cost on each."""
        tables, constant_costs = np.arange(len(true)), true @ costs
        decision = constant_costs.argmin(axis=1) if self.baseline is None else self.baseline
        value = savings(cost, constant_costs, constant_costs[tables, decision])
        # As with two classes, savings need a row on which the baseline is wrong.
        is_defined = np.count_nonzero(true, axis=1) > (true[tables, decision] > 0)
        return {"value": np.where(is_defined, value, np.nan), "cost": cost * self.cost_unit}

    def _of_several(self, totals: Totals) -> Figures:
        whole = totals.true.sum(axis=-1)
        needs_rows = 0 / whole  # 0 or NaN.
        figures = {
            "mcc": np.where(np.count_nonzero(totals.true, axis=-1) > 1, totals.mcc(), np.nan),
            "f1": totals.f_score() + needs_rows,
            "balanced_accuracy": totals.balanced_accuracy() + needs_rows,
            "accuracy": totals.right.sum(axis=-1) / whole,
        }
        value = figures.get(str(self.choice.objective))
        if value is None:
            assert self.choice.definition.of_classes is not None
            value = self.choice.definition.of_classes(totals) + needs_rows
        return {"value": value} | figures

    def _of_two(self, counts: Array, priced: Array) -> Figures:
        objective, (tn, fp, fn, tp) = self.choice.objective, counts
        ratio = self.negatives_ratio(tn + fp, fn + tp)
        tn, fp = tn * ratio, fp * ratio
        total = tn + fp + fn + tp
        shares = [cell / total for cell in (tp, fp, fn, tn)]  # Their products cannot overflow.
        needs_positives, needs_negatives = 0 / (tp + fn), 0 / (fp + tn)  # 0 or NaN.
        needs_both = needs_positives + needs_negatives
        figures = {"mcc": value_and_error(Goal(), *shares)[0].clip(-1, 1) + needs_both}
        for name, parts_of in RATES.items():
            part, rest = parts_of(tp, fp, fn, tn)
            figures[name] = part / (part + rest)
        figures["f1"] += needs_positives
        if isinstance(objective, Cost):
            prices = (1, 1) if self.choice.has_amounts else (objective.fp, objective.fn)
            tn, fp = priced[:2] * ratio * prices[0]
            fn, tp = priced[2:] * prices[1]
            flags = tn + fp < fn + tp if self.baseline is None else self.baseline
            baseline = np.where(flags, tn + fp + needs_negatives, fn + tp + needs_positives)
            # If the baseline is free, nothing can be saved, and its opposite is the unit of loss.
            unit = np.where(baseline == 0, tn + fp + fn + tp, baseline)
            saved = (baseline - (fp + fn)) / (unit + (unit == 0))
            return {"value": saved} | figures | {"cost": (fp + fn) * self.cost_unit}
        value = figures.get(str(objective))
        if value is None:
            definition = self.choice.definition
            value = definition.reported(value_and_error(self.choice.formula, *shares)[0])
            value = value + (needs_positives if definition.figure == "f1" else needs_both)
        return {"value": value} | figures
