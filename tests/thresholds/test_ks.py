"""The Kolmogorov-Smirnov statistic, against SciPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from boostmetrics import best_threshold, evaluate, threshold_curve

# SciPy warns of its p-value, and we of reversed or constant scores.
pytestmark = pytest.mark.filterwarnings("ignore")


def rows_of(seed, n_rows=400, lead=1.0, digits=9):
    rng = np.random.default_rng(seed)
    y = np.r_[True, False, rng.random(n_rows) < 0.2]
    return y, (rng.normal(size=len(y)) + lead * y).round(digits), rng.integers(1, 4, len(y))


@given(st.integers(0, 2**32), st.integers(0, 200), st.floats(-1, 3), st.sampled_from([0, 1, 9]))
def test_it_is_scipys_one_sided_statistic(seed, n_rows, lead, digits):
    y, scores, times = rows_of(seed, n_rows, lead, digits)
    for weights, repeats in (None, 1), (times, times):
        labels, repeated = y.repeat(repeats), scores.repeat(repeats)
        theirs = ks_2samp(repeated[~labels], repeated[labels], "greater", "asymp").statistic
        point = best_threshold(y, scores, sample_weight=weights, objective="ks")
        assert (point.objective, point.value) == ("KS", pytest.approx(theirs, abs=1e-12))


def test_it_is_the_usual_two_sided_statistic_if_the_model_is_of_use():
    y, scores, _ = rows_of(0)
    value = best_threshold(y, scores, objective="KS").value
    assert value == pytest.approx(ks_2samp(scores[y], scores[~y]).statistic)


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([None, 0.2]))
def test_its_cut_is_that_of_balanced_accuracy(seed, smooth, max_fpr):
    y, scores, _ = rows_of(seed)
    ks, balanced = (
        best_threshold(y, scores, objective=name, smooth=smooth, max_fpr=max_fpr)
        for name in ("ks", "balanced_accuracy")
    )
    assert ks == balanced
    assert ks.value == pytest.approx(ks.recall - ks.fpr)


def test_it_falls_below_0_on_a_curve_and_in_an_interval():
    y, scores, _ = rows_of(0, lead=-1)
    curve = threshold_curve(y, scores, objective="ks")
    assert curve.value == pytest.approx(curve.tpr - curve.fpr)
    result = evaluate(y, scores > 0, objective="ks")
    low, high = result.intervals["value"]
    assert low < result.values["recall"] - result.values["fpr"] < high < 0


def test_an_unreachable_limit_is_told_in_its_own_terms():
    with pytest.raises(ValueError, match=r"with a positive KS: the best KS reachable .* is 0\."):
        best_threshold([1, 0], [0.1, 0.9], objective="ks", max_fpr=0.5)
