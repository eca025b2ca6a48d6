"""Sending rows of any size down one of the engine's routes, and checking that they went there."""

import math

import pytest
import shapes
from checks import assert_is_cut, counts
from hypothesis import strategies as st

from boostmetrics import Cost, FBeta, best_threshold
from boostmetrics._engine import bins, constants, numpy_bins, search, sorted_rows, tiers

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


class Route:
    """The four routes of NumPy's tier, and the four of the kernels'."""

    def __init__(self, name, monkeypatch):
        self.name = name
        monkeypatch.setattr(tiers, "kernels_serve", lambda: "NumPy" not in name)
        for constant, value in {
            "MIN_POSITIVES_FOR_BLOCKS": 2 if name == "NumPy in blocks" else math.inf,
            "POSITIVES_PER_BLOCK": 3,
            "MIN_ROWS_FOR_TAIL": 0 if name.startswith("NumPy's") else math.inf,
            "MIN_ROWS_FOR_NUMPY_BINS": 0 if name == "NumPy's bins" else math.inf,
            "MIN_SAMPLE_STEP": 3,
            "MAX_TAIL": 1 if name == "NumPy's tail" else 0,
            "MAX_WEIGHTED_TAIL": 1 if name == "NumPy's tail" else 0,
            "MIN_ROWS_TO_NARROW": math.inf if name == "sorted" else 0,
            "MIN_ROWS_TO_NARROW_AGAIN": 0 if name == "narrowed again" else math.inf,
            "STUCK_SHARE": 0.99 if name == "narrowed again" else math.inf,
            "ROWS_PER_THREAD": 1 if name == "threads" else 2**40,
        }.items():
            monkeypatch.setattr(constants, constant, value)
        self._calls = {
            "NumPy": spy_on(monkeypatch, sorted_rows, "best_of"),
            "tail": spy_on(monkeypatch, search, "_find_in_tail"),
            "bins": spy_on(monkeypatch, numpy_bins, "narrow"),
            "kernels": spy_on(monkeypatch, search, "narrow"),
            "parts": spy_on(monkeypatch, bins, "_count_part"),
            "threads": spy_on(monkeypatch, bins, "count_threads"),
        }

    def assert_ran(self, n_rows=math.inf):
        """Since the last check, this route ran and no other."""
        calls, in_numpy = self._calls, "NumPy" in self.name
        assert (bool(calls["NumPy"]), bool(calls["kernels"])) == (in_numpy, not in_numpy)
        assert bool(calls["tail"]) == self.name.startswith("NumPy's")
        assert bool(calls["bins"]) == (self.name == "NumPy's bins")
        assert bool(calls["parts"]) == (not in_numpy and self.name != "sorted")
        assert (max(calls["threads"], default=1) > 1) == (self.name == "threads" and n_rows > 1)
        for each in calls.values():
            each.clear()


def by_sorting(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        route = Route("NumPy", patch)
        point = best_threshold(*arguments, **options)
        route.assert_ran()
    return point


def assert_same(point, expected):
    assert_is_cut(point, (expected.threshold, *counts(expected)))
    assert point.safe_threshold == expected.safe_threshold
