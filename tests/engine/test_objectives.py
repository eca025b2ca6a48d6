"""Every objective against rational arithmetic, with limits and prevalence, on each route."""

import math
import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
import shapes
from checks import assert_is_cut, counts
from hypothesis import given
from hypothesis import strategies as st
from routes import limit_sets, samples, spy_on

from boostmetrics import (
    Cost,
    FBeta,
    assess_threshold,
    at_threshold,
    best_threshold,
    threshold_curve,
)
from boostmetrics._engine import jit
from boostmetrics._thresholds import search as tuning

pytestmark = pytest.mark.filterwarnings("ignore:y_true has only one class")

small_samples = samples.filter(lambda sample: len(sample[0]) <= 300)
prevalences = st.sampled_from([None, None, 0.002, 0.125, 0.9])
rankings = st.sampled_from(
    [*oracle.RANKINGS.items(), *((FBeta(beta), oracle.f_beta(beta)) for beta in (0.5, 2, 3))]
)
prices = st.sampled_from([(1, 1), (1, 3), (7, 2), (0.1, 25), (0, 1), (1, 0), (1e-200, 3e-200)])
Y, SCORE, _ = shapes.make("rare", 4000)


def tuned(sample, **options):
    """The point, or None if no cut meets the limits."""
    y, score, weights = sample
    try:
        return best_threshold(y, score, sample_weight=weights, n_jobs=3, **options)
    except ValueError as error:
        if "No threshold meets" in str(error):
            return None
        raise


def assert_is(point, cut, value):
    assert (point is None) == (cut is None)
    if cut:
        assert_is_cut(point, cut)
        assert point.value == pytest.approx(float(value), rel=1e-13, abs=1e-13)


@given(small_samples, rankings, prevalences, st.just({}) | limit_sets)
def test_agrees_with_the_oracle(route, sample, ranking, prevalence, limits):
    objective, rank = ranking
    binding = {"recall": {"max_fpr": 0.3}, "precision": {"min_recall": 0.25}}
    limits = limits | binding.get(objective, {})
    cut = oracle.best(*sample, rank, prevalence, **limits)
    value = cut and (oracle.mcc if objective == "mcc" else rank)(*cut[1:])
    assert_is(tuned(sample, objective=objective, prevalence=prevalence, **limits), cut, value)
    route.assert_ran(len(sample[0]))


@given(small_samples, prices, prevalences, st.just({}) | limit_sets)
def test_a_cost_agrees_with_the_oracle(route, sample, price, prevalence, limits):
    y, score, weights = sample
    point = tuned(sample, objective=Cost(*price), prevalence=prevalence, **limits)
    assert_is(point, *oracle.cheapest(y, score, *price, weights, prevalence, **limits))
    route.assert_ran(len(y))


@given(small_samples, st.integers(0, 2**32), prevalences, st.just({}) | limit_sets)
def test_amounts_agree_with_the_oracle(sample, seed, prevalence, limits):
    y, score, weights = sample
    rng = np.random.default_rng(seed)
    fp, fn = rng.choice([2.0, 0.5]), rng.choice([0, 1, 4, 64], len(y))
    if seed % 2:
        fp = rng.choice([0.5, 1, 2], len(y))
    point = tuned(sample, objective=Cost(fp, fn), prevalence=prevalence, **limits)
    assert_is(point, *oracle.cheapest(y, score, fp, fn, weights, prevalence, **limits))


def test_amounts_need_the_curve_only_if_a_limit_binds(monkeypatch):
    cost = Cost(1, np.random.default_rng(0).choice([10, 50], len(Y)))
    curves = spy_on(monkeypatch, tuning, "tune_on_curve")
    assert best_threshold(Y, SCORE, objective=cost, max_flagged=0.5).flagged > 0.001
    assert not curves
    best_threshold(Y, SCORE, objective=cost, max_flagged=0.001)
    assert curves


def test_an_objective_compiles_nothing(route, monkeypatch):
    best_threshold(Y, SCORE, max_fpr=0.5, n_jobs=3)
    compiled = spy_on(monkeypatch, jit, "_compile")
    for objective in "f1", FBeta(2), Cost(1, np.float32(9)), "balanced_accuracy", "recall":
        best_threshold(Y, SCORE, objective=objective, max_flagged=1 / 2, prevalence=0.1, n_jobs=3)
    assert compiled == []
    route.assert_ran()


@pytest.mark.parametrize("options", [{}, {"smooth": True}, {"limit_confidence": 0.9}])
def test_of_equally_precise_cuts_the_one_with_most_recall_wins(options):
    y, score = np.arange(2000) < 200, -np.arange(2000.0)
    y[150] = False
    point = best_threshold(y, score, objective="precision", min_recall=0.3, **options)
    assert (point.tp, point.fp) == (150, 0)


