"""Where the tail is long, NumPy sorts only the rows of a few bins, and the answer is the same."""

import math

import numpy as np
import pytest
import shapes
from hypothesis import given
from hypothesis import strategies as st
from routes import (
    Route,
    assert_same,
    by_sorting,
    each_choice,
    each_type,
    limit_sets,
    samples,
    spy_on,
)

from boostmetrics import Cost, FBeta, best_threshold
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._engine import constants, numpy_bins, sums
from boostmetrics._thresholds.search import tune

pytestmark = pytest.mark.filterwarnings("ignore::boostmetrics.ThresholdWarning")


@each_type
@each_choice
def test_few_rows_are_sorted(monkeypatch, dtype, weighting, options):
    y, score, weights = shapes.make("rare", 150_000, 0, dtype, weighting)
    expected = by_sorting(y, score, sample_weight=weights, **options)
    monkeypatch.setattr(constants, "MAX_TAIL", 0)
    monkeypatch.setattr(constants, "MAX_WEIGHTED_TAIL", 0)
    narrowed = spy_on(monkeypatch, numpy_bins, "narrow")
    assert_same(best_threshold(y, score, sample_weight=weights, **options), expected)
    (ordered,) = narrowed
    assert len(ordered.scores) < len(y) / 6


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("weighting", ["none", "equal"])
@pytest.mark.parametrize(("share", "distance"), [(0.03, 1.0), (0.5, 2.0), (0.9, 2.0)])
def test_weak_models_and_even_classes_come_here(monkeypatch, share, distance, weighting, smooth):
    rng = np.random.default_rng(0)
    y, score = shapes.normal(rng, 150_000, share, distance)
    options = {"sample_weight": shapes.WEIGHTS[weighting](rng, len(y)), "smooth": smooth}
    expected = by_sorting(y, score, **options)
    narrowed = spy_on(monkeypatch, numpy_bins, "narrow")
    assert_same(best_threshold(y, score, **options), expected)
    assert len(narrowed[0].scores) < len(y) / 2


@given(
    samples,
    st.sampled_from(["mcc", "f1", "balanced_accuracy", FBeta(3), Cost(1, 4)]),
    limit_sets | st.just({}),
    st.booleans(),
    st.sampled_from([None, 0.02]),
)
def test_any_choice_gives_the_same_answer_and_merit(sample, objective, limits, smooth, prevalence):
    rows, choice = read_rows(*sample)[0], read_choice(objective, smooth, prevalence, **limits)
    expected = tune(rows, choice, 1)
    with pytest.MonkeyPatch.context() as patch:
        route = Route("NumPy's bins", patch)
        found = tune(rows, choice, 1)
        route.assert_ran()
    assert_same(found.point, expected.point)
    assert found[1:3] == pytest.approx(expected[1:3], abs=1e-12)


@pytest.mark.parametrize("weighting", ["equal", "fractional", "wide"])
def test_a_light_slot_beside_a_heavy_one_does_not_drift(weighting):
    weights = shapes.WEIGHTS[weighting](np.random.default_rng(0), 200_000)
    weights[::2] *= 1e30
    found = sums.sums_by_slot(np.arange(len(weights), dtype=np.uint16) % 2, weights, 3)
    expected = [math.fsum(weights[::2]), math.fsum(weights[1::2]), 0]
    assert found == pytest.approx(expected, rel=2.0**-52, abs=0)
