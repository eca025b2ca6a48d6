"""Sending rows of any size down one of the engine's routes, and checking that they went there."""

import math

import pytest
import shapes
from checks import assert_is_cut, counts
from hypothesis import strategies as st

from boostmetrics import Cost, FBeta, best_threshold
from boostmetrics._engine import bins, narrow, pruned, rows, search, tuning
from boostmetrics._engine.pruned import levels, team
from boostmetrics._engine.pruned import tuning as pruned_tuning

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
each_type = pytest.mark.parametrize(
    ("dtype", "weighting"), [("float32", "none"), ("float32", "whole"), ("float64", "fractional")]
)
each_choice = pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_precision": 0.8},
        {"min_recall": 0.7},
        {"max_fpr": 0.001},
        {"max_flagged": 0.004, "min_recall": 0.1},
        {"objective": FBeta(2)},
        {"objective": Cost(1, 5), "prevalence": 0.005},
        {"objective": "recall", "min_precision": 0.5},
        {"smooth": True},
    ],
    ids=str,
)


def spy_on(monkeypatch, module, name):
    """A list that gets the result of each call."""
    results, function = [], getattr(module, name)
    monkeypatch.setattr(
        module, name, lambda *a, **k: results.append(function(*a, **k)) or results[-1]
    )
    return results


def take_pruned_search(monkeypatch):
    """Without the fallback to narrowing, which would hide a fault."""
    monkeypatch.setattr(pruned, "search", lambda *arguments: levels.prune(*arguments))


class Route:
    def __init__(self, name, monkeypatch):
        self.name, self._is_pruned = name, "pruned" in name
        take_pruned_search(monkeypatch)
        monkeypatch.setattr(tuning, "MIN_ROWS_TO_PRUNE", 0 if self._is_pruned else math.inf)
        monkeypatch.setattr(tuning, "MIN_ROWS_TO_NARROW", math.inf if name == "sorted" else 0)
        monkeypatch.setattr(tuning, "MIN_ROWS_TO_COMPILE", math.inf if name == "in NumPy" else 0)
        self._plain_calls = spy_on(monkeypatch, bins.Binning, "_place_plainly")
        for constants in tuning, pruned_tuning:
            monkeypatch.setattr(constants, "STUCK_SHARE", math.inf)
        if "threads" in name:
            monkeypatch.setattr(tuning, "ROWS_PER_THREAD", 1)
        self._calls = [
            spy_on(monkeypatch, search, "narrow"),
            spy_on(monkeypatch, narrow, "gather"),
            spy_on(monkeypatch, levels, "prune"),
            spy_on(monkeypatch, team if self._is_pruned else rows, "map_in_threads"),
        ]

    def assert_ran(self, n_rows=math.inf):
        """Since the last check, this route ran and no other."""
        is_narrowed = not self._is_pruned and self.name != "sorted"
        is_threaded = "threads" in self.name and n_rows > 1
        expected = [not self._is_pruned, is_narrowed, self._is_pruned, is_threaded]
        assert [*map(bool, self._calls)] == expected
        is_unweighted = any(gathered.weights is None for gathered in self._calls[1])
        assert bool(self._plain_calls) == (self.name == "in NumPy" and is_unweighted)
        for calls in *self._calls, self._plain_calls:
            calls.clear()


def by_sorting(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        route = Route("sorted", patch)
        point = best_threshold(*arguments, **options)
        route.assert_ran()
    return point


def assert_same(point, expected):
    assert_is_cut(point, (expected.threshold, *counts(expected)))
    assert point.safe_threshold == expected.safe_threshold
