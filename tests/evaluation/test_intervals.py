"""How often the intervals hold, and what they say where the rows say little."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta, norm, t

from boostmetrics import Cost, FBeta, ThresholdWarning, best_threshold, compare, evaluate
from boostmetrics._core.groups import jackknife_variance

POPULATION = 400_000


def sample(rng, n_rows, share=0.05, noise=0.5):
    y = rng.random(n_rows) < share
    score = rng.normal(size=n_rows) + 2.5 * y
    return y, score > 1.9, score + rng.normal(0, noise, n_rows) > 1.9 + noise / 2


Y, NEW, OLD = sample(np.random.default_rng(0), 2000)


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_published_intervals(seed):
    found = evaluate([1] * 16, [1] * 13 + [0] * 3, random_state=seed).intervals["recall"]
    assert found == pytest.approx(beta.interval(0.95, 13.5, 3.5), abs=0.005)
    # Newcombe's interval for the paired table of Cavo et al. (2012).
    new, old = (np.repeat(own, [59, 6, 16, 80]) for own in ([1, 1, 0, 0], [1, 0, 1, 0]))
    paired = compare([1] * 161, new, old, random_state=seed)
    assert paired.intervals["accuracy"] == pytest.approx((-0.1186, -0.0046), abs=0.005)


def plain(rng, n_rows, **population):
    return *sample(rng, n_rows, **population), {}


def weighted(rng, n_rows):
    return *sample(rng, n_rows), {"sample_weight": rng.lognormal(0, 0.7, n_rows)}


def audit(rng, n_rows):
    y, new, old = sample(rng, n_rows, share=0.02)
    chance = np.where(new | old | (n_rows == POPULATION), 1, 0.02)
    kept = rng.random(n_rows) < chance
    return y[kept], new[kept], old[kept], {"sample_weight": 1 / chance[kept]}


def heavy_amounts(rng, n_rows):
    return *sample(rng, n_rows, share=0.3), {"objective": Cost(1000, rng.lognormal(4, 2, n_rows))}


def ten_classes(rng, n_rows):
    y, *others = rng.choice(10, (3, n_rows), p=np.arange(1, 11) / 55)
    new, old = (
        np.where(rng.random(n_rows) < p, y, o) for p, o in zip((0.7, 0.6), others, strict=True)
    )
    return y, new, old, {"labels": range(10)}


def days(rng, n_rows, first_days_share=0.0):
    day, y = np.arange(n_rows) // 50, rng.random(n_rows) < 0.1
    if n_rows < POPULATION:
        day[: int(first_days_share * n_rows)] = 0
    score = rng.normal(size=n_rows) + 2.5 * y + rng.normal(0, 0.6, n_rows)[day]
    return y, score > 1.9, score + rng.normal(0, 0.5, n_rows)[day] > 2.2, {"groups": day}


CASES = {
    "20 positives": (plain, 400),
    "60 rows": (partial(plain, share=0.02), 60),
    "like models": (partial(plain, noise=0.05), 150),
    "weights": (weighted, 400),
    "audit": (audit, 3000),
    "heavy amounts": (heavy_amounts, 600),
    "10 classes, some missing": (ten_classes, 60),
    "10 classes": (ten_classes, 500),
    "a dominant group": (partial(days, first_days_share=0.5), 3000),
}


@pytest.mark.filterwarnings("ignore:A few")
@pytest.mark.parametrize("case", CASES)
def test_coverage(case):
    def judged(y, new, old, options):
        both = compare(y, new, old, **options)
        figures = [*both.new.values.items(), *both.differences.items()]
        ends = [*both.new.intervals.values(), *both.intervals.values()]
        return [
            np.array([figure, *own]) / (len(y) if name == "cost" else 1)
            for (name, figure), own in zip(figures, ends, strict=True)
        ]

    (draw, n_rows), rng = CASES[case], np.random.default_rng(0)
    truths = np.array(judged(*draw(rng, POPULATION)))[:, 0]
    values, lows, highs = np.transpose([judged(*draw(rng, n_rows)) for _ in range(60)])
    is_missed = (truths[:, None] < lows) | (highs < truths[:, None])
    # Each figure alone is held to four standard errors below 95%.
    assert (is_missed.sum(axis=1) / np.isfinite(values).sum(axis=1)).max() < 0.17
    assert is_missed.sum() / np.isfinite(values).sum() < 0.09


@pytest.mark.filterwarnings("ignore::boostmetrics.ThresholdWarning")
@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(2, 4), st.booleans(), st.booleans())
def test_an_interval_has_width_and_stays_in_range(seed, n_rows, n_classes, weighted, grouped):
    rng = np.random.default_rng(seed)
    y, other = rng.integers(0, n_classes, (2, n_rows))
    new, old = np.where(rng.random((2, n_rows)) < 0.8, y, other)
    objectives = [FBeta(2), "balanced_accuracy", Cost(1, 5), Cost(2, rng.random(n_rows))]
    both = compare(
        *(y, new, old),
        labels=range(n_classes),
        objective=objectives[rng.integers(4 if n_classes == 2 else 2)],
        sample_weight=rng.lognormal(size=n_rows) if weighted else None,
        groups=rng.integers(0, 3, n_rows) if grouped else None,
    )
    ranges = {"mcc": (-1, 1), "cost": (0, np.inf)}
    ranges["value"] = (-np.inf, 1) if both.objective == "savings" else (0, 1)
    for name, value in both.new.values.items():
        (least, most), (low, high) = ranges.get(name, (0, 1)), both.new.intervals[name]
        if np.isnan(value):
            assert np.isnan([low, high]).all()
        else:
            assert least <= low <= value <= high <= most
            assert low < high
        if not np.isnan(both.differences[name]):
            assert least - most <= both.intervals[name][0] < both.intervals[name][1] <= most - least


def test_an_unseen_miss_weighs_what_the_rows_like_it_do():
    y, flagged = np.repeat([1, 0, 0], [200, 150, 300]), np.repeat([1, 0], [350, 300])
    audited = evaluate(y, flagged, sample_weight=np.where(flagged, 1, 100))
    sampled = evaluate(y, flagged, sample_weight=np.where(y, 1, 100))
    assert audited.intervals["recall"][0] < 0.6
    assert sampled.intervals["recall"] == pytest.approx(evaluate(y, flagged).intervals["recall"])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_weights_scale_is_irrelevant(scale):
    weights = np.random.default_rng(0).random(2000)
    found, expected = (evaluate(Y, NEW, sample_weight=weights * each) for each in (scale, 1))
    assert found.intervals["mcc"] == pytest.approx(expected.intervals["mcc"])
    np.testing.assert_allclose(found.confusion, expected.confusion * scale)


def test_a_mean_over_classes_allows_for_the_missing_ones():
    y = np.repeat([0, 1, 2, 3], 500)
    part = evaluate(y, y, by=y < 2).segments[True]
    assert part.intervals["f1"][0] < 0.5 < 0.99 < part.intervals["accuracy"][0]


def test_it_says_so_if_few_amounts_carry_the_cost():
    amounts = np.random.default_rng(0).lognormal(3, 0.7, 2000)
    assert "*" not in str(evaluate(Y, NEW, objective=Cost(1, amounts)))
    amounts[Y.argmax()] = 1e5
    with pytest.warns(ThresholdWarning, match="few amounts"):
        assert "* A few amounts" in str(evaluate(Y, NEW, objective=Cost(1, amounts)))
    with pytest.warns(ThresholdWarning, match="few heavy rows"):
        evaluate(Y, NEW, sample_weight=amounts)


def test_a_thousand_classes_take_little_memory_and_get_the_binomial_width():
    y, other = np.random.default_rng(0).integers(0, 1000, (2, 100_000))
    decided = np.where(np.arange(len(y)) % 2, y, other)
    tracemalloc.start()
    result = evaluate(y, decided, by=np.minimum(np.arange(len(y)), 20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120 * 2**20
    binomial = 3.92 * np.sqrt(0.25 / len(y))
    assert np.ptp(result.intervals["accuracy"]) == pytest.approx(binomial, rel=0.2)


def test_one_group_that_matters_most_gives_students_t_few_degrees_of_freedom():
    left_out = np.append(np.zeros(999), 1.0)
    ratio = t.ppf(0.995, 2) / norm.ppf(0.995)
    assert jackknife_variance(left_out, 0.005) == pytest.approx(ratio**2, rel=0.05)


def test_copies_of_a_row_in_one_group_add_no_certainty():
    def width(result):
        return np.ptp(result.intervals["mcc"])

    copies = Y.repeat(9), NEW.repeat(9)
    grouped = evaluate(*copies, groups=np.arange(2000).repeat(9))
    assert width(grouped) == pytest.approx(width(evaluate(Y, NEW)), rel=0.2)
    assert width(grouped) > 2.5 * width(evaluate(*copies))
    with pytest.warns(UserWarning, match="fewer than 25 groups"):
        evaluate(Y, NEW, groups=np.arange(2000) % 10)


def test_many_classes_with_few_errors_get_about_the_binomial_width():
    y = np.arange(2000) % 20
    decided = np.where(np.arange(2000) < 30, (y + 1) % 20, y)
    low, high = evaluate(y, decided, random_state=0).intervals["accuracy"]
    assert 1 < (high - low) / (2 * 1.96 * np.sqrt(0.015 * 0.985 / 2000)) < 1.25


def test_a_limit_holds_on_rows_that_come_in_days():
    rng, broken = np.random.default_rng(0), []
    day = np.arange(8000) // 200
    for _ in range(100):
        y = rng.random(8000) < 0.05
        score = rng.normal(size=8000) + 2.5 * y + rng.normal(0, 0.6, 40)[day]
        options = {"objective": "recall", "max_fpr": 0.05, "limit_confidence": 0.95}
        points = [best_threshold(y, score, groups=groups, **options) for groups in (day, None)]
        broken.append([point.threshold < 1.6449 * np.hypot(1, 0.6) for point in points])
    with_groups, without = np.mean(broken, axis=0)
    assert with_groups <= 0.1 < 0.2 < without
    with pytest.warns(UserWarning, match="only 10 groups"):
        best_threshold(y, score, groups=day % 10, **options)
    with pytest.raises(ValueError, match="limit_confidence"):
        best_threshold(y, score, groups=day)


def test_groups_without_an_error_do_not_prove_more_than_their_number():
    y = np.arange(2000) < 1000
    assert 0.9 < evaluate(y, y, groups=np.arange(2000) % 40).intervals["recall"][0] < 0.95
    assert evaluate(y, y, groups=np.arange(2000)).intervals["recall"][0] > 0.99
