"""Which round a stopper takes for the best."""

import math

import numpy as np
import pytest

from boostmetrics import OperatingPoint
from boostmetrics._choosing.tuned import Tuned
from boostmetrics._training.stopping import Stopper

UNMET = None


def best_after_each(merits, smooth, min_delta=0.0):
    stopper, bests = Stopper(smooth, min_delta), []
    for index, merit in enumerate(merits):
        met = merit is not UNMET
        stopper.add(Tuned(OperatingPoint(0.5, 1, 1, 1, 1), merit if met else 0.0, met))
        assert stopper.rounds_since_best == index - stopper.best_index
        bests.append(stopper.best_index)
    return bests


def test_exact_takes_the_earliest_of_the_highest_rounds():
    merits = [0.2, 0.5, 0.4, 0.5, math.nextafter(0.5, 1), 0.6]
    assert best_after_each(merits, smooth=False) == [0, 1, 1, 1, 1, 5]


def test_min_delta_is_counted_from_the_best_round():
    assert best_after_each([0.2, 0.26, 0.32, 0.38], False, min_delta=0.1) == [0, 0, 2, 2]
    rising = np.arange(60) / 1000
    assert set(best_after_each(rising, True, min_delta=0.0145)[19:]) == {19, 34, 49}


@pytest.mark.parametrize("smooth", [False, True])
def test_a_round_that_meets_no_limit_never_beats_one_that_does(smooth):
    assert best_after_each([UNMET, UNMET, -0.3, UNMET, -0.2], smooth) == [0, 1, 2, 2, 4]


def test_smooth_prefers_a_good_stretch_to_a_lucky_round():
    merits = np.repeat([0.3, 0.45, 0.3, 0.35, 0.3], [30, 1, 30, 20, 30])
    assert best_after_each(merits, smooth=False)[-1] == 30
    assert best_after_each(merits, smooth=True)[-1] == 80


def test_smooth_gives_luck_in_the_first_rounds_no_hold():
    assert best_after_each([0.34] + [0.3] * 50, smooth=True)[-1] == 19


def test_smooth_never_keeps_a_round_that_collapsed():
    assert best_after_each([0.5] * 5 + [0.1] * 40, smooth=True)[-1] == 4
    # The mean still rises here, as the collapse replaces an even worse first round.
    assert best_after_each([0.0] + [0.5] * 19 + [0.2], smooth=True)[-1] == 19


@pytest.mark.parametrize("seed", range(5))
def test_smooth_takes_the_end_of_the_best_twenty_rounds(seed):
    noise = np.random.default_rng(seed).uniform(0, 0.02, 200)
    merits = 0.4 - ((np.arange(200) - 90) / 400) ** 2 + noise
    means = [merits[end - 19 : end + 1].mean() for end in range(19, 200)]
    bests = best_after_each(merits, smooth=True)
    assert bests[-1] == 19 + np.argmax(means)
    assert all(bests[index] in (index, bests[index - 1]) for index in range(1, 200))
