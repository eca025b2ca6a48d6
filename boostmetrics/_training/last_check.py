"""The last check of a training: does the finished model decide the validation rows as logged?

It may not. A host can score those rows from their bins, or with other category statistics, or
rescale earlier trees. Counting once more covers all such causes, known or not.
"""

import numpy as np

from .._core.figures import share
from .._serving.rule import Rule
from .._thresholds.tuned import Tuned
from .cluster import Cluster
from .eval_sets import EvalSet, Setup


def retuned(rule: Rule, predicted: EvalSet, setup: Setup, cluster: Cluster | None) -> Tuned | None:
    """A new point for the model's own predictions, or None if `rule` gives its counts on them."""
    setup, logged = setup._replace(on_margins=rule.point.on_margins), rule.point.confusion
    rows, n_classes = setup.read(predicted, allow_empty=True), len(logged)
    cells = n_classes * np.maximum(rows.labels, 0).astype(np.intp)
    if len(cells):
        decided = rule.columns(rows.scores)
        cells += decided if n_classes > 2 else decided == setup.column
    table = np.bincount(cells, rows.weights, n_classes**2).reshape(logged.shape).astype(np.float64)
    table = cluster.combine(table, "sum") if cluster else table

    # Shares of each class, because `prevalence` scales the first.
    then, now = (share(each, each.sum(axis=1, keepdims=True) - each) for each in (logged, table))
    # A wrapper may have given the metric other rows or weights. Its point then stands.
    is_same_rows = np.allclose(logged[1:].sum(axis=1), table[1:].sum(axis=1), 1e-9, 0)
    if not is_same_rows or np.allclose(now, then, rtol=1e-9, atol=0):
        return None
    return setup.tune(predicted, cluster)
