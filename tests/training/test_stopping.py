"""Which round a stopper takes for the best."""

import math

import numpy as np
import oracle
import pytest
from sklearn.metrics import brier_score_loss
from workers import on_cluster

from boostmetrics import OperatingPoint
from boostmetrics._core.labels import read_rows
from boostmetrics._thresholds.tuned import Tuned
from boostmetrics._training.brier import Loss, relative_loss
from boostmetrics._training.stopping import Stopper

UNMET = None


def best_after_each(merits, smooth, min_delta=0.0, losses=None):
    stopper, bests = Stopper(smooth, min_delta), []
    for index, merit in enumerate(merits):
        met, loss = merit is not UNMET, None if losses is None else losses[index]
        stopper.add(Tuned(OperatingPoint(0.5, 1, 1, 1, 1), merit if met else 0.0, met, loss=loss))
        if losses is None:
            assert stopper.rounds_without_progress == index - stopper.best_index
        bests.append(stopper.best_index)
    return bests


def test_exact_takes_the_earliest_of_the_highest_rounds():
    merits = [0.2, 0.5, 0.4, 0.5, math.nextafter(0.5, 1), 0.6]
    assert best_after_each(merits, smooth=False) == [0, 1, 1, 1, 1, 5]


def test_min_delta_is_counted_from_the_best_round():
    assert best_after_each([0.2, 0.26, 0.32, 0.38], False, min_delta=0.1) == [0, 0, 2, 2]
    rising = np.arange(60) / 1000
    assert set(best_after_each(rising, True, min_delta=0.0145)[19:]) == {0, 25, 40, 55}


@pytest.mark.parametrize("smooth", [False, True])
def test_a_round_that_meets_no_limit_never_beats_one_that_does(smooth):
    assert best_after_each([UNMET, UNMET, -0.3, UNMET, -0.2], smooth) == [0, 1, 2, 2, 4]


def test_smooth_prefers_a_good_stretch_to_a_lucky_round():
    merits = np.repeat([0.3, 0.45, 0.3, 0.35, 0.3], [30, 1, 30, 20, 30])
    assert best_after_each(merits, smooth=False)[-1] == 30
    assert best_after_each(merits, smooth=True)[-1] == 80


def test_smooth_goes_on_while_the_loss_falls_and_stops_where_it_rises():
    losses = [Loss(0.7 + abs(index - 30) / 100, False) for index in range(60)]
    assert best_after_each([0.34] + [0.3] * 59, smooth=True, losses=losses)[-1] == 30


def test_a_loss_of_margins_is_not_compared_with_one_of_probabilities():
    losses = [Loss(0.5, False), Loss(0.9, True), Loss(0.8, True)]
    assert best_after_each([0.3, 0.31, 0.3], smooth=True, losses=losses) == [0, 1, 2]


@pytest.mark.parametrize("weights", [None, np.arange(1000) % 4 / 2])
def test_the_loss_is_the_brier_score_after_matching_the_mean(weights, monkeypatch):
    monkeypatch.setattr("boostmetrics._engine.constants.CACHED_ROWS", 256)
    rng = np.random.default_rng(0)
    margins = rng.normal(-1, 1, 1000)
    scores = 1 / (1 + np.exp(-margins))
    y = rng.random(1000) < scores / 3
    share, mean = (np.average(each, weights=weights) for each in (y, scores))
    odds = scores * share / mean / ((1 - scores) * (1 - share) / (1 - mean))
    plain = brier_score_loss(y, np.full(1000, share), sample_weight=weights)
    expected = pytest.approx(
        brier_score_loss(y, odds / (1 + odds), sample_weight=weights) / plain, 1e-5
    )
    assert relative_loss(read_rows(y, scores, weights)[0]) == (expected, False)
    rows, parts = read_rows(y, margins, weights)[0], [np.s_[:0], np.s_[:300], np.s_[300:]]
    found, _ = on_cluster(3, lambda own: relative_loss(rows.take(parts[own.rank]), own.combine))
    assert found == [(expected, True)] * 3