def test_flagging_nothing_may_be_the_cheapest():
    point = best_threshold([0, 1, 0], [3, 2, 1], objective=Cost(fp=5, fn=1), max_flagged=0.1)
    assert (point.threshold, counts(point), point.value) == (math.inf, (0, 0, 1, 2), 0)


@pytest.mark.parametrize(
    ("objective", "name"),
    [("mcc", "MCC"), ("f1", "F1"), (FBeta(0.5), "F0.5"), (Cost(1, 30), "savings")],
)
@pytest.mark.parametrize("prevalence", [None, 0.001])
def test_the_curve_and_a_given_cut_agree_with_the_search(objective, name, prevalence):
    options = {"objective": objective, "prevalence": prevalence}
    point, curve = best_threshold(Y, SCORE, **options), threshold_curve(Y, SCORE, **options)
    given_cut = at_threshold(Y, SCORE, point.threshold, **options)
    assert (given_cut, given_cut.objective, given_cut.value) == (point, name, point.value)
    (at,) = np.flatnonzero(curve.thresholds == point.threshold)
    assert curve.value.max() == curve.value[at] == pytest.approx(point.value)
    assert (curve.recall[at], curve.flagged[at]) == pytest.approx((point.recall, point.flagged))
    stored = pickle.loads(pickle.dumps(curve))
    assert stored.value.tolist() == curve.value.tolist()


def test_prevalence_undoes_the_thinning_of_negatives():
    y, score = shapes.normal(np.random.default_rng(0), 300_000, 0.01)
    kept = y | (np.random.default_rng(1).random(len(y)) < 0.1)
    # Six figures must hold at once, so each gets a wide interval.
    options = {"prevalence": 0.01, "confidence": 0.999, "random_state": 0}
    found = assess_threshold(y[kept], score[kept], **options)
    live = at_threshold(y, score, found.point.threshold)
    for name, (low, high) in found.intervals.items():
        assert low < found.expected[name] < high
        assert low < getattr(live, name) < high


def test_the_assessment_follows_the_objective():
    amounts = np.random.default_rng(0).choice([10, 50], len(Y))
    for objective in "f1", Cost(1, 30), Cost(1, amounts):
        found = assess_threshold(Y, SCORE, objective=objective, n_resamples=40, random_state=0)
        assert found.point == best_threshold(Y, SCORE, objective=objective)
        assert 0 < found.point.value - found.expected["value"] < 0.2
        assert found.expected["mcc"] == found.expected_mcc != found.expected["value"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "recall"}, "flagging every row"),
        ({"objective": "recall", "min_recall": 0.5, "max_fpr": 1}, "flagging every row"),
        ({"objective": "precision", "max_flagged": 0.1}, "Add min_recall"),
        ({"objective": "auc"}, "objective must be one of"),
        ({"objective": len}, "objective must be one of"),
        ({"objective": Cost(1, [1, 2])}, "4000 rows but Cost's fn has 2"),
        ({"prevalence": 0}, "strictly between"),
        ({"prevalence": 5}, "Write 5% as 0.05"),
        ({"smooth": "yes"}, "True or False"),
    ],
)
def test_bad_choices(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        best_threshold(Y, SCORE, **options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Cost(-1, 1), "not negative"),
        (lambda: Cost(1, [3, -2]), "row 1 is -2"),
        (lambda: Cost(1, [3, np.nan]), "missing value .* row 1"),
        (lambda: Cost(1, pd.Series([3, None], dtype="Int64")), "missing value .* row 1"),
        (lambda: Cost(math.inf, 1), "finite"),
        (lambda: Cost(0, 0), "both 0"),
        (lambda: Cost("1", 1), "must be a number"),
        (lambda: FBeta(0), "positive"),
        (lambda: FBeta("2"), "must be a number"),
    ],
)
def test_bad_objectives(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize("weights", [[1e300, 1e300], [1e170, 1e-170], [1e-170, 1e170]])
@pytest.mark.parametrize("function", [best_threshold, threshold_curve])
def test_a_prevalence_beyond_float64_is_refused(weights, function):
    with pytest.raises(ValueError, match="Scale sample_weight"):
        function([0, 1], [1, 2], sample_weight=weights, prevalence=1e-9)


@pytest.mark.filterwarnings("ignore:The estimate is unreliable")
def test_an_assessment_of_amounts_that_cost_nothing():
    found = assess_threshold(Y, SCORE, objective=Cost(0, 1 - Y), n_resamples=5, random_state=0)
    assert (found.point.threshold, found.expected["flagged"]) == (math.inf, 0)
