"""The best MCC against the oracle, on each route."""

import numpy as np
import oracle
import pytest
import shapes
from checks import assert_is_cut, counts
from hypothesis import given
from hypothesis import strategies as st
from routes import limit_sets, samples

from boostmetrics import best_threshold

pytestmark = pytest.mark.filterwarnings("ignore:y_true has only one class")


def assert_matches_oracle(route, y, score, weights, **limits):
    expected = oracle.best(y, score, weights, **limits)
    if expected is None:
        with pytest.raises(ValueError, match="No threshold meets"):
            best_threshold(y, score, sample_weight=weights, n_jobs=3, **limits)
    else:
        point = best_threshold(y, score, sample_weight=weights, n_jobs=3, **limits)
        assert_is_cut(point, expected)
        assert_safe_threshold(point, score, weights)
    route.assert_ran(len(y))


def assert_safe_threshold(point, score, weights):
    lower = score[(score < point.threshold) & (True if weights is None else weights > 0)]
    below, above = lower.max(initial=-np.inf), score.dtype.type(point.threshold)
    if np.isinf(below) or np.isinf(above) or np.nextafter(below, above) == above:
        assert point.safe_threshold == point.threshold
    else:
        assert below < score.dtype.type(point.safe_threshold) < above
        assert point.safe_threshold == pytest.approx(float(below) / 2 + float(above) / 2, 1e-15)


@given(samples)
def test_agrees_with_the_oracle(route, sample):
    assert_matches_oracle(route, *sample)


@given(samples, limit_sets)
def test_agrees_with_the_oracle_under_limits(route, sample, limits):
    assert_matches_oracle(route, *sample, **limits)


@given(st.lists(st.tuples(st.booleans(), st.floats(allow_nan=False)), min_size=1, max_size=40))
def test_any_floats(route, pairs):
    y, score = np.array(pairs).T.copy()
    assert_matches_oracle(route, y.astype(np.float32), score, None)


@pytest.mark.parametrize("shape", shapes.SHAPES)
@pytest.mark.parametrize(("dtype", "weighting"), [(np.float32, "none"), (np.float64, "equal")])
def test_large_inputs(shape, dtype, weighting):
    y, score, weights = shapes.make(shape, 100_000, 1, dtype, weighting)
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


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("spoiled", [False, True])
@pytest.mark.parametrize("weighting", ["none", "wide"])
def test_rows_in_order_or_nearly(route, direction, spoiled, weighting):
    y, score, weights = shapes.make("noise", 20_000, weighting=weighting)
    order = np.argsort(score)[::direction]
    if spoiled:
        order[[1, -2]] = order[[-2, 1]]
    expected = best_threshold(y, score, sample_weight=weights, n_jobs=3)
    weights = None if weights is None else weights[order]
    point = best_threshold(y[order], score[order], sample_weight=weights, n_jobs=3)
    assert_is_cut(point, (expected.threshold, *counts(expected)))
    route.assert_ran()


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 0.1, 1 / 3, 1e150, 1e300])
@pytest.mark.parametrize("shape", ["two peaks", "alternating", "tied"])
def test_scaling_the_weights_changes_nothing(route, shape, scale):
    y, score, _ = shapes.make(shape, 20_000)
    plain = best_threshold(y, score)
    scaled = best_threshold(y, score, sample_weight=np.full(len(y), scale), n_jobs=3)
    assert scaled.threshold == plain.threshold
    assert scaled.mcc == pytest.approx(plain.mcc, abs=1e-14)
    route.assert_ran()


def test_long_runs_of_equal_weights_keep_an_exact_tie(route):
    y, score = np.tile([0.0, 1, 0, 1], 200_000).astype("f4"), np.tile([1.0, 2, 3, 4], 200_000)
    for weight in 0.1, 0.3, 1 / 3, 0.7:
        weights = np.full(len(y), weight)
        assert best_threshold(y, score, sample_weight=weights, n_jobs=3).threshold == 4
    route.assert_ran()


@pytest.mark.parametrize("seed", range(4))
def test_widely_spread_float32_weights_keep_a_tie_and_meet_a_limit(route, seed):
    rng = np.random.default_rng(seed)
    y, score = np.repeat(np.float32([[1, 1, 0, 0], [3, 2, 2, 1]]), 50_000, axis=1)
    quarter = rng.lognormal(0, 5, 50_000).astype(np.float32)
    weights = np.concatenate([rng.permutation(quarter) for _ in range(4)])
    for limits, threshold in [
        ({}, 3),
        ({"min_recall": 0.5, "max_flagged": 0.25}, 3),
        ({"min_recall": 1, "max_fpr": 0.5, "min_precision": 2 / 3}, 2),
    ]:
        point = best_threshold(y, score, sample_weight=weights, n_jobs=3, **limits)
        assert point.threshold == threshold
    route.assert_ran()


def test_a_real_difference_is_not_taken_for_rounding(route):
    y, score = np.array([0, 1, 0, 1], np.float32), [0.1, 0.2, 0.3, 0.4]
    assert best_threshold(y, score, sample_weight=[1, 1 + 1e-13, 1, 1], n_jobs=3).threshold == 0.2
    route.assert_ran()


def test_a_huge_weight_does_not_swallow_the_others(route):
    y, score = np.array([0, 1, 0, 1, 0], np.float32), np.array([5.0, 4, 3, 2, 1])
    assert_matches_oracle(route, y, score, np.array([1e40, 1, 1e-40, 3, 1e20]))


@given(samples, st.integers(0, 2**32))
def test_whole_weights_repeat_rows_and_order_is_irrelevant(sample, seed):
    y, score, _ = sample
    rng = np.random.default_rng(seed)
    weights = shapes.WEIGHTS["whole"](rng, len(y))
    repeated = rng.permutation(np.repeat(np.arange(len(y)), weights.astype(int)))
    weighted = best_threshold(y, score, sample_weight=weights)
    plain = best_threshold(y[repeated], score[repeated])
    assert (repr(weighted.threshold), *counts(weighted)) == (repr(plain.threshold), *counts(plain))


@pytest.mark.parametrize("light", [0, 1])
def test_one_class_may_weigh_next_to_nothing(route, light):
    y, score = np.float32([0, 1, 0, 1, 1]), np.arange(5.0)
    expected = oracle.best(y, score, np.where(y == light, 1e-170, 1))
    point = best_threshold(y, score, sample_weight=np.where(y == light, 1e-170, 1), n_jobs=3)
    assert_is_cut(point, expected)
    assert point.mcc > 0.5
    route.assert_ran()


def test_a_row_of_weight_zero_does_not_narrow_the_gap(route):
    score = np.concatenate([np.tile([0, 0, 1, 2], 3000), np.tile([0, 0, 1.0001, 2], 6000)])
    y, weights = (score == 2).astype(np.float32), (score != 1.0001).astype(float)
    assert best_threshold(y, score, sample_weight=weights, n_jobs=3).safe_threshold == 1.5
    route.assert_ran()