def test_smooth_never_keeps_a_round_that_collapsed():
    falling = [Loss(1 - index / 20, False) for index in range(45)]
    assert best_after_each([0.5] * 5 + [0.1] * 40, smooth=True, losses=falling)[-1] == 4
    # A slow decline is measured from the highest mean, not from the one that was last accepted.
    sliding = 0.5 - np.arange(45) * 0.011
    assert best_after_each(sliding, smooth=True, losses=falling)[-1] == 4


@pytest.mark.parametrize("seed", range(5))
def test_smooth_takes_the_end_of_the_best_twenty_rounds(seed):
    noise = np.random.default_rng(seed).uniform(0, 0.02, 200)
    merits = 0.4 - ((np.arange(200) - 90) / 400) ** 2 + noise
    means = [merits[end - 19 : end + 1].mean() for end in range(19, 200)]
    bests = best_after_each(merits, smooth=True)
    assert bests[-1] == 19 + np.argmax(means)
    assert all(bests[index] in (index, bests[index - 1]) for index in range(1, 200))


def waited_after_each(merits, losses, min_delta=0.0):
    stopper, waited = Stopper(False, min_delta), []
    for merit, loss in zip(merits, losses, strict=True):
        stopper.add(Tuned(OperatingPoint(0.5, 1, 1, 1, 1), merit, True, loss=Loss(loss, False)))
        waited.append(stopper.rounds_without_progress)
    return waited, stopper.best_index


def test_a_new_lowest_loss_restarts_the_patience_but_is_not_the_best_round():
    merits, losses = [0.5, 0.4, 0.4, 0.4, 0.4, 0.4], [0.9, 0.8, 0.85, 0.7, 0.7, 0.75]
    assert waited_after_each(merits, losses) == ([0, 0, 1, 0, 1, 2], 0)
    assert waited_after_each(merits, losses, min_delta=0.15) == ([0, 1, 2, 0, 1, 2], 0)


def test_nothing_is_waited_for_once_the_value_cannot_rise():
    assert waited_after_each([0.5, 1, 1, 1], [0.9, 0.8, 0.7, 0.6]) == ([0, 0, 1, 2], 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("as_margins", [False, True])
def test_the_loss_of_many_rows_is_the_oracles(dtype, as_margins):
    rng = np.random.default_rng(0)
    margins = rng.normal(-2, 2, 70_001)
    scores = 1 / (1 + np.exp(-margins))
    y = rng.random(len(scores)) < scores / 5
    rows = read_rows(y, (margins if as_margins else scores).astype(dtype))[0]
    expected = pytest.approx(oracle.brier(y, scores) / y.var(), rel=5e-7), as_margins
    assert relative_loss(rows) == expected


def test_workers_agree_on_margins_if_only_one_of_them_knows():
    rng = np.random.default_rng(0)
    rows = read_rows(rng.random(600) < 0.2, rng.random(600))[0]
    parts = np.s_[:300], np.s_[300:]
    found, _ = on_cluster(
        2, lambda own: relative_loss(rows.take(parts[own.rank]), own.combine, own.rank == 0)
    )
    assert found == [(pytest.approx(relative_loss(rows, None, True).value, 1e-6), True)] * 2


def test_the_rating_is_what_a_round_was_judged_by():
    stopper, ratings = Stopper(smooth=True), []
    for merit, met, loss in (0.0, False, 0.9), (0.2, True, 0.8), (0.4, True, 0.7):
        stopper.add(Tuned(OperatingPoint(0.5, 1, 1, 1, 1), merit, met, loss=Loss(loss, False)))
        ratings.append(stopper.rating)
    assert ratings == pytest.approx([math.nan, 0.2 - 1.6, 0.3 - 1.4], nan_ok=True)
