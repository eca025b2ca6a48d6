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
