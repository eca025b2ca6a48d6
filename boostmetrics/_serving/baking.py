"""Where a baked model's cut goes, for all hosts.

A host flags the rows whose margin is above 0. Baking subtracts one number from every margin, so
that 0 lies in the gap between the lowest row that the threshold flags and the highest that it does
not. The number is taken off the leaves of the first tree, as every exporter copies those.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._core.multiclass_point import MulticlassPoint
from .._core.point import OperatingPoint
from .._core.warnings import warn
from .._types import Array
from .rule import Rule

_FLOAT32_STEP = float(np.finfo(np.float32).eps)
_N_CHECKED_ROWS = 500


def shifts_for(rule: Rule, n_trees: int, *, slope: float | None, dtype: type) -> Array:
    """The number to add to each of the model's margins: one, or with several classes one each."""
    if rule.record.offset:
        raise refusal(
            "its threshold was tuned on scores that included an offset for each row (base_margin, "
            "init_score or baseline), which a model file does not hold"
        )
    if isinstance(rule.point, MulticlassPoint):  # That divides each probability by its threshold.
        if rule.point.costs is not None:
            raise ValueError(
                "This model cannot be baked: it decides by the least expected cost under a "
                "CostMatrix, which no shift of its margins turns into an argmax. Use boostmetrics' "
                "predict(model, X), or serve its probabilities and pass them to the predict of "
                "operating_point(model)."
            )
        logs = np.log(rule.point.thresholds)
        return np.asarray(logs.mean() - logs)
    cut = _margin_at_cut(rule.point, n_trees, slope, dtype)
    return np.array([cut if rule.point.column == 0 else -cut])  # Class 0's margin is the negative.


def _margin_at_cut(point: OperatingPoint, n_trees: int, slope: float | None, dtype: type) -> float:
    """The threshold is ``sigmoid(slope * margin)``, or the margin itself if `slope` is None.

    `dtype` is the type in which the host adds up its trees.
    """
    lowest_flagged = _margin(point.threshold, slope)
    cut = _margin(point.safe_threshold, slope)
    if not math.isfinite(cut):
        raise ValueError(
            f"This model cannot be baked: its threshold of {point.threshold} lies outside the "
            "range that its scores can cross, so no shift of them makes the same decisions. "
            "Loosen a limit, train for longer, or attach another point."
        )

    # Partial sums of the leaves are as large as the cut or a few units, and their rounding errors
    # add up like a random walk. ONNX adds in float32, whatever the host does.
    size = abs(cut) + 4
    drift = _FLOAT32_STEP * size * math.sqrt(n_trees) / 2
    step = float(np.finfo(dtype).eps)
    if slope is not None:  # One rounded probability near 1 stands for a whole range of margins.
        drift += step * math.exp(slope * (abs(cut) if point.column == 0 else cut)) / slope / 2
    room = lowest_flagged - cut
    if room == 0:
        if point.fn or point.tn:
            warn(
                "The model's point knows no gap below its threshold, so the baked cut lies just "
                f"under it, and may also flag rows within {2 * drift:.0e} of it in margin. Points "
                "from best_threshold and ThresholdLogger know their gap, if a float fits into it."
            )
        return cut - drift
    if room < step * size / 4:
        raise refusal(
            f"the margins on the two sides of its threshold differ by only {2 * room:.0e}, which "
            "is lost in rounding when they are shifted"
        )
    if room < drift:
        warn(
            f"The margins on the two sides of the threshold differ by only {2 * room:.0e}. Where "
            "the baked model's trees are added in float32, as in XGBoost and ONNX, the rows next "
            "to the cut may be decided otherwise."
        )
    return cut


def rows_across(splits: Iterable[tuple[int, float]], n_columns: int) -> Array:
    """Made-up rows that lie on both sides of a model's splits, and so reach many of its leaves."""
    values: list[list[float]] = [[0.0] for _ in range(n_columns)]
    for column, value in splits:
        values[column] += [value + side * abs(value) * 1e-6 for side in (-1, 1)]
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.choice(column, _N_CHECKED_ROWS) for column in values])
    return np.asarray(rows.clip(-1e38, 1e38))


def require_moved(before: Array, after: Array, shift: Any, n_trees: int) -> None:
    """Raise unless the baked copy's margins are the original's plus `shift`."""
    intended = before.astype(np.float64) + shift
    rounding = 8 * _FLOAT32_STEP * (abs(intended) + abs(shift) + 4) * math.sqrt(n_trees + 1)
    if not (abs(after - intended) <= rounding).all():
        raise refusal(
            f"its copy's margins are off by up to {np.max(abs(after - intended)):.2g} from where "
            "they should have moved, as with an extreme base_score or a training that diverged"
        )


def onnx_lift(lowest_leaf: float, shifts: Array) -> float:
    """What to add to the margins of a baked model, given the lowest of all its leaves.

    If no leaf is negative, ONNX Runtime cuts a lone margin at 0.5 and not at 0. Such a model flags
    every possible row, so raising its margins changes no decision.
    """
    return 1.0 if lowest_leaf >= 0 and len(shifts) == 1 else 0.0


def refusal(reason: str) -> ValueError:
    return ValueError(
        f"This model cannot be baked: {reason}. Use boostmetrics' predict(model, X), or serve the "
        "model's scores and apply operating_point(model) to them: its safe_threshold, or with "
        "several classes its thresholds."
    )


def no_cut_error(objective: str, bakeable: str) -> ValueError:
    return refusal(
        f"its objective is {objective}, and only under {bakeable} does a shift of its "
        "margins make the same decisions"
    )


def _margin(score: float, slope: float | None) -> float:
    if slope is None:
        return float(score)
    if not 0 < score < 1:
        return math.inf if score >= 1 else -math.inf
    return (math.log(score) - math.log1p(-score)) / slope
