"""Narrowing's shortcuts and fallbacks: pieces, scattered survivors, and giving up."""

import re
import tracemalloc

import numpy as np
import pytest
import shapes
from routes import assert_same, by_sorting, each_choice, each_type, spy_on

from boostmetrics import best_threshold
from boostmetrics._engine import bins, constants, narrow, search

pytestmark = [
    pytest.mark.filterwarnings("ignore:y_true has only one class"),
    pytest.mark.usefixtures("warm"),
]


@pytest.mark.parametrize("n_jobs", [1, 3])
@each_type
@each_choice
def test_few_rows_are_sorted(monkeypatch, n_jobs, dtype, weighting, options):
    y, score, weights = shapes.make("rare", 400_000, 0, dtype, weighting)
    expected = by_sorting(y, score, sample_weight=weights, **options)
    monkeypatch.setattr(constants, "ROWS_PER_THREAD", 100_000)
    searches = spy_on(monkeypatch, search, "narrow")
    assert_same(best_threshold(y, score, sample_weight=weights, n_jobs=n_jobs, **options), expected)
    (ordered,) = searches
    assert len(ordered.scores) < len(y) / 6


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
def test_a_bad_last_row_is_found_in_any_bin(route, score, column, value, message):
    y, scores, weights = columns = shapes.make("rare", 300_001, weighting="fractional")
    scores[-1] = score
    columns[column][-1] = value
    for given_weights in [weights] if column == 2 else [weights, None]:
        with pytest.raises(ValueError, match=message):
            best_threshold(y, scores, sample_weight=given_weights)


def test_labels_of_minus_one_but_not_mixed_with_zero(route):
    y, score, _ = shapes.make("rare", 2 * constants.PIECE)
    assert best_threshold(2 * y - 1, score) == best_threshold(y, score)
    y[: constants.PIECE] = 2 * y[: constants.PIECE] - 1
    with pytest.raises(ValueError, match="y_true"):
        best_threshold(y, score)


@pytest.mark.parametrize("heavy", [np.s_[:], np.s_[-3:]], ids=["all", "outside the sample"])
def test_weights_that_overflow_are_refused_in_large_inputs(heavy):
    y, score, weights = shapes.make("rare", 300_000, weighting="equal")
    weights[heavy] = 1e308
    with pytest.raises(ValueError, match="sample_weight"):
        best_threshold(y, score, sample_weight=weights)


@pytest.mark.parametrize("options", [{}, {"smooth": True}, {"smooth": True, "prevalence": 0.1}])
@pytest.mark.parametrize("weighting", ["none", "fractional"])
def test_survivors_in_several_stretches(monkeypatch, weighting, options):
    y, score, weights = shapes.make("noise", 200_000, 3, weighting=weighting)
    expected = by_sorting(y, score, sample_weight=weights, **options)
    monkeypatch.setattr(constants, "SCATTERED_SHARE", 0)
    monkeypatch.setattr(constants, "MIN_ROWS_TO_NARROW_AGAIN", np.inf)
    searches = spy_on(monkeypatch, search, "narrow")
    assert_same(best_threshold(y, score, sample_weight=weights, **options), expected)
    assert len(searches[0]._stretches[0]) > 1


@pytest.mark.parametrize("shape", ["flat", "alternating"])
@pytest.mark.parametrize("weighting", ["none", "equal"])
@pytest.mark.parametrize("n_rows", [300_000, 400_000])
def test_rows_that_resist_pruning_are_sorted_in_linear_memory(
    monkeypatch, shape, weighting, n_rows
):
    y, score, weights = shapes.make(shape, n_rows, weighting=weighting)
    expected = by_sorting(y, score, sample_weight=weights)
    assert_same(best_threshold(y, score, sample_weight=weights), expected)
    searches = spy_on(monkeypatch, narrow, "SortedRows")
    tracemalloc.start()
    best_threshold(y, score, sample_weight=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(searches[0].scores) > len(y) / 4
    assert peak < 90 * len(y)


@pytest.mark.parametrize("seed", range(10))
def test_noise_is_not_taken_for_resistance(monkeypatch, seed):
    searches = spy_on(monkeypatch, narrow, "gather")
    best_threshold(*shapes.make("noise", 300_000, seed)[:2])
    assert len(searches[0].scores) < 150_000


@pytest.mark.parametrize("options", [{}, {"smooth": True}, {"min_recall": 0.3}], ids=str)
@pytest.mark.parametrize("weighting", ["none", "fractional"])
@pytest.mark.parametrize("shape", ["noise", "two peaks"])
def test_many_survivors_are_narrowed_again(monkeypatch, shape, weighting, options):
    y, score, weights = shapes.make(shape, 400_000, 1, weighting=weighting)
    expected = by_sorting(y, score, sample_weight=weights, **options)
    monkeypatch.setattr(constants, "MIN_ROWS_TO_NARROW_AGAIN", 500)
    gathered = spy_on(monkeypatch, narrow, "gather")
    assert_same(best_threshold(y, score, sample_weight=weights, **options), expected)
    assert len(gathered[-1].scores) < 0.7 * len(gathered[0].scores)


def test_the_first_pass_is_vectorised():
    import numba

    if numba.config.BOUNDSCHECK:
        pytest.skip("Bounds checks keep a loop from being vectorised.")
    place = numba.njit(error_model="numpy")(bins._place.__wrapped__)
    scores, numbers = np.zeros(99, np.float32), np.array([1, 9, 1, 0], np.int32)
    assert place(scores, scores, 0, 0.0, numbers, np.empty(99, np.uint16)) == 99
    assert re.search(r"store <\d+ x i16>", place.inspect_llvm(place.signatures[0]))
