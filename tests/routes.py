"""Sending rows of any size down one of the engine's routes, and checking that they went there."""

import math

import shapes
from hypothesis import strategies as st

from boostmetrics._engine import search, tuning
from boostmetrics._engine.pruned import levels, team

# float64 scores come with float64 weights, so that few variants of the kernels are compiled.
samples = st.builds(
    lambda shape, n_rows, seed, types: shapes.make(shape, n_rows, seed, *types),
    st.sampled_from(list(shapes.SHAPES)),
    st.sampled_from([1, 2, 7, 60, 300, 1023, 1024, 1025]),
    st.integers(0, 2**32),
    st.sampled_from(
        [("float32", "none"), ("float64", "none"), ("float32", "whole")]
        + [("float64", weighting) for weighting in ("fractional", "equal", "wide")]
    ),
)
shares = st.sampled_from([0, 0.01, 0.05, 0.1, 0.25, 0.3, 1 / 3, 0.5, 0.7, 0.75, 0.9, 1])
limit_sets = st.dictionaries(
    st.sampled_from(["min_precision", "min_recall", "max_fpr", "max_flagged"]), shares, min_size=1
)


def spy_on(monkeypatch, module, name):
    """A list that gets the result of each call."""
    results, function = [], getattr(module, name)
    monkeypatch.setattr(
        module, name, lambda *a, **k: results.append(function(*a, **k)) or results[-1]
    )
    return results


class Route:
    def __init__(self, name, monkeypatch):
        self.name = name
        monkeypatch.setattr(tuning, "MIN_ROWS_TO_PRUNE", math.inf if name == "sorted" else 0)
        monkeypatch.setattr(tuning, "STUCK_SHARE", math.inf)
        monkeypatch.setattr(search._ledger, "seconds", math.inf)
        if name == "threads":
            monkeypatch.setattr(tuning, "ROWS_PER_THREAD", 1)
        self._sorts = spy_on(monkeypatch, search, "sort")
        self._searches = spy_on(monkeypatch, levels, "prune")
        self._threaded = spy_on(monkeypatch, team, "map_in_threads")

    def assert_ran(self, n_rows=math.inf):
        """Since the last check, this route ran and no other."""
        ran = bool(self._sorts), bool(self._searches), bool(self._threaded)
        is_sorted = self.name == "sorted"
        assert ran == (is_sorted, not is_sorted, self.name == "threads" and n_rows > 1)
        for calls in self._sorts, self._searches, self._threaded:
            calls.clear()
