"""The pruned search's shortcuts and fallbacks: the window, deep levels, and giving up."""

import math
import tracemalloc

import numpy as np
import oracle
import pytest
import shapes
from checks import assert_is_cut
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

from boostmetrics import best_threshold
from boostmetrics._engine import tuning as shared_tuning
from boostmetrics._engine.pruned import levels, tuning
from boostmetrics._engine.pruned.forecast import Forecast

pytestmark = pytest.mark.filterwarnings("ignore:y_true has only one class")


@pytest.mark.parametrize("n_jobs", [1, 3])
@each_type
@each_choice
def test_a_real_forecast_settles_the_search(warm, monkeypatch, n_jobs, dtype, weighting, options):
    y, score, weights = shapes.make("rare", 400_000, 0, dtype, weighting)
    expected = by_sorting(y, score, sample_weight=weights, **options)
    monkeypatch.setattr(shared_tuning, "ROWS_PER_THREAD", 100_000)
    windows = spy_on(monkeypatch, levels, "narrow")
    searches = spy_on(monkeypatch, levels, "PrunedRows")
    assert_same(best_threshold(y, score, sample_weight=weights, n_jobs=n_jobs, **options), expected)
    assert 0 < windows[0].inside.n_rows < len(y) / 3
    assert [found.is_done for found in searches] == [True]


def test_a_window_that_misses_costs_a_second_search(warm, monkeypatch):
    y, score, _ = shapes.make("rare", 2**18)
    # The sample takes the first 16 rows of every 512. Elsewhere the best cut is far lower.
    unsampled = np.arange(len(y)) % 512 >= 16
    y[unsampled] = score[unsampled] > -1
    searches = spy_on(monkeypatch, levels, "PrunedRows")
    assert_same(best_threshold(y, score), by_sorting(y, score))
    assert [found.is_done for found in searches] == [False, True]


@given(
    samples,
    st.just({}) | limit_sets,
    st.lists(st.floats(0, 1), max_size=6),
    st.integers(0, 6),
    st.sampled_from([1, 3]),
)
def test_any_forecast_gives_the_same_answer(sample, limits, quantiles, window, n_jobs):
    y, score, weights = sample
    ordered = np.sort(score)
    edges = sorted((float(ordered[int(at * (len(y) - 1))]) for at in quantiles), reverse=True)
    plan = Forecast(np.array([*edges, -np.inf]), min(window, len(edges)), 0.0, 0)
    expected = oracle.best(*sample, **limits)
    with pytest.MonkeyPatch.context() as patch:
        Route("pruned in threads", patch)
        patch.setattr(tuning, "MIN_ROWS_FOR_WINDOW", 0)
        patch.setattr(levels, "forecast", lambda *_: plan)
        windows = spy_on(patch, levels, "narrow")
        try:
            point = best_threshold(y, score, sample_weight=weights, n_jobs=n_jobs, **limits)
        except ValueError:
            point = None
    assert windows[-1] is not None
    assert (point is None) == (expected is None)
    if expected:
        assert_same(point, by_sorting(y, score, sample_weight=weights, **limits))
        assert_is_cut(point, expected)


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
def test_a_bad_last_row_is_found_on_any_side_of_the_window(warm, score, column, value, message):
    y, scores, weights = columns = shapes.make("rare", 300_001, weighting="fractional")
    scores[-1] = score
    columns[column][-1] = value
    with pytest.raises(ValueError, match=message):
        best_threshold(y, scores, sample_weight=weights)


def test_labels_of_minus_one_use_the_window(warm, monkeypatch):
    y, score, _ = shapes.make("rare", 300_000)
    expected = best_threshold(y, score)
    windows = spy_on(monkeypatch, levels, "narrow")
    assert best_threshold(2 * y - 1, score) == expected
    assert [found is not None for found in windows] == [True]


@pytest.mark.parametrize("heavy", [np.s_[:], np.s_[-3:]], ids=["all", "outside the sample"])
def test_weights_that_overflow_are_refused_in_large_inputs(warm, heavy):
    y, score, weights = shapes.make("rare", 300_000, weighting="equal")
    weights[heavy] = 1e308
    with pytest.raises(ValueError, match="sample_weight"):
        best_threshold(y, score, sample_weight=weights)


def test_the_test_shapes_reach_deep_levels(monkeypatch):
    Route("pruned in threads", monkeypatch)
    y, score, _ = shapes.make("nested", 1025)
    best_threshold(y, score, n_jobs=3)  # A spy cannot be compiled, so that happens first.
    refinements = spy_on(monkeypatch, levels, "refine")
    best_threshold(y, score, n_jobs=3)
    assert len(refinements) >= 3


@pytest.mark.parametrize("shape", ["flat", "alternating"])
@pytest.mark.parametrize("weighting", ["none", "equal"])
def test_rows_that_resist_pruning_are_sorted_in_linear_memory(warm, monkeypatch, shape, weighting):
    y, score, weights = shapes.make(shape, 300_000, weighting=weighting)
    expected = by_sorting(y, score, sample_weight=weights)
    assert best_threshold(y, score, sample_weight=weights) == expected
    sorts = spy_on(monkeypatch, levels, "SortedRows")
    tracemalloc.start()
    best_threshold(y, score, sample_weight=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(sorts) == 1
    assert peak < 80 * len(y)


@pytest.mark.parametrize("seed", range(10))
def test_noise_is_not_taken_for_resistance(warm, monkeypatch, seed):
    searches = spy_on(monkeypatch, levels, "prune")
    best_threshold(*shapes.make("noise", 300_000, seed)[:2])
    assert searches[0].is_done


def test_a_level_with_too_many_cells_leaves_some_for_later(monkeypatch):
    y, score, _ = shapes.make("flat", 400_000)
    expected = by_sorting(y, score)
    Route("pruned in threads", monkeypatch)
    best_threshold(y[:9], score[:9], n_jobs=3)
    seen = spy_on(monkeypatch, levels, "prune_level")
    assert_same(best_threshold(y, score, n_jobs=3), expected)
    most = max(level.n_next_bins for level in seen)
    assert tuning.MAX_LEVEL_BINS <= most < math.ceil(1.5 * tuning.MAX_LEVEL_BINS)
