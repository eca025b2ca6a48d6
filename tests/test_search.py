"""The search against the oracle, on every route that it can take."""

import numpy as np
import oracle
import pytest
import shapes
from checks import assert_is_cut, counts
from hypothesis import given
from hypothesis import strategies as st

from boostmetrics import best_threshold
from boostmetrics._engine import passes, rows, safety_net, search, small, window

pytestmark = pytest.mark.filterwarnings("ignore:y_true has only one class")

samples = st.builds(
    shapes.make,
    st.sampled_from(list(shapes.SHAPES)),
    st.sampled_from([1, 2, 7, 60, 300, 1023, 1024, 1025, 2500]),
    st.integers(0, 2**32),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from(list(shapes.WEIGHTS)),
)
shares = st.sampled_from([0, 0.01, 0.05, 0.1, 0.25, 0.3, 1 / 3, 0.5, 0.7, 0.75, 0.9, 1])
limit_sets = st.dictionaries(
    st.sampled_from(["min_precision", "min_recall", "max_fpr", "max_flagged"]), shares, min_size=1
)


@pytest.fixture(params=["one call", "levels", "threads", "window"])
def route(request, monkeypatch):
    """Send small inputs the way that larger ones go, and return the `n_jobs` to pass."""
    if request.param != "one call":
        monkeypatch.setattr(small, "MAX_ROWS", 0)
    if request.param == "threads":
        monkeypatch.setattr(rows, "_ROWS_PER_THREAD", 1)
    if request.param == "window":
        monkeypatch.setattr(window, "MIN_ROWS", 0)
        monkeypatch.setattr(window, "_BINNING_COST", np.inf)
    return 3


def assert_matches_oracle(y, score, weights, n_jobs=None, **limits):
    expected = oracle.best(y, score, weights, **limits)
    if expected is None:
        with pytest.raises(ValueError, match="No threshold meets"):
            best_threshold(y, score, sample_weight=weights, n_jobs=n_jobs, **limits)
    else:
        point = best_threshold(y, score, sample_weight=weights, n_jobs=n_jobs, **limits)
        assert_is_cut(point, expected)


@given(samples)
def test_agrees_with_the_oracle(route, sample):
    assert_matches_oracle(*sample, route)


@given(samples, limit_sets)
def test_agrees_with_the_oracle_under_limits(route, sample, limits):
    assert_matches_oracle(*sample, route, **limits)


@given(st.lists(st.tuples(st.booleans(), st.floats(allow_nan=False)), min_size=1, max_size=40))
def test_any_floats(route, pairs):
    y, score = np.array(pairs).T.copy()
    assert_matches_oracle(y.astype(np.float32), score, None, route)


@given(samples, st.none() | limit_sets, st.lists(st.floats(0, 1), max_size=6), st.integers(0, 6))
def test_any_forecast_gives_the_same_answer(monkeypatch, sample, limits, quantiles, n_above):
    ordered = np.sort(sample[1])
    edges = sorted((float(ordered[int(at * (len(ordered) - 1))]) for at in quantiles), reverse=True)
    monkeypatch.setattr(small, "MAX_ROWS", 0)
    monkeypatch.setattr(window, "MIN_ROWS", 0)
    monkeypatch.setattr(window, "_BINNING_COST", np.inf)
    monkeypatch.setattr(window, "_forecast", lambda *_: (edges, min(n_above, len(edges))))
    assert_matches_oracle(*sample, **(limits or {}))


@pytest.mark.parametrize("shape", shapes.SHAPES)
@pytest.mark.parametrize(("dtype", "weighting"), [(np.float32, "none"), (np.float64, "equal")])
def test_large_inputs(shape, dtype, weighting):
    y, score, weights = shapes.make(shape, 210_000, 1, dtype, weighting)
    distinct, index = np.unique(score, return_inverse=True)
    tp, fp = (np.bincount(index, y == label)[::-1].cumsum() for label in (1, 0))
    fn, tn = tp[-1] - tp, fp[-1] - fp
    rough = (tp * tn - fp * fn) / np.sqrt(np.maximum(tp[-1] * fp[-1] * (tp + fp) * (fn + tn), 1))
    # Floats shortlist the cuts, and exact arithmetic picks among them.
    shortlist = [
        (distinct[-1 - at], *(int(count[at]) for count in (tp, fp, fn, tn)))
        for at in np.flatnonzero(rough >= rough.max() - 1e-9)
    ]
    threshold, *cells = max(shortlist, key=lambda cut: oracle.signed_square_mcc(*cut[1:]))
    unit = 1 if weights is None else weights[0]
    point = best_threshold(y, score, sample_weight=weights)
    assert_is_cut(point, (threshold, *(unit * count for count in cells)))


@given(samples, st.none() | limit_sets, st.sampled_from([1, -1]), st.booleans())
def test_rows_in_order_or_nearly(monkeypatch, sample, limits, direction, spoiled):
    monkeypatch.setattr(small, "MAX_ROWS", 0)
    order = np.argsort(sample[1])[::direction]
    if spoiled:
        order[-2:] = order[-2:][::-1]
    assert_matches_oracle(sample[0][order], sample[1][order], None, **(limits or {}))


def test_sorted_rows_that_resist_pruning_are_swept(monkeypatch):
    sweeps = spy_on(monkeypatch, safety_net, "_sweep")
    point = best_threshold(*shapes.make("alternating", 100_000)[:2])
    assert sweeps[0][1] == (point.threshold, *counts(point)) == (99_999, 1, 0, 49_999, 50_000)


