"""Input that cannot be meant warns, in every public function. Honest input does not."""

from functools import partial

import numpy as np
import pytest

from boostmetrics import (
    Cost,
    ThresholdWarning,
    assess_threshold,
    best_class_thresholds,
    best_threshold,
    eval_mcc,
    threshold_curve,
)

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
RNG = np.random.default_rng(0)
Y = (np.arange(600) % 5 == 0).astype(int)
SCORES = 1 / (1 + np.exp(2 - 2 * Y - RNG.normal(size=600)))
WEIGHTS = RNG.lognormal(size=600)
FLAGS = SCORES > 0.4
CALLS = [
    best_threshold,
    eval_mcc,
    threshold_curve,
    partial(assess_threshold, n_resamples=2),
    partial(best_threshold, sample_weight=WEIGHTS, smooth=True),
    partial(threshold_curve, sample_weight=WEIGHTS, objective=Cost(fp=50, fn=1)),
]


def class_rows(shares, strength, n_rows=1500, rng=RNG):
    y = rng.choice(len(shares), n_rows, p=shares)
    signal = rng.normal(size=(n_rows, len(shares))) + strength * np.eye(len(shares))[y]
    odds = shares * np.exp(strength * signal)
    return y, odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("scores", "phrase"),
    [
        (np.full(600, 0.25), "constant"),
        (np.zeros(600, int), "constant"),
        (FLAGS, "predict_proba"),
        (~FLAGS * 1.0, "predict_proba"),
        (np.where(FLAGS, 1, -1).tolist(), "predict_proba"),
        (1 - SCORES, "reversed"),
    ],
)
def test_scores_that_cannot_be_meant_warn_once(call, scores, phrase):
    with pytest.warns(ThresholdWarning, match=phrase) as caught:
        call(Y, scores)
    assert [each.filename for each in caught] == [__file__]


def test_decisions_in_the_users_labels_warn_before_a_limit_fails():
    with (
        pytest.warns(ThresholdWarning, match="decisions"),
        pytest.raises(ValueError, match="meets"),
    ):
        best_threshold(Y + 1, FLAGS + 1, pos_label=2, max_flagged=0.01)


def test_rows_without_weight_hide_nothing():
    with pytest.warns(ThresholdWarning, match="constant"):
        best_threshold(Y, np.where(FLAGS, SCORES, 0.25), sample_weight=~FLAGS)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "scores",
    [
        np.where(FLAGS, 0.7, 0.1),  # A stump.
        np.where(FLAGS, 1.0, 0.1),  # With one pure leaf.
        np.append(FLAGS[:-1], 0.5),
        np.append(FLAGS[:-1], 2),  # A count.
        FLAGS + 2**60,
        Y,
    ],
)
def test_few_distinct_scores_do_not_warn(call, scores):
    assert call(Y, scores) is not None


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("shares", "strength", "order"),
    [
        ([0.75, 0.17, 0.08], 1, [1, 0, 2]),
        ([0.75, 0.17, 0.08], 1, [0, 2, 1]),
        ([0.9, 0.07, 0.03], 1, [2, 1, 0]),
        ([0.4, 0.3, 0.3], 0.7, [1, 2, 0]),
        ([0.2] * 5, 8, [1, 2, 3, 4, 0]),
        ([0.1] * 10, 2, [0, 1, 2, 3, 4, 5, 6, 9, 8, 7]),
    ],
)
def test_columns_in_another_order_warn(shares, strength, order, weighted):
    rng = np.random.default_rng(1)
    y, scores = class_rows(shares, strength, rng=rng)
    weights = rng.uniform(0, 1e-3, len(y)) if weighted else None
    best_class_thresholds(y, scores, sample_weight=weights)
    with pytest.warns(ThresholdWarning, match="columns"):
        best_class_thresholds(y, scores[:, order], sample_weight=weights)


def test_constant_and_decided_class_scores_warn():
    y, scores = class_rows([0.6, 0.3, 0.1], 1)
    with pytest.warns(ThresholdWarning, match="constant"):
        best_class_thresholds(y, 0 * scores + [0.6, 0.3, 0.1])
    with pytest.warns(ThresholdWarning, match="predict_proba"):
        best_class_thresholds(y, np.eye(3)[scores.argmax(axis=1)])


@pytest.mark.parametrize("spread", [0, 3])
def test_scores_that_know_nearly_nothing_do_not_warn(spread):
    rng = np.random.default_rng(2)
    for _ in range(100):
        y, scores = class_rows([0.6, 0.25, 0.1, 0.05], 0.02, 300, rng)
        weights = rng.lognormal(0, spread, 300) if spread else None
        assert best_class_thresholds(y, scores, sample_weight=weights).mcc < 1
        assert best_threshold(y == 2, scores[:, 2], sample_weight=weights).mcc < 1
