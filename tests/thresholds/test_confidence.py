"""Limits that hold on the population."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest

from boostmetrics import Cost, at_threshold, best_threshold, threshold_curve
from boostmetrics._thresholds.confidence import proven


def sample(n_positive=200, n_negative=2000, distance=2.5):
    y = np.arange(n_positive + n_negative) < n_positive
    return y, np.random.default_rng(0).normal(size=len(y)) + distance * y


def confident(rows, **options):
    return best_threshold(*rows, limit_confidence=0.95, **options)


def most_misses(trials, rate, risk):
    """The most misses that prove a miss rate below `rate`, in rational arithmetic."""
    rate, chance = Fraction(rate), 0
    for misses in range(trials + 1):
        chance += math.comb(trials, misses) * rate**misses * (1 - rate) ** (trials - misses)
        if chance > risk:
            return misses - 1


@pytest.mark.parametrize(
    ("limits", "count", "trials", "rate", "risk"),
    [
        ({"min_recall": 0.9}, "fn", 200, "0.1", 0.05),
        ({"max_fpr": 0.05}, "fp", 2000, "0.05", 0.05),
        ({"max_flagged": 0.05}, "tp + fp", 2200, "0.05", 0.05),
        ({"max_fpr": 0.05, "min_recall": 0.01}, "fp", 2000, "0.05", 0.025),
    ],
)
def test_monotone_limits_get_the_exact_binomial_bound(limits, count, trials, rate, risk):
    curve = threshold_curve(*sample()).to_frame()
    is_proven = proven(curve.tp.to_numpy(), curve.fp.to_numpy(), limits, 0.05)
    assert curve.eval(count)[is_proven].max() == most_misses(trials, rate, risk)


def test_the_best_of_the_proven_cuts_is_chosen():
    curve = threshold_curve(*sample())
    best = np.argmax(curve.mcc * (curve.fn <= most_misses(200, "0.1", 0.05)))
    assert confident(sample(), min_recall=0.9).threshold == curve.thresholds[best]


def test_a_limit_that_cannot_be_broken_takes_no_share_of_the_risk():
    rows = sample()
    assert confident(rows, min_recall=0.9, max_fpr=1) == confident(rows, min_recall=0.9)
    assert confident(rows, max_fpr=1) == best_threshold(*rows)


# Each score's share of the rows and its chance of being positive, highest score first.
POPULATIONS = {
    "falling": (np.ones(400), np.linspace(0.95, 0.05, 400)),
    "just too low throughout": (np.ones(400), np.full(400, 0.599)),
    "rising and falling": (np.ones(400), np.tile(np.repeat([0.9, 0.29], 10), 20)),
    "poor at the top": (np.ones(400), np.repeat([0.3, 0.9, 0.1], [40, 120, 240])),
    "heavy ties": ([1, 30, 5, 30, 34], [1, 0.8, 0.1, 0.46, 0.1]),
}


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize(
    "limits",
    [
        {"min_precision": 0.6},
        {"min_recall": 0.7},
        {"max_fpr": 0.2},
        {"max_flagged": 0.3},
        {"min_precision": 0.6, "min_recall": 0.3, "max_flagged": 0.6},
    ],
    ids="+".join,
)
def test_no_proven_cut_breaks_a_limit_but_by_the_risk(population, limits):
    mass, chance = map(np.array, POPULATIONS[population])
    cells = np.array([mass * chance, mass * (1 - chance)]) / mass.sum()
    tp, fp = cells.cumsum(axis=1)
    rates = {"precision": tp / (tp + fp), "recall": tp / tp[-1], "fpr": fp / fp[-1]}
    rates["flagged"] = tp + fp
    is_broken = np.zeros(len(mass), bool)
    for name, limit in limits.items():
        is_broken |= (np.less if name.startswith("min") else np.greater)(rates[name[4:]], limit)

    n_runs, risk, n_errors, n_answers = 400, 0.2, 0, 0
    for drawn in np.random.default_rng(0).multinomial(500, cells.ravel(), n_runs):
        drawn = drawn.reshape(cells.shape)
        seen = np.flatnonzero(drawn.sum(axis=0))
        tp, fp = drawn.cumsum(axis=1)[:, seen]
        is_proven = proven(tp, fp, limits, risk)
        n_errors += (is_proven & is_broken[seen]).any()
        n_answers += is_proven.any()
    assert n_errors / n_runs <= risk + 2.5 * math.sqrt(risk * (1 - risk) / n_runs)
    if population == "falling":
        assert n_answers > 0.9 * n_runs


def test_one_tie_group_can_be_proven_precise():
    y, scores = np.repeat([1, 0, 1, 0], [90, 10, 20, 880]), np.repeat([1, 0], [100, 900])
    assert confident((y, scores), min_precision=0.7).threshold == 1


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("objective", ["mcc", "f1", Cost(1, 20), Cost(1, np.arange(2200) % 50)])
def test_every_objective_keeps_a_margin_and_true_counts(objective, smooth):
    y, scores = sample()
    point = confident((y, scores), objective=objective, smooth=smooth, max_flagged=0.05)
    assert 70 < point.tp + point.fp <= most_misses(2200, "0.05", 0.05)
    assert point == at_threshold(y, scores, point.threshold)


def test_prevalence_leaves_the_tests_of_each_class_as_they_are():
    options = {"objective": "recall", "max_fpr": 0.02}
    thinned = confident(sample(), prevalence=0.001, **options)
    assert thinned.threshold == confident(sample(), **options).threshold


def test_wide_integers_stay_apart():
    y, scores = sample()
    ranks = scores.argsort().argsort()
    wide = confident((y, ranks + 2**62), min_recall=0.9)
    assert wide.threshold == int(confident((y, ranks), min_recall=0.9).threshold) + 2**62


def test_flagging_nothing_is_an_answer_only_if_the_rows_could_prove_another():
    useless = sample(distance=0)[0], -sample()[1]
    assert confident(useless, objective=Cost(1, 2), max_flagged=0.05).threshold == math.inf
    few_useless = sample(20, 180, distance=-3)
    assert confident(few_useless, objective=Cost(1, 2), max_flagged=0.01).threshold == math.inf
    with pytest.raises(ValueError, match="would do"):
        confident(sample(20, 180), objective=Cost(1, 20), max_flagged=0.01)


@pytest.mark.parametrize(
    "limits",
    [
        {"min_recall": 0.99},
        {"min_precision": 0.9},
        {"max_fpr": 0.001},
        {"max_flagged": 0.005},
        {"min_recall": 0.7, "min_precision": 0.6},
    ],
    ids="+".join,
)
def test_what_an_error_offers_works(limits):
    y, scores = sample(40, 400)
    with pytest.raises(ValueError, match="440 rows with 40 positives") as error:
        confident((y, scores), **limits)
    offers = re.findall(r"(\w+)=([\d.e-]*\d)", str(error.value).split("support")[1])
    assert offers
    for name, offer in offers:
        assert confident((y, scores), **limits | {name: float(offer)}).tp > 0
    n_rows = int(re.search(r"About ([\d,]+) rows", str(error.value))[1].replace(",", ""))
    copies = math.ceil(1.2 * n_rows / 440)
    assert confident((np.tile(y, copies), np.tile(scores, copies)), **limits).tp > 0


def test_the_rows_needed_for_a_recall_are_the_textbook_number():
    with pytest.raises(ValueError, match=r"with 3[01]\d positives, would do"):  # 0.99**299 < 0.05
        confident(sample(40, 400), min_recall=0.99)


@pytest.mark.parametrize("limits", [{"min_recall": 1}, {"max_fpr": 0}, {"min_precision": 1}])
def test_no_rows_prove_perfection(limits):
    with pytest.raises(ValueError, match="would not help"):
        confident(sample(distance=20), **limits)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"limit_confidence": 95}, ValueError, "between 0 and 1"),
        ({"limit_confidence": 1}, ValueError, "between 0 and 1"),
        ({"limit_confidence": math.nan}, ValueError, "between 0 and 1"),
        ({"limit_confidence": "0.95"}, TypeError, "must be a number"),
        ({"max_flagged": None}, ValueError, "needs a limit"),
        ({"sample_weight": np.ones(2200)}, ValueError, "sample_weight"),
        ({"prevalence": 0.01}, ValueError, "max_flagged under prevalence"),
    ],
)
def test_what_cannot_be_guaranteed_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        best_threshold(*sample(), **{"limit_confidence": 0.95, "max_flagged": 0.1} | options)


def test_one_class_proves_nothing():
    with pytest.raises(ValueError, match="both classes"):
        confident(sample(n_positive=0), max_fpr=0.1)
