"""NumPy sorts only the tail, and the answer is that of sorting every row."""

import math
from fractions import Fraction

import numpy as np
import oracle
import pytest
import shapes
from checks import assert_is_cut
from hosts import LGB, XGB, both_hosts, logger, make_part
from hypothesis import given
from hypothesis import strategies as st
from routes import assert_same, by_sorting, each_choice, each_type, limit_sets, samples, spy_on

from boostmetrics import Cost, FBeta, best_threshold
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._engine import constants, search, sums, tail
from boostmetrics._thresholds.search import tune

pytestmark = pytest.mark.filterwarnings("ignore::boostmetrics.ThresholdWarning")


@pytest.fixture
def sorted_sizes(monkeypatch):
    """Gives the number of rows in each tail so far, and in each sort of all rows."""
    tails, whole = (spy_on(monkeypatch, module, "SortedRows") for module in (tail, search))
    return lambda: tuple([len(each.scores) for each in sorts] for sorts in (tails, whole))


def allow_any_tail(patch):
    for name, value in ("MIN_ROWS_FOR_TAIL", 0), ("MIN_SAMPLE_STEP", 1), ("SAMPLE_SIGMAS", 0):
        patch.setattr(constants, name, value)
    patch.setattr(tail, "largest_tail", lambda rows: 1)


@each_type
@each_choice
def test_one_short_tail_gives_the_answer(sorted_sizes, dtype, weighting, options):
    y, score, weights = shapes.make("rare", 200_000, 0, dtype, weighting)
    point = best_threshold(y, score, sample_weight=weights, **options)
    tails, whole = sorted_sizes()
    assert (len(tails), whole) == (1, [])
    assert tails[0] < len(y) / 5
    assert_same(point, by_sorting(y, score, sample_weight=weights, **options))


@pytest.mark.parametrize("weighting", ["none", "whole", "equal"])
def test_a_tail_agrees_with_the_oracle(sorted_sizes, weighting):
    y, score, weights = shapes.make("rare", 60_000, 1, weighting=weighting)
    score = score.round(2)
    assert_is_cut(best_threshold(y, score, sample_weight=weights), oracle.best(y, score, weights))
    assert sorted_sizes()[1] == []


@given(
    samples,
    st.sampled_from(["mcc", "f1", "balanced_accuracy", "precision", FBeta(3), Cost(1, 4)]),
    limit_sets | st.just({}),
    st.booleans(),
    st.sampled_from([None, 0.02]),
    st.floats(1e-4, 0.9),
)
def test_any_hint_gives_the_same_answer(sample, objective, limits, smooth, prevalence, fpr):
    limits = {**limits, "min_recall": 0.25} if objective == "precision" else limits
    rows = read_rows(*sample)[0]
    choice = read_choice(objective, smooth and objective != "precision", prevalence, **limits)
    expected = tune(rows, choice, 1)
    with pytest.MonkeyPatch.context() as patch:
        allow_any_tail(patch)
        tries = spy_on(patch, search, "_find_in_tail")
        found = tune(rows, choice, 1, hint=tail.Hint(fpr))
    assert len(tries) == 1
    assert_same(found.point, expected.point)
    assert found[1:3] == pytest.approx(expected[1:3], abs=1e-12)


def test_a_hint_that_is_too_short_costs_one_more_tail(sorted_sizes):
    rows, hint = read_rows(*shapes.make("rare", 200_000))[0], tail.Hint(0.002)
    first, second = (tune(rows, read_choice(), 1, hint=hint) for _ in range(2))
    tails, whole = sorted_sizes()
    assert (len(tails), whole) == (3, [])
    assert first == second
    assert_same(first.point, by_sorting(rows.labels, rows.scores))


def test_a_better_cut_below_the_floor_is_found(sorted_sizes):
    y, score, _ = shapes.make("rare", 200_000)
    y[:9000], score[:9000] = 1, 0.9
    point = tune(read_rows(y, score)[0], read_choice(), 1, hint=tail.Hint(0.05)).point
    assert sorted_sizes()[0]
    assert point.threshold == 0.9


@pytest.mark.parametrize(("share", "distance", "n_sampled"), [(0.03, 0, 1), (0.5, 3, 0)])
def test_no_tail_is_taken_where_it_cannot_pay(
    sorted_sizes, monkeypatch, share, distance, n_sampled
):
    rows = read_rows(*shapes.normal(np.random.default_rng(0), 70_000, share, distance))[0]
    sampled, hint = spy_on(monkeypatch, tail, "Tails"), tail.Hint()
    for _ in range(2):  # The second time, the hint spares even the sample.
        tune(rows, read_choice(), 1, hint=hint)
    assert (sorted_sizes(), len(sampled)) == (([], [70_000] * 2), n_sampled)


@both_hosts
@pytest.mark.parametrize("smooth", [False, True])
def test_a_training_guesses_once_and_logs_the_same_points(host, monkeypatch, smooth):
    def history():
        log, params = logger(host), {XGB: {"max_depth": 6}, LGB: {"num_leaves": 31}}[host]
        metric = host.ours.MCCMetric(smooth=smooth)
        host.train(log, rounds=12, sets={"valid": valid}, params=params, metric=metric)
        return log.history

    valid = make_part(60_000, 5)
    monkeypatch.setattr(constants, "MAX_TAIL", 0.9)
    guesses = spy_on(monkeypatch, tail.Tails, "guess_fpr")
    found = spy_on(monkeypatch, search, "_find_in_tail")
    with_tails = history()
    assert len(guesses) == 1
    assert sum(each is not None for each in found) > 6
    monkeypatch.setattr(constants, "MIN_ROWS_FOR_TAIL", math.inf)
    assert with_tails == history()


@pytest.mark.parametrize("weighting", ["equal", "fractional", "wide"])
@pytest.mark.parametrize("scale", [1e-310, 1, 1e290])
def test_the_weight_below_a_floor_does_not_drift(weighting, scale):
    weights = shapes.WEIGHTS[weighting](np.random.default_rng(0), 150_001) * scale
    true = math.fsum(weights)
    assert abs(Fraction(sums.sum_without_drift(weights)) - Fraction(true)) <= math.ulp(true)


@pytest.mark.parametrize("total", [1e-312, 1.7e308])
def test_weights_at_the_ends_of_float64(total):
    y, score, _ = shapes.make("rare", 60_000)
    with np.errstate(all="raise"):
        weighted = best_threshold(y, score, sample_weight=np.full(len(y), total / len(y)))
    assert weighted.threshold == best_threshold(y, score).threshold
