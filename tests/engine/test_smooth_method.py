"""Smoothing, against a slow version of the method that docs/evidence.md describes."""

import math

import numpy as np
import pytest
from scipy.special import ndtr

from boostmetrics import Cost, at_threshold, best_threshold, mcc
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._thresholds.search import tune


def slow_mcc(tp, fp, pos, neg):
    root = math.sqrt(max(pos * neg * (tp + fp) * (pos + neg - tp - fp), 0))
    return (tp * neg - fp * pos) / root if root > 1e-6 else 0.0


FORMULAS = {
    "mcc": slow_mcc,
    "f1": lambda tp, fp, pos, neg: 2 * tp / (tp + fp + pos),
    "balanced_accuracy": lambda tp, fp, pos, neg: (tp / pos + 1 - fp / neg) / 2,
    Cost(1, 6): lambda tp, fp, pos, neg: 1 - (fp + 6 * (pos - tp)) / min(neg, 6 * pos),
}


def slow_smooth(y, scores, weights, formula, max_flagged):
    """The threshold and the merit."""
    thresholds = [math.inf, *sorted(set(scores), reverse=True)]
    tp = np.array([weights[y & (scores >= cut)].sum() for cut in thresholds])
    fp = np.array([weights[~y & (scores >= cut)].sum() for cut in thresholds])
    shares = (tp + fp) / (tp + fp)[-1]
    cut_places = [math.log(share / (1 - share)) for share in shares.clip(1.2e-7, 1 - 1.2e-7)]

    def value_at(share):
        return formula(np.interp(share, shares, tp), np.interp(share, shares, fp), tp[-1], fp[-1])

    values = [value_at(share) for share in shares]
    allowed = [cut for cut in range(1, len(shares)) if shares[cut] <= (max_flagged or 1)]
    best = next(cut for cut in allowed if values[cut] > max(values[c] for c in allowed) - 1e-12)
    size = min(weights[rows].sum() ** 2 / (weights[rows] ** 2).sum() for rows in (y, ~y))
    reach, grid = 8 / size ** (2 / 3), []
    for step in range(-320, 320):
        place = (step + 0.5) / 20
        share = 1 / (1 + math.exp(-place))
        if value_at(share) > values[best] - reach:
            grid.append((place, value_at(share), int(np.argmax(shares >= share))))

    counted = [min(value, values[best]) for _, value, cut in grid if cut in allowed]
    merit = np.mean(sorted(counted + [values[best] - reach] * 40)[-40:])
    voters = [*grid, (cut_places[best], values[best], best)]
    peak, chance = max(value for _, value, _ in voters), max(values[0], values[-1])
    depth = min(reach * math.sqrt(1 - peak), peak - chance)
    if depth < 1e-9:
        return thresholds[best], merit
    votes = [max(value - peak + depth, 0) ** 2 for _, value, _ in voters]
    centre = np.average([place for place, _, _ in voters], weights=votes)
    least = max(values[best] - depth, chance) + 1e-9
    options = sorted({best} | {cut for *_, cut in grid if cut in allowed and values[cut] > least})
    return thresholds[min(options, key=lambda cut: abs(cut_places[cut] - centre))], merit


def sample(seed, n_positive, n_negative, distance):
    y = np.arange(n_positive + n_negative) < n_positive
    return y, np.random.default_rng(seed).normal(size=len(y)) + distance * y


@pytest.mark.parametrize("objective", FORMULAS, ids=str)
@pytest.mark.parametrize("seed", range(12))
def test_the_cut_and_the_merit_are_those_of_the_slow_version(objective, seed):
    y, scores = sample(seed, [5, 40, 150][seed % 3], 400, 2.0)
    scores = scores.round(1) if seed % 2 else scores
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(y)) if seed >= 6 else None
    budget = 0.08 if seed % 4 == 0 and objective in ("mcc", Cost(1, 6)) else None
    threshold, merit = slow_smooth(
        y, scores, np.ones(len(y)) if weights is None else weights, FORMULAS[objective], budget
    )
    choice = read_choice(objective, smooth=True, max_flagged=budget)
    tuned = tune(read_rows(y, scores, weights, None)[0], choice, 1)
    assert tuned.point.threshold == threshold
    if not (budget and objective == "mcc"):  # There, cuts without a positive MCC are out too.
        assert tuned.merit == pytest.approx(merit, abs=1e-7)


@pytest.mark.parametrize(("n_positive", "distance"), [(10, 2), (10, 4.5), (40, 2), (40, 3)])
def test_the_smooth_cut_scores_higher_on_the_population(n_positive, distance):
    def true_mcc(threshold):
        tp, fp = n_positive * ndtr(distance - threshold), 1000 * ndtr(-threshold)
        return mcc(tp=tp, fp=fp, fn=n_positive - tp, tn=1000 - fp)

    gains = []
    for seed in range(400):
        rows = sample(seed, n_positive, 1000, distance)
        smooth, exact = (best_threshold(*rows, smooth=smooth) for smooth in (True, False))
        gains.append(true_mcc(smooth.threshold) - true_mcc(exact.threshold))
    assert np.mean(gains) > 2 * np.std(gains) / 20


@pytest.mark.parametrize("objective", FORMULAS, ids=str)
@pytest.mark.parametrize("n_positive", [1, 5, 300])
def test_separated_classes_get_the_separating_cut(objective, n_positive):
    point = best_threshold(*sample(0, n_positive, 300, 20), objective=objective, smooth=True)
    assert point.fp == point.fn == 0


@pytest.mark.parametrize("objective", ["mcc", "f1", "recall"])
def test_a_binding_budget_is_used(objective):
    for seed in range(20):
        rows = sample(seed, 100, 2000, 2.5)
        point = best_threshold(*rows, objective=objective, smooth=True, max_flagged=0.01)
        assert 17 <= point.tp + point.fp <= 21


def test_a_loose_limit_changes_nothing():
    for seed in range(20):
        rows = sample(seed, 50, 1000, 2)
        free = best_threshold(*rows, smooth=True)
        budget = max(free.flagged, best_threshold(*rows).flagged)
        assert best_threshold(*rows, smooth=True, max_flagged=budget) == free


def test_the_unit_of_money_changes_nothing():
    y, scores = sample(0, 60, 1000, 2)
    for fn in 9.0, np.random.default_rng(1).lognormal(2, 1, len(y)):
        points = {
            best_threshold(y, scores, objective=Cost(unit, fn * unit), smooth=True)
            for unit in (1e-6, 1, 137.5)
        }
        assert points == {at_threshold(y, scores, next(iter(points)).threshold)}


def test_few_distinct_scores_earn_no_merit_for_a_broad_peak():
    y, scores = sample(0, 100, 2000, 2)
    coarse = (scores >= best_threshold(y, scores).threshold).astype(float)
    choice = read_choice(smooth=True)
    fine, flat = (tune(read_rows(y, s, None, None)[0], choice, 1) for s in (scores, coarse))
    assert flat.point.value >= fine.point.value
    assert flat.merit < fine.merit


@pytest.mark.parametrize("n_positives", [7, 100])
@pytest.mark.parametrize("objective", ["mcc", "f1"])
def test_one_extreme_weight_leaves_the_cut_near_the_best(objective, n_positives):
    y = np.arange(3000) < n_positives
    score, weights = np.random.default_rng(0).normal(size=3000) + 2.5 * y, np.ones(3000)
    weights[score.argmin()] = 3e9
    options = {"sample_weight": weights, "objective": objective}
    exact, smooth = (best_threshold(y, score, smooth=each, **options) for each in (False, True))
    assert smooth.value > 0.9 * exact.value
