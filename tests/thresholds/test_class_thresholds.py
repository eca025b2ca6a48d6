"""best_class_thresholds and its point, against the oracle and scikit-learn's metrics."""

import json
import pickle
from functools import partial

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from routes import spy_on
from sklearn.metrics import balanced_accuracy_score, f1_score, fbeta_score, matthews_corrcoef
from workers import on_cluster

from boostmetrics import Cost, FBeta, MulticlassPoint, best_class_thresholds, best_threshold
from boostmetrics._core.objectives import read_choice
from boostmetrics._engine import constants, tilts
from boostmetrics._engine.rows import Rows
from boostmetrics._training.cluster import tune_on
from boostmetrics._training.eval_sets import read_evaluation

MEASURES = {
    "mcc": matthews_corrcoef,
    "f1": partial(f1_score, average="macro"),
    FBeta(2): partial(fbeta_score, beta=2, average="macro", zero_division=0),
    "balanced_accuracy": balanced_accuracy_score,
}


def make(seed, n_rows=300, n_classes=4, decimals=None, weighted=False):
    rng, shares = np.random.default_rng(seed), np.geomspace(1, 0.05, n_classes)
    y = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    odds = np.exp(rng.normal(size=(n_rows, n_classes)) + 1.5 * np.eye(n_classes)[y]) * shares
    scores = odds / odds.sum(axis=1, keepdims=True)
    scores = scores if decimals is None else scores.round(decimals)
    return y, scores, rng.lognormal(size=n_rows) if weighted else None


Y, SCORES, _ = make(0)
POINT = best_class_thresholds(Y, SCORES, objective="f1")
cases = given(
    st.builds(
        make,
        st.integers(0, 2**32),
        st.sampled_from([1, 12, 150]),
        st.sampled_from([3, 4, 9]),
        st.sampled_from([None, 0, 1]),
        st.booleans(),
    ),
    st.sampled_from(list(MEASURES)),
    st.booleans(),
)
few_rows = pytest.mark.filterwarnings("ignore::UserWarning")


@few_rows
@cases
def test_the_counts_are_exact_and_the_value_is_scikit_learns(sample, objective, smooth):
    y, scores, weights = sample
    labels, measure = range(scores.shape[1]), partial(MEASURES[objective], y, sample_weight=weights)
    options = {"labels": labels, "sample_weight": weights, "objective": objective, "smooth": smooth}
    point = best_class_thresholds(y, scores, **options)
    decided = oracle.class_decisions(scores, point.thresholds)
    assert point.predict(scores).tolist() == decided
    np.testing.assert_allclose(point.confusion, oracle.table(y, decided, labels, weights), 1e-14)
    assert point.value == pytest.approx(measure(decided), abs=1e-7)
    assert point.thresholds.sum() == pytest.approx(1)
    assert smooth or point.value >= measure(scores.argmax(axis=1)) - 1e-7


def prior_shifts(y, scores, weights):
    """Reweigh the classes, again and again, until each gets as much probability as it gives."""
    members = np.eye(scores.shape[1])[y].T * (1 if weights is None else weights)
    shifts, present = np.ones(len(members)), members.any(axis=1)
    flows = (members @ scores / members.sum())[present][:, present] + 0.002 / present.sum() ** 2
    np.fill_diagonal(flows, 0)
    for _ in range(500):
        shifts[present] = (shifts[present] + shifts[present] @ flows / flows.sum(axis=1)) / 2
    evidence = 1 / (1 / flows.sum(axis=0) + 1 / flows.sum(axis=1))
    logs = np.log(shifts[present]) - np.average(np.log(shifts[present]), weights=evidence)
    shifts[present] = np.exp(logs) if np.average(logs**2, weights=evidence) > 0.25**2 else 1
    return shifts


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("by_weights", [False, True])
@pytest.mark.parametrize(
    ("trained", "tuned"),
    [([85, 12, 3], [1, 1, 1]), ([1, 1, 1], [85, 12, 3]), ([70, 5, 25], [10, 60, 30])],
)
def test_the_class_shares_may_differ_from_the_trainings(trained, tuned, by_weights, smooth):
    rng, tuned = np.random.default_rng(0), np.array(tuned) / sum(tuned)
    y = rng.choice(3, 20_000, p=None if by_weights else tuned)
    likelihoods = np.exp(rng.normal(size=(len(y), 3)) + np.eye(3)[y])
    options = {"sample_weight": tuned[y] if by_weights else None, "smooth": smooth}
    for objective in "balanced_accuracy", "mcc":
        shifted, matched = (
            best_class_thresholds(y, likelihoods * shares, objective=objective, **options)
            for shares in (trained, tuned)
        )
        assert shifted.value == pytest.approx(matched.value, abs=0.005)


