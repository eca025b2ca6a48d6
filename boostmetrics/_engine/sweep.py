"""The counts at every distinct score, for the callers that need the whole curve."""

import numpy as np

from .._types import Array
from .formula import add
from .jit import kernel
from .rows import Rows


def counts_at_every_score(rows: Rows) -> tuple[Array, Array, Array, Array, Array]:
    """Thresholds, highest first, and their tp, fp, fn and tn. `rows` must have been checked."""
    scores, labels, weights = rows.ready()
    # Sorted apart, the classes need no labels carried along, and without weights no indices.
    classes: list[Array | None] = []
    for members in labels > 0, labels <= 0:
        if weights is None:
            classes += [np.sort(scores[members]), None]
        else:
            members &= weights > 0
            own_scores = scores[members]
            order = np.argsort(own_scores)
            classes += [own_scores[order], weights[members][order]]
    thresholds = np.empty(len(scores))
    counts = np.empty((4, len(scores)), np.int64 if weights is None else np.float64)
    n_cuts = _merge(*classes, thresholds, counts)  # type: ignore[call-arg,arg-type]
    # A copy frees the room that tied scores left unused.
    trim = np.copy if 2 * n_cuts < len(scores) else np.asarray
    tp, fp, fn, tn = (trim(row[:n_cuts]) for row in counts)
    return trim(thresholds[:n_cuts]), tp, fp, fn, tn


@kernel
def _merge(
    pos_scores: Array,
    pos_weights: Array | None,
    neg_scores: Array,
    neg_weights: Array | None,
    thresholds: Array,
    counts: Array,
) -> int:
    """Walk down both classes' ascending scores, and write the counts at each distinct one."""
    pos, neg, n_cuts = len(pos_scores) - 1, len(neg_scores) - 1, 0
    tp = fp = tp_carry = fp_carry = 0.0
    while pos >= 0 or neg >= 0:
        take_pos = neg < 0 or (pos >= 0 and pos_scores[pos] > neg_scores[neg])
        score = pos_scores[pos] if take_pos else neg_scores[neg]
        own_pos = own_neg = pos_carry = neg_carry = 0.0
        while pos >= 0 and pos_scores[pos] == score:
            weight = 1.0 if pos_weights is None else np.float64(pos_weights[pos])
            own_pos, pos_carry = add(own_pos, pos_carry, weight)
            pos -= 1
        while neg >= 0 and neg_scores[neg] == score:
            weight = 1.0 if neg_weights is None else np.float64(neg_weights[neg])
            own_neg, neg_carry = add(own_neg, neg_carry, weight)
            neg -= 1
        tp, tp_carry = add(tp, tp_carry, own_pos + pos_carry)
        fp, fp_carry = add(fp, fp_carry, own_neg + neg_carry)
        thresholds[n_cuts] = score + 0.0
        counts[0, n_cuts], counts[1, n_cuts] = tp + tp_carry, fp + fp_carry
        counts[2, n_cuts], counts[3, n_cuts] = own_pos + pos_carry, own_neg + neg_carry
        n_cuts += 1
    # The weight below each cut is summed from the bottom: see `cells._expand`.
    for row in range(2, 4):
        below = carry = 0.0
        for index in range(n_cuts - 1, -1, -1):
            own = np.float64(counts[row, index])
            counts[row, index] = below + carry
            below, carry = add(below, carry, own)
    return n_cuts
