"""The best MCC in plain NumPy. It imports nothing else, so that a cold start can use it."""

import numpy as np


def best_of(tp, flagged, all_pos, total):
    product = all_pos * (total - all_pos) * flagged * (total - flagged)
    return max(0.0, np.max((tp * total - all_pos * flagged) / np.sqrt(np.maximum(product, 1))))


def plain_numpy(y, score):
    """The best cut lies at a positive's score, so only those are looked up."""
    positives = np.sort(score[y == 1])
    first = np.flatnonzero(np.append(True, positives[1:] != positives[:-1]))
    flagged = float(len(y)) - np.searchsorted(np.sort(score), positives[first])
    return best_of(float(len(positives)) - first, flagged, float(len(positives)), float(len(y)))


def weighted_numpy(y, score, weights):
    order = np.argsort(score)[::-1]
    ranked, weights = score[order], weights[order].astype(float)
    flagged, tp = weights.cumsum(), (weights * y[order]).cumsum()
    is_cut = np.append(ranked[1:] != ranked[:-1], False)
    return best_of(tp[is_cut], flagged[is_cut], tp[-1], flagged[-1])
