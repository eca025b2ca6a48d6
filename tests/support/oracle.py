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


def share(part, rest):
    return Fraction(part) / (part + rest) if part + rest else Fraction(0)


def f_beta(beta):
    square = Fraction(beta) ** 2
    return lambda tp, fp, fn, tn: share((1 + square) * tp, square * fn + fp)


def savings(fp_cost, fn_cost):
    def value(tp, fp, fn, tn):
        plain = Fraction(fp_cost) * (fp + tn), Fraction(fn_cost) * (tp + fn)
        cost = Fraction(fp_cost) * fp + Fraction(fn_cost) * fn
        # Where one of the plain policies is free, the other is the unit of loss.
        return (min(plain) - cost) / (min(plain) or max(plain) or 1)

    return value


RANKINGS = {
    "mcc": signed_square_mcc,
    "f1": f_beta(1),
    "balanced_accuracy": lambda tp, fp, fn, tn: (share(tp, fn) + share(tn, fp)) / 2,
    "recall": lambda tp, fp, fn, tn: share(tp, fn),
    "precision": lambda tp, fp, fn, tn: share(tp, fp),
}


def meets(tp, fp, fn, tn, min_precision=0, min_recall=0, max_fpr=1, max_flagged=1):
    return (
        float(share(tp, fp)) >= min_precision
        and float(share(tp, fn)) >= min_recall
        and float(share(fp, tn)) <= max_fpr
        and float(share(tp + fp, fn + tn)) <= max_flagged
    )


def at_prevalence(cut, prevalence):
    score, tp, fp, fn, tn = cut
    if prevalence is None or not (tp + fn and fp + tn):
        return cut
    ratio = Fraction(tp + fn) / (fp + tn) * (1 / Fraction(prevalence) - 1)
    return score, tp, fp * ratio, fn, tn * ratio


def best(y_true, y_score, weights=None, rank=signed_square_mcc, prevalence=None, **limits):
    """The highest cut that ranks best, or None if none meets the limits and beats flagging none."""
    allowed = [at_prevalence(cut, prevalence) for cut in cuts(y_true, y_score, weights)]
    if limits:
        floor = rank(0, 0, 1, 1)
        allowed = [cut for cut in allowed if rank(*cut[1:]) > floor and meets(*cut[1:], **limits)]
    if rank is RANKINGS["precision"]:  # Of equally precise cuts, the one with most recall wins.
        allowed.reverse()
    return max(allowed, key=lambda cut: rank(*cut[1:]), default=None)


def cheapest(y_true, y_score, fp_cost, fn_cost, weights=None, prevalence=None, **limits):
    """The highest of the cheapest cuts and its savings. Costs are numbers, or one for each row."""
    y_true, y_score = np.asarray(y_true), np.asarray(y_score)
    times = [1] * len(y_true) if weights is None else np.asarray(weights).tolist()
    amounts = np.where(y_true == 1, fn_cost, fp_cost).tolist()
    priced = np.array([Fraction(a) * Fraction(t) for a, t in zip(amounts, times, strict=True)])
    bills = {cut[0]: cut[1:] for cut in cuts(y_true, y_score, priced)}
    every = list(cuts(y_true, y_score, weights))
    _, pos, neg, _, _ = every[-1]
    ratio = at_prevalence(every[-1], prevalence)[2] / Fraction(neg) if neg else 1
    if every[0][0] < math.inf:  # Otherwise even an infinite threshold flags some rows.
        every.insert(0, (math.inf, 0, 0, pos, neg))
    options, bill = [], (0, 0, sum(priced[y_true == 1]), sum(priced[y_true != 1]))
    for cut in every:
        tp, fp, fn, tn = bill = bills.get(cut[0], bill)
        if meets(*at_prevalence(cut, prevalence)[1:], **limits):
            value = savings(1, 1)(tp, fp * ratio, fn, tn * ratio)
            options.append((at_prevalence(cut, prevalence), value))
    return max(options, key=lambda option: option[1], default=(None, None))


def confusion(y_true, y_pred, weights=None):
    """tp, fp, fn, tn of 0/1 predictions."""
    true, flagged = np.asarray(y_true) == 1, np.asarray(y_pred) == 1
    weights = np.ones(len(true)) if weights is None else np.asarray(weights, dtype=float)
    cells = true & flagged, ~true & flagged, true & ~flagged, ~true & ~flagged
    return tuple(math.fsum(weights[cell]) for cell in cells)


def table(y_true, y_pred, labels, weights=None):
    """The confusion table of any number of classes, with a row for each true one."""
    labels, found = list(labels), [[[] for _ in labels] for _ in labels]
    weights = [1] * len(y_true) if weights is None else weights
    for true, decided, weight in zip(y_true, y_pred, weights, strict=True):
        found[labels.index(true)][labels.index(decided)].append(weight)
    return [[math.fsum(cell) for cell in row] for row in found]


def class_decisions(scores, thresholds):
    """The first column with the largest ratio."""
    ratios = [[s / t for s, t in zip(row, thresholds, strict=True)] for row in scores.tolist()]
    return [row.index(max(row)) for row in ratios]


def tilted_thresholds(y_true, n_classes, weights=None):
    """The family that best_class_thresholds searches."""
    sizes = [sum(row) for row in table(y_true, y_true, range(n_classes), weights)]
    shares = [size / sum(sizes) or 1 / n_classes for size in sizes]
    return [[share ** (step / 10) for share in shares] for step in range(-10, 21)]


def brier(y, probabilities):
    """After scaling the odds by the ratio of the labels' odds to those of the mean probability."""
    share, mean = np.mean(y), np.mean(probabilities)
    raised = probabilities * share / mean
    return np.mean((raised / (raised + (1 - probabilities) * (1 - share) / (1 - mean)) - y) ** 2)


def last_round(values, losses, patience):
    """Where a training ends, if a round with a new highest value or lowest loss is progress."""
    for n in range(1, len(values) + 1):
        if n - 1 - max(np.argmax(values[:n]), np.argmin(losses[:n])) >= patience:
            return n
    return len(values)


def scaled(scores, thresholds):
    """Each row's scores over the thresholds, with a sum of 1."""
    ratios = np.asarray(scores, dtype=float) / thresholds
    return ratios / ratios.sum(axis=1, keepdims=True)


def balancing_thresholds(y_true, scores, weights=None):
    """Scale each class by its true over its predicted share, until the two agree."""
    shares = np.bincount(y_true, weights, scores.shape[1])
    shares, thresholds = shares / shares.sum(), np.ones(len(shares))
    for _ in range(2000):
        thresholds = thresholds * np.average(scaled(scores, thresholds), 0, weights) / shares
    return thresholds / thresholds.sum()


def cheapest_decisions(scores, thresholds, costs):
    """The first column with the least expected cost."""
    decisions = []
    for row in scaled(scores, thresholds).tolist():
        by_decision = zip(*costs, strict=True)
        bills = [math.fsum(p * c for p, c in zip(row, own, strict=True)) for own in by_decision]
        decisions.append(bills.index(min(bills)))
    return decisions


def matrix_cost(counts, costs):
    """What the decisions of a confusion table cost beyond the right ones."""
    classes = range(len(counts))
    return math.fsum(counts[t][d] * (costs[t][d] - costs[t][t]) for t in classes for d in classes)


def matrix_savings(counts, costs):
    classes = range(len(counts))
    always = [[[sum(row) * (d == own) for d in classes] for row in counts] for own in classes]
    plain = [matrix_cost(each, costs) for each in always]
    return (min(plain) - matrix_cost(counts, costs)) / (min(plain) or max(plain) or 1)
