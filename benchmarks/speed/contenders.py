"""Other ways to the best MCC."""

import numba
import numpy as np
import rapidstats.metrics
from sklearn.metrics import confusion_matrix_at_thresholds

from benchmarks.speed.plain import best_of, plain_numpy


@numba.njit(cache=True)
def _scan(y, score, weights, order):
    all_pos = total = 0.0
    for row in range(len(y)):
        weight = 1.0 if weights is None else weights[row]
        all_pos += weight * y[row]
        total += weight
    best = tp = flagged = 0.0
    for position in range(len(order) - 1, 0, -1):
        row = order[position]
        weight = 1.0 if weights is None else weights[row]
        tp += weight * y[row]
        flagged += weight
        if score[order[position - 1]] != score[row]:
            product = all_pos * (total - all_pos) * flagged * (total - flagged)
            if product > 0:
                best = max(best, (tp * total - all_pos * flagged) / np.sqrt(product))
    return best


def argsort_and_scan(y, score, weights=None):
    return _scan(y, score, weights, np.argsort(score))


def scikit_learn(y, score):
    _, fp, _, tp, _ = confusion_matrix_at_thresholds(y, score)
    tp = tp.astype(np.float64)
    return best_of(tp, tp + fp, tp[-1], float(len(y)))


def rapid_stats(y, score):
    table = rapidstats.metrics.confusion_matrix_at_thresholds(y, score, metrics=["mcc"])
    return max(0.0, table["value"].fill_nan(0).max() or 0.0)


def read_once(y, score):
    return y.max(), score.max()


BASELINE = "argsort + scan"
OTHERS = {
    BASELINE: argsort_and_scan,
    "NumPy": plain_numpy,
    "scikit-learn": scikit_learn,
    "rapidstats": rapid_stats,
}