@pytest.mark.parametrize("n_rows", [20_000, 40_000])
@pytest.mark.parametrize("limits", [{}, {"min_recall": 0.1}, {"max_flagged": 0.9}])
def test_shuffled_rows_that_resist_pruning_are_sorted(monkeypatch, n_rows, limits):
    sorts = spy_on(monkeypatch, safety_net, "_label")
    assert_matches_oracle(*shapes.make("flat", n_rows), **limits)
    assert len(sorts) == 1


@given(samples, st.none() | limit_sets)
def test_the_sort_agrees_with_the_oracle_on_any_rows(monkeypatch, sample, limits):
    monkeypatch.setattr(small, "MAX_ROWS", 0)
    monkeypatch.setattr(safety_net, "_LEAST_SHARE", 0)
    monkeypatch.setattr(safety_net, "is_stuck", lambda *_: True)
    assert_matches_oracle(*sample[:2], None, **(limits or {}))


def spy_on(monkeypatch, module, name):
    results, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a: results.append(function(*a)) or results[-1])
    return results


def test_the_test_shapes_reach_deep_levels(monkeypatch):
    monkeypatch.setattr(small, "MAX_ROWS", 0)
    levels = spy_on(monkeypatch, passes, "refine")
    best_threshold(*shapes.make("nested", 2500)[:2])
    assert len(levels) >= 3


def test_rare_positives_are_settled_inside_the_window(monkeypatch):
    searches = spy_on(monkeypatch, search, "_descend")
    windows = spy_on(monkeypatch, window, "narrow")
    best_threshold(*shapes.make("rare", 500_000)[:2])
    assert len(searches) == 1
    assert len(windows[0].shares[0].scores) < 100_000


@pytest.mark.parametrize("score", [-50, 3.4, 50], ids=["below", "inside", "above"])
@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (0, -1, "y_true"),
        (0, 0.5, "y_true"),
        (0, np.nan, "y_true"),
        (1, np.nan, "y_score"),
        (2, -1, "sample_weight"),
        (2, np.nan, "sample_weight"),
        (2, np.inf, "sample_weight"),
    ],
)
def test_a_bad_last_row_is_found_on_any_side_of_the_window(score, column, value, message):
    y, scores, weights = columns = shapes.make("rare", 300_001, weighting="fractional")
    scores[-1] = score
    columns[column][-1] = value
    with pytest.raises(ValueError, match=message):
        best_threshold(y, scores, sample_weight=weights)


def test_labels_of_minus_one_use_the_window(monkeypatch):
    y, score, _ = shapes.make("rare", 300_000)
    windows = spy_on(monkeypatch, window, "narrow")
    assert best_threshold(2 * y - 1, score) == best_threshold(y, score)
    assert [found is not None for found in windows] == [True, True]


@pytest.mark.parametrize("heavy", [np.s_[:], np.s_[-3:]], ids=["all", "outside the sample"])
def test_weights_that_overflow_are_refused_in_large_inputs(heavy):
    y, score, weights = shapes.make("rare", 300_000, weighting="equal")
    weights[heavy] = 1e308
    with pytest.raises(ValueError, match="sample_weight"):
        best_threshold(y, score, sample_weight=weights)


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 0.1, 1 / 3, 1e150, 1e300])
@pytest.mark.parametrize("shape", ["two peaks", "alternating", "tied"])
def test_scaling_the_weights_changes_nothing(route, shape, scale):
    y, score, _ = shapes.make(shape, 20_000)
    plain = best_threshold(y, score)
    scaled = best_threshold(y, score, sample_weight=np.full(len(y), scale), n_jobs=route)
    assert scaled.threshold == plain.threshold
    assert scaled.mcc == pytest.approx(plain.mcc, abs=1e-14)


def test_long_runs_of_equal_weights_keep_an_exact_tie():
    y, score = np.tile([0.0, 1, 0, 1], 200_000).astype("f4"), np.tile([1.0, 2, 3, 4], 200_000)
    for weight in 0.1, 0.3, 1 / 3, 0.7:
        assert best_threshold(y, score, sample_weight=np.full(len(y), weight)).threshold == 4


def test_a_real_difference_is_not_taken_for_rounding(route):
    y, score = np.array([0, 1, 0, 1], np.float32), [0.1, 0.2, 0.3, 0.4]
    assert best_threshold(y, score, sample_weight=[1, 1 + 1e-13, 1, 1]).threshold == 0.2


def test_a_huge_weight_does_not_swallow_the_others(route):
    y, score = np.array([0, 1, 0, 1, 0], np.float32), [5.0, 4, 3, 2, 1]
    assert_matches_oracle(y, score, np.array([1e40, 1, 1e-40, 3, 1e20]))


@given(samples, st.integers(0, 2**32))
def test_whole_weights_repeat_rows_and_order_is_irrelevant(sample, seed):
    y, score, _ = sample
    rng = np.random.default_rng(seed)
    weights = shapes.WEIGHTS["whole"](rng, len(y))
    repeated = rng.permutation(np.repeat(np.arange(len(y)), weights.astype(int)))
    weighted = best_threshold(y, score, sample_weight=weights)
    plain = best_threshold(y[repeated], score[repeated])
    assert (repr(weighted.threshold), *counts(weighted)) == (repr(plain.threshold), *counts(plain))