@few_rows
@pytest.mark.parametrize("objective", MEASURES, ids=str)
@pytest.mark.parametrize(
    ("seed", "n_classes", "weighted"), [(0, 3, False), (1, 5, True), (2, 12, False)]
)
def test_no_tilt_is_better(objective, seed, n_classes, weighted):
    y, scores, weights = make(seed, 200, n_classes, weighted=weighted)
    options = {"labels": range(n_classes), "sample_weight": weights, "objective": objective}
    shifts = prior_shifts(y, scores, weights)
    best = max(
        MEASURES[objective](y, oracle.class_decisions(scores, each), sample_weight=weights)
        for each in [*(shifts * oracle.tilted_thresholds(y, n_classes, weights)), [1] * n_classes]
    )
    assert best_class_thresholds(y, scores, **options).value == pytest.approx(best)


@few_rows
@settings(max_examples=40)
@cases
def test_order_threads_layout_and_workers_change_nothing(sample, objective, smooth):
    y, scores, weights = sample
    options = {"labels": range(scores.shape[1]), "objective": objective, "smooth": smooth}
    expected = best_class_thresholds(y, scores, sample_weight=weights, **options)
    turned = None if weights is None else weights[::-1] * 8
    with pytest.MonkeyPatch.context() as patch:
        for name in "ROWS_PER_THREAD", "SCORES_PER_PIECE", "MIN_CLASS_PIECE":
            patch.setattr(constants, name, 3)
        threaded = spy_on(patch, tilts, "count_threads")
        point = best_class_thresholds(
            y[::-1], np.asfortranarray(scores[::-1]), sample_weight=turned, n_jobs=3, **options
        )
    assert min(threaded) > 1 or len(y) == 1
    assert point.thresholds.tolist() == expected.thresholds.tolist()

    def work(cluster):
        own = [np.s_[:0], np.s_[:5], np.s_[5:]][cluster.rank]
        rows = (
            y[own],
            scores[own] if cluster.rank else np.empty(0),
            None if weights is None else weights[own],
        )
        read = partial(read_evaluation, *rows, allow_empty=True)
        return tune_on(cluster, read, read_choice(objective, smooth), 1).point

    for point in on_cluster(3, work)[0]:
        assert point.thresholds.tolist() == expected.thresholds.tolist()
        np.testing.assert_allclose(point.confusion, expected.confusion, 1e-14)


@pytest.mark.parametrize("exponent", [0, 9, 40, 250])
def test_every_tilt_is_counted_whatever_each_rows_scale(exponent):
    rng, shares = np.random.default_rng(1), np.array([1e-9, 0.6, 0.4 - 1e-4, 1e-4])
    scores = SCORES**8 * (rng.random(SCORES.shape) < 0.7)
    scores *= 10 ** rng.uniform(-exponent, exponent, (len(Y), 1))
    bases = np.array([0.3, 1, 40, 1])
    wrong, right = tilts.count_tilts(Rows(scores, Y, None), shares, bases, 1)
    for index, tilt in enumerate(tilts.TILTS):
        decided = oracle.class_decisions(scores, bases * shares**tilt)
        table = np.array(oracle.table(Y, decided, range(4), None))
        assert right[index].tolist() == table.diagonal().tolist()
        assert (wrong + right)[index].tolist() == table.sum(axis=0).tolist()


def test_a_weight_of_zero_drops_the_row_and_whole_ones_repeat_it():
    times = np.arange(len(Y)) % 3
    repeated = best_class_thresholds(Y.repeat(times), SCORES.repeat(times, axis=0))
    assert best_class_thresholds(Y, SCORES, sample_weight=times) == repeated


