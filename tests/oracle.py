"""Slow, obvious answers in exact arithmetic. This file imports nothing of boostmetrics."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np


def signed_square_mcc(tp, fp, fn, tn):
    """MCC times its own size, which orders as MCC does and needs no root."""
    denominator = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
    numerator = tp * tn - fp * fn
    return Fraction(numerator * abs(numerator)) / denominator if denominator else Fraction(0)


def mcc(tp, fp, fn, tn):
    square = signed_square_mcc(*map(Fraction, (tp, fp, fn, tn)))
    return math.copysign(math.sqrt(abs(square)), square)


def cuts(y_true, y_score, weights=None):
    """(threshold, tp, fp, fn, tn) for each distinct score, highest first."""
    labels, scores = np.asarray(y_true).tolist(), np.asarray(y_score).tolist()
    weights = [1] * len(labels) if weights is None else map(Fraction, np.asarray(weights).tolist())
    at_score = defaultdict(lambda: [0, 0])
    for label, score, weight in zip(labels, scores, weights, strict=True):
        if weight:
            at_score[score][label == 1] += weight
    tp = fp = 0
    tn, fn = (sum(pair[label] for pair in at_score.values()) for label in (0, 1))
    for score in sorted(at_score, reverse=True):
        neg, pos = at_score[score]
        tp, fp, fn, tn = tp + pos, fp + neg, fn - pos, tn - neg
        yield score, tp, fp, fn, tn


def meets(tp, fp, fn, tn, min_precision=0, min_recall=0, max_fpr=1, max_flagged=1):
    return (
        tp * tn > fp * fn
        and float(tp / (tp + fp)) >= min_precision
        and float(tp / (tp + fn)) >= min_recall
        and float(fp / (fp + tn)) <= max_fpr
        and float((tp + fp) / (tp + fp + fn + tn)) <= max_flagged
    )


def best(y_true, y_score, weights=None, **limits):
    """The highest cut with the best MCC, or None if no cut meets the limits."""
    allowed = [c for c in cuts(y_true, y_score, weights) if not limits or meets(*c[1:], **limits)]
    return max(allowed, key=lambda cut: signed_square_mcc(*cut[1:]), default=None)


def confusion(y_true, y_pred, weights=None):
    """tp, fp, fn, tn of 0/1 predictions."""
    true, flagged = np.asarray(y_true) == 1, np.asarray(y_pred) == 1
    weights = np.ones(len(true)) if weights is None else np.asarray(weights, dtype=float)
    cells = true & flagged, ~true & flagged, true & ~flagged, ~true & ~flagged
    return tuple(math.fsum(weights[cell]) for cell in cells)
