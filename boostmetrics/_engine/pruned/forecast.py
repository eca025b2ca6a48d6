"""From a sample, the ranges of scores that are unlikely to hold the best cut of all rows.

A wrong forecast costs a pass, never the answer, so the arithmetic here may be rough.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from ..objective import Goal, ceiling, fitted, judge
from ..rows import Rows
from . import tuning
from .binning import Binning, Survey, lowest_score, spread_bins, take_survey
from .jit import helper, kernel
from .tally import NEG, POS, class_totals, take_census
from .team import read_only
from .tuning import LUCK, RANGE_COST, SIGMAS


class Forecast(NamedTuple):
    edges: Array  # The lowest score of each range, highest first. The last is -inf.
    window: int  # The range that should hold the best cut.
    share_inside: float
    negative_label: int


class _Sample(NamedTuple):
    above: Array  # Each class's share of the weight above each bin, and at the end its whole share.
    neg_row: float  # The share of a typical row of each class.
    pos_row: float


def forecast(rows: Rows, goal: Goal, reach: float) -> Forecast | None:
    """None if a window would cost more than binning all rows."""
    plan = Forecast(*_forecast(*read_only(_sample_of(rows)), goal, reach))
    cost = plan.share_inside + RANGE_COST * len(plan.edges)
    return plan if cost <= tuning.BINNING_COST else None


def _sample_of(rows: Rows) -> Rows:
    """Evenly spaced runs of rows."""
    n_rows = len(rows.scores)
    size = min(n_rows // tuning.SAMPLE_ONE_IN, tuning.MAX_SAMPLE)
    n_runs = max(1, size // tuning.SAMPLE_RUN)

    def runs(column: Array) -> Array:
        return (
            column[: n_rows - n_rows % n_runs].reshape(n_runs, -1)[:, : tuning.SAMPLE_RUN].ravel()
        )

    weights = None if rows.weights is None else runs(rows.weights)
    return Rows(runs(rows.scores), runs(rows.labels), weights)


@partial(kernel, allocates=True)
def _forecast(
    scores: Array, labels: Array, weights: Array | None, goal: Goal, reach: float
) -> tuple[Array, int, float, int]:
    low, high, typical, is_tied, n_bins = take_survey(scores, tuning.SAMPLE_BINS_PER_ROOT)
    # With rare positives, the best cut is often among the sample's very highest scores.
    n_pos = 0
    for row in range(len(scores)):
        if high < scores[row] < np.inf:
            high = np.float64(scores[row])
        n_pos += labels[row] == 1
    binning = spread_bins(Survey(low, high, typical, is_tied, n_bins))
    census = take_census(Rows(scores, labels, weights), binning)
    above, edges = np.zeros((binning.n_bins + 1, 2)), np.empty(tuning.MAX_EDGES + 1)
    # Weights that sum to 0 or overflow give NaN here, and so no window.
    total = sum(class_totals(census.tally.sums))
    for slot, weight in enumerate(census.tally.sums):
        above[slot // 2 + 1, slot % 2] = above[slot // 2, slot % 2] + weight / total
    neg, pos = above[-1, NEG], above[-1, POS]
    sample = _Sample(above, neg / (census.n_rows - n_pos + 1), pos / (n_pos + 1))
    n_edges, window, share_inside = _find_edges(
        sample, binning, fitted(goal, pos, neg), reach, edges
    )
    edges[n_edges] = -np.inf
    return edges[: n_edges + 1], window, share_inside, -1 if census.n_bad_for_zero else 0


@kernel
def _find_edges(
    sample: _Sample, binning: Binning, goal: Goal, reach: float, edges: Array
) -> tuple[int, int, float]:
    """Close in on the sample's best cut from both sides, in the widest ranges that cannot win.

    The nearer the best cut, the narrower a range must be for its ceiling to rule it out. A side is
    finished once a range would take less than the share `RANGE_COST` of the sample.

    Returns the number of `edges` written, how many lie above the window, and the window's share.
    """
    above, n_bins = sample.above, binning.n_bins
    best, best_value = -1, -np.inf
    for edge in range(1, n_bins + 1):
        tp, fp = above[edge, POS], above[edge, NEG]
        value, _, is_out = judge(goal, tp, fp, above[-1, POS] - tp, above[-1, NEG] - fp)
        if value > best_value and not is_out:
            best, best_value = edge, value
    if best < 0:
        return 0, 0, 1.0
    # The sample's best cut is lucky, the more so the fewer positives it flags.
    tp, fp = above[best, POS], above[best, NEG]
    tp -= LUCK * np.sqrt(tp * sample.pos_row * max(1 - tp / above[-1, POS], 0.0))
    best_value = judge(goal, tp, fp, above[-1, POS] - tp, above[-1, NEG] - fp)[0]

    n_edges = window = 0
    share_inside = 1.0
    for step in range(1, -2, -2):
        window, outer = n_edges, 0 if step > 0 else n_bins
        while n_edges < len(edges) - 1:
            inner = outer
            while inner != best:
                top, end = (outer, inner + 1) if step > 0 else (inner - 1, outer)
                most, is_out = _likely_ceiling(sample, goal, top, end, best)
                # Smoothing also looks at cuts that break a limit.
                if not (most < best_value - reach or (is_out and reach == 0)):
                    break
                inner += step
            taken = abs(
                above[inner, NEG] + above[inner, POS] - above[outer, NEG] - above[outer, POS]
            )
            if not taken > RANGE_COST:
                break
            # The edges from below come lowest first, so each goes in front of the earlier ones.
            at = n_edges if step > 0 else window
            for moved in range(n_edges, at, -1):
                edges[moved] = edges[moved - 1]
            edges[at] = lowest_score(inner - 1, binning, edges)
            outer, n_edges, share_inside = inner, n_edges + 1, share_inside - taken
    return n_edges, window, share_inside


@helper
def _likely_ceiling(
    sample: _Sample, goal: Goal, top: int, end: int, best: int
) -> tuple[float, bool]:
    """The ceiling of the bins from `top` to before `end`, with an allowance for sampling error."""
    above = sample.above
    tp = above[end, POS] + _noise(above, POS, sample.pos_row, goal, end, best)
    fp = above[top, NEG] - _noise(above, NEG, sample.neg_row, goal, top, best)
    # The allowance may take fp a little below 0. Much further, and precision would turn negative.
    fp = fp if fp > -tp / 4 else -tp / 4
    return ceiling(goal, tp, fp, above[-1, POS] - tp, above[-1, NEG] - fp, above[top, POS])


@helper
def _noise(above: Array, label: int, row: float, goal: Goal, edge: int, best: int) -> Any:
    """How far the sample may misjudge one class's share above `edge`."""
    # When two cuts are compared, only the sampling error of the rows between them matters.
    uncertain = abs(above[edge, label] - above[best, label])
    if goal.is_limited:  # With limits, the sampling error of all rows matters.
        uncertain += above[edge, label] * (1 - above[edge, label] / above[-1, label])
    return SIGMAS * np.sqrt((uncertain + row) * row)