@pytest.mark.parametrize("wrap", [list, pd.Series, pd.Categorical, pl.Series])
def test_any_labels_in_any_order(wrap):
    names, order = np.array(["d", "b", "a", "c"]), [2, 1, 3, 0]
    given = best_class_thresholds(wrap(names[Y].tolist()), SCORES, labels=names, objective="f1")
    by_default = best_class_thresholds(
        wrap(names[Y].tolist()), SCORES[:, order].tolist(), objective="f1"
    )
    assert (given, given.labels, by_default.labels) == (POINT, tuple(names), tuple("abcd"))
    assert (given.predict(pd.DataFrame(SCORES)) == by_default.predict(SCORES[:, order])).all()


def test_a_missing_class_a_class_of_one_row_and_rows_of_zeros():
    kept = (Y < 2) | (np.arange(len(Y)) == np.argmax(Y == 2))
    y, scores = Y[kept], SCORES[kept] * (np.arange(kept.sum()) % 9 > 0)[:, None]
    point = best_class_thresholds(y, scores, labels=range(4), smooth=True)
    assert point.confusion.sum(axis=1)[2:].tolist() == [1, 0]
    assert (point.predict(scores)[::9] == 0).all()
    assert point.mcc == pytest.approx(matthews_corrcoef(y, point.predict(scores)))
    assert point.mcc > 0.3


def test_more_than_a_thousand_classes():
    y, scores, _ = make(0, 300, 1001)
    point = best_class_thresholds(y, scores, labels=range(1001))
    assert point.confusion.trace() == (point.predict(scores) == y).sum()
    with pytest.raises(ValueError, match="at most 2,000"):
        best_class_thresholds([0], np.ones((1, 2001)), labels=range(2001))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_score": np.log(SCORES)}, "softmax"),
        ({"y_score": SCORES * [1, 1, np.nan, 1]}, "missing value"),
        ({"y_score": SCORES[:, :3]}, "a column for each of the 4 labels"),
        ({"y_score": SCORES[1:]}, "300 rows and y_score has 299"),
        ({"y_score": pd.DataFrame(SCORES, columns=[1, 0, 2, 3])}, "Reorder the columns"),
        ({"y_true": Y % 2, "y_score": SCORES[:, :2]}, "best_threshold"),
        ({"y_true": [None, *Y[1:]]}, "missing value"),
        ({"labels": [0, 1, 2, 7]}, r"y_true has \[3\]"),
        ({"labels": [0, 1, 2, 2]}, "twice"),
        ({"sample_weight": 0 * Y}, "zero for all rows"),
        ({"sample_weight": -Y}, "not negative"),
        ({"objective": Cost(1, 5)}, "one class against the rest"),
        ({"objective": "recall"}, "one class against the rest"),
    ],
)
def test_errors_name_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        best_class_thresholds(**{"y_true": Y, "y_score": SCORES} | changes)


def test_best_threshold_points_here():
    for y, scores in (Y, SCORES[:, 0]), (Y > 0, SCORES):
        with pytest.raises(ValueError, match="best_class_thresholds"):
            best_threshold(y, scores)


def test_the_point_is_frozen_stored_exactly_and_printed():
    point = best_class_thresholds(np.array(["a", "b\n", "c", "d"])[Y], SCORES, objective="f1")
    for twin in MulticlassPoint.from_json(point.to_json()), pickle.loads(pickle.dumps(point)):
        assert (twin, hash(twin), twin.to_dict()) == (point, hash(point), point.to_dict())
    with pytest.raises(ValueError, match="read-only"):
        point.thresholds[0] = 1
    first, header, *rows = str(point).splitlines()
    assert first == f"F1 {point.value:.4f}, MCC {point.mcc:.4f}"
    recall = point.confusion[0, 0] / (Y == 0).sum()
    assert (header.split()[-1], rows[0].split()[-1], len(rows)) == ("recall", f"{recall:.4g}", 4)


@pytest.mark.parametrize(
    "damage",
    [
        {"thresholds": [0, 1, 1, 1]},
        {"labels": [0, 1, 2]},
        {"confusion": [["a"] * 4] * 4},
        {"version": 99},
    ],
)
def test_damage_is_refused(damage):
    with pytest.raises(ValueError, match=r"damaged|Upgrade"):
        MulticlassPoint.from_json(json.dumps(json.loads(POINT.to_json()) | damage))
