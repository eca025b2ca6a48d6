"""The figures of confusion tables, many at a time. An undefined figure is NaN."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.figures import Totals
from .._core.objectives import Choice, Cost
from .._engine.objective import Goal, value_and_error
from .._types import Array

Figures = dict[str, Any]


@dataclass(frozen=True)
class Measure:
    choice: Choice
    # Under `prevalence`, the factor on the negatives. A segment takes that of the whole input.
    # None works it out for each table.
    ratio: float | None = None

    def of(self, counts: Totals, amounts: Totals | None) -> Figures:
        """`amounts` is the same table with each row's own cost in place of 1, or None."""
        with np.errstate(all="ignore"):
            if counts.true.shape[-1] == 2:
                return self._of_two(counts, amounts)
            right, true, _ = counts
            mcc = np.where(np.count_nonzero(true, axis=-1) > 1, counts.mcc(), np.nan)
            undefined = 0 / true.sum(axis=-1)
            figures = {
                "mcc": mcc,
                "f1": counts.f_score() + undefined,
                "balanced_accuracy": counts.balanced_accuracy() + undefined,
                "accuracy": right.sum(axis=-1) / true.sum(axis=-1),
            }
            own = figures.get(str(self.choice.objective))
            return {
                "value": counts.value(self.choice.formula) + undefined if own is None else own
            } | figures

    def negatives_ratio(self, counts: Totals) -> Any:
        share, (neg, pos) = self.choice.prevalence, np.moveaxis(counts.true, -1, 0)
        if self.ratio is not None or share is None:
            return self.ratio or 1.0
        return np.where((pos > 0) & (neg > 0), pos / (neg + (neg == 0)) * (1 - share) / share, 1)

    def _of_two(self, counts: Totals, amounts: Totals | None) -> Figures:
        ratio, objective = self.negatives_ratio(counts), self.choice.objective
        cells = _cells(counts, ratio)
        priced = cells if amounts is None else _cells(amounts, ratio)
        (tp, fp, fn, tn), total = cells, sum(cells)
        shares = [cell / total for cell in cells]  # MCC's products could overflow otherwise.
        needs_positives, needs_both = 0 / (tp + fn), 0 / ((tp + fn) * (fp + tn))  # 0 or NaN.
        figures = {
            "mcc": value_and_error(Goal(), *shares)[0].clip(-1, 1) + needs_both,
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "fpr": fp / (fp + tn),
            "specificity": tn / (fp + tn),
            "f1": tp / (tp + (fp + fn) / 2) + needs_positives,
            "accuracy": (tp + tn) / total,
            "flagged": (tp + fp) / total,
        }
        value = figures.get(str(objective))
        if value is None:
            value = value_and_error(self.choice.formula, *priced)[0]
            value = value + (needs_positives if self.choice.name.startswith("F") else needs_both)
        if isinstance(objective, Cost):
            prices = (1, 1) if self.choice.has_amounts else (objective.fp, objective.fn)
            figures["cost"] = prices[0] * priced[1] + prices[1] * priced[2]
        return {"value": value} | figures


def _cells(totals: Totals, ratio: Any) -> list[Array]:
    """tp, fp, fn and tn."""
    (tn, tp), (fp, fn) = (
        np.moveaxis(each, -1, 0) for each in (totals.right, totals.true - totals.right)
    )
    return [tp, np.maximum(fp, 0) * ratio, np.maximum(fn, 0), tn * ratio]
