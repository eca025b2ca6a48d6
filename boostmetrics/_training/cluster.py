"""The tuned point of rows that are spread over workers.

A worker that raised alone would leave the others waiting in their next exchange. So every fault is
announced first, and all workers raise it together.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._core.labels import check_values
from .._core.objectives import Choice
from .._engine.rows import BadRowsError, Combine, Rows
from .._thresholds.doubts import doubt_about
from .._thresholds.search import search
from .._thresholds.tuned import Tuned
from .._types import Label
from .brier import relative_loss


class Cluster(NamedTuple):
    rank: int
    combine: Combine
    broadcast: Callable[[str, int], str]  # Every worker gets the text of the one with that rank.

    def raise_together(self, fault: Exception | None, *facts: float) -> list[float]:
        """Raise on every worker if any has a fault. Otherwise return the maximum of each fact."""
        announced = np.array([self.rank if fault else -1, *facts], dtype=np.float64)
        rank, *agreed = self.combine(announced, "max").tolist()
        if rank >= 0:
            message = self.broadcast(str(fault), int(rank))
            raise ValueError(f"On worker {rank:.0f}: {message}") from fault
        return list(agreed)


def tune_on(
    cluster: Cluster,
    read: Callable[[], Rows],
    choice: Choice,
    n_jobs: int | None,
    of_margins: bool = False,
    with_loss: bool = True,
    classes: Sequence[Label] = (),
    column: int = 1,
) -> Tuned:
    fault, rows = None, Rows(np.empty(0), np.empty(0), None)
    try:
        rows = read()
    except Exception as error:
        fault = error
    facts = len(rows.scores), rows.weights is not None, sum(rows.scores.shape[1:])
    # If any worker needs the loss, all must join its exchanges.
    most_rows, weighted, n_columns, needs_loss = cluster.raise_together(fault, *facts, with_loss)
    if n_columns and not len(rows.scores):  # An empty shard may not show the number of classes.
        rows = Rows(np.empty((0, int(n_columns)), np.float32), np.empty(0, np.int32), None)
    if not most_rows:
        raise ValueError("The evaluation set has no rows on any worker. Pass at least one.")
    if weighted and rows.weights is None:  # As on an empty worker. All must count alike.
        rows = rows._replace(weights=np.ones(len(rows.scores), np.float32))
    numbers = range(int(n_columns) or 2)
    choice = choice.for_classes(classes if len(classes) == len(numbers) else numbers, column)
    try:
        tuned = search(rows, choice, n_jobs, cluster.combine)
    except BadRowsError:  # The tallies are merged, so all workers come here.
        try:
            check_values(rows)
        except ValueError as error:
            fault = error
        cluster.raise_together(fault)
        raise ValueError(
            "y_true has more than two labels: some workers hold 0 and others -1. "
            "Use the same negative label everywhere."
        ) from None
    loss = relative_loss(rows, cluster.combine, of_margins) if needs_loss else None
    return tuned._replace(doubt=doubt_about(tuned.point), loss=loss)
