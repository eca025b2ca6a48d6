"""Telling scores that are reversed, or whose columns are swapped, from scores that are weak."""

import math
from collections.abc import Callable

import numpy as np

from .._core.point import OperatingPoint
from .._engine.rows import Rows
from .._types import Array

# Scores count as reversed if their AUC is below this, and this many standard errors below 0.5.
# Scores that know nothing pass the second test about once in 30,000 times.
_REVERSED_AUC, _REVERSED_SIGMAS = 0.45, 4.0
_N_SUSPECTS = 3  # The pairs of classes whose rows are looked at.
_SAMPLE = 2000  # Rows of each class. They tell an AUC to about 0.01.

_MISMATCH = (
    "The columns of the scores seem not to match the labels: some classes are taken for each "
    "other more often than by chance. Check that the labels are in the order of the model's "
    "classes_, and coded as in training."
)


def reversal(rows: Rows, point: OperatingPoint) -> str | None:
    if rows.weights is None:
        n_pos = int(point.tp + point.fn)
        sizes = (True, n_pos), (False, len(rows.scores) - n_pos)
        positives, negatives = (_sample(rows.labels, *each) for each in sizes)
    else:
        positives, negatives = (_among(each, rows) for each in (rows.labels > 0, rows.labels <= 0))
    auc, error = _auc(positives, negatives, lambda chosen: rows.scores[chosen], rows.weights)
    if auc >= min(_REVERSED_AUC, 0.5 - _REVERSED_SIGMAS * error):
        return None
    return (
        f"The scores look reversed: positive rows score lower than negative ones (AUC {auc:.2f}), "
        "so no threshold is of use. Check pos_label, or pass the other column of predict_proba. "
        "If a low score means positive, negate the scores."
    )


def mismatch(table: Array, rows: Rows | None) -> str | None:
    """The confusion table names the suspects. The rows decide, if they are at hand."""
    if rows is None and table.dtype.kind != "i":  # Weights do not tell how sure the counts are.
        return None
    present = np.flatnonzero(table.any(axis=1))
    n_rows = table.sum() if rows is None else len(rows.labels)
    suspicion = np.triu(_crossed_sigmas(table[present] / table.sum() * n_rows, present), 1)
    # The more pairs there are, the higher the worst of them gets by chance.
    sigmas = math.sqrt(_REVERSED_SIGMAS**2 + 2 * math.log(math.comb(len(present), 2)))
    if rows is None:
        return _MISMATCH if suspicion.max() > sigmas else None
    firsts, seconds = (suspicion > 0).nonzero()
    for pair in np.argsort(-suspicion[firsts, seconds])[:_N_SUSPECTS]:
        auc, error = _pair_auc(rows, present[firsts[pair]], present[seconds[pair]])
        if auc < min(_REVERSED_AUC, 0.5 - sigmas * error):
            return _MISMATCH
    return None


def _crossed_sigmas(counts: Array, present: Array) -> Array:
    """For two classes, the log odds ratio of deciding the other one, in standard errors.

    It is not above 0 for a calibrated model, whatever the thresholds and the classes' shares.
    """
    sizes = counts.sum(axis=1, keepdims=True).clip(min=1e-9)
    # Half a row for each cell of the smaller class, and the same share for the larger.
    padding = 0.5 * sizes / np.minimum(sizes, sizes.T)
    counts = counts[:, present]
    wrong, right = counts + padding, counts.diagonal()[:, None] + padding
    logs, variances = np.log(wrong / right), 1 / wrong + 1 / right
    return np.asarray((logs + logs.T) / np.sqrt(variances + variances.T))


def _pair_auc(rows: Rows, first: int, second: int) -> tuple[float, float]:
    """How well the ratio of two classes' scores tells their rows apart."""

    def leaning(chosen: Array) -> Array:
        own, other = (rows.scores[chosen, each].astype(np.float64) / 2 for each in (first, second))
        return np.asarray((own - other) / np.maximum(own + other, np.finfo(float).tiny))

    positives, negatives = (_among(rows.labels == each, rows) for each in (first, second))
    return _auc(positives, negatives, leaning, rows.weights)


def _auc(
    positives: Array, negatives: Array, scores_at: Callable[[Array], Array], weights: Array | None
) -> tuple[float, float]:
    """The AUC of the rows at these positions, and its standard error if the scores know nothing."""

    def in_order(chosen: Array) -> tuple[Array, Array]:
        scores = scores_at(chosen)
        if weights is None:
            return np.sort(scores), np.full(len(chosen), 1 / len(chosen))
        order = np.argsort(scores)
        own = weights[chosen[order]].astype(np.float64)
        own /= own.max()
        return scores[order], own / own.sum()

    with np.errstate(under="ignore"):
        (highs, high_shares), (lows, low_shares) = in_order(positives), in_order(negatives)
        below = np.append(0, low_shares.cumsum())
        beaten = below[lows.searchsorted(highs)] + below[lows.searchsorted(highs, "right")]
        variance = (high_shares @ high_shares + low_shares @ low_shares) / 12
        return high_shares @ beaten / 2, math.sqrt(variance)


def _among(members: Array, rows: Rows) -> Array:
    """The positions of evenly spaced members that count."""
    members = members if rows.weights is None else members & (rows.weights > 0)
    return _sample(members, True, int(np.count_nonzero(members)))


def _sample(labels: Array, is_positive: bool, size: int) -> Array:
    """The positions of evenly spaced rows of one class, which has `size` rows."""
    step = size // _SAMPLE + 1
    chosen = ((labels[::step] > 0) == is_positive).nonzero()[0] * step
    if step > 1 and len(chosen) < _SAMPLE // 4:  # The rows repeat in time with the step.
        return np.flatnonzero((labels > 0) == is_positive)[::step]
    return np.asarray(chosen)
