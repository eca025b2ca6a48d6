"""The point of a cost matrix."""

import numpy as np
import oracle
import pytest
from cost_cases import COSTS, SHUFFLE, reordered, scored_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from workers import on_cluster

from boostmetrics import Cost, CostMatrix, best_class_thresholds, best_threshold
from boostmetrics._core.objectives import read_choice
from boostmetrics._training.eval_sets import EvalSet, Setup

pytestmark = pytest.mark.filterwarnings("error")
Y, SCORES = scored_rows()
WEIGHTS = np.random.default_rng(1).integers(0, 9, len(Y)) / 4


def tuned(y=Y, scores=SCORES, costs=COSTS, **options):
    return best_class_thresholds(y, scores, objective=CostMatrix(costs), **options)


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.integers(3, 7), st.booleans(), st.sampled_from(["f4", "f8"]))
def test_it_is_the_oracles(seed, n_classes, is_weighted, dtype):
    rng = np.random.default_rng(seed)
    y, scores = scored_rows(200, seed, rng.dirichlet([3] * n_classes))
    scores = (scores * rng.lognormal(0, 1.5, n_classes)).astype(dtype)
    costs = rng.lognormal(size=(n_classes,) * 2) * (1 - np.eye(n_classes))
    costs += rng.normal(size=(n_classes, 1))
    weights = rng.lognormal(size=200) if is_weighted else None

    point = tuned(y, scores, costs, sample_weight=weights)
    assert point.thresholds == pytest.approx(oracle.balancing_thresholds(y, scores, weights), 1e-4)
    decisions = oracle.cheapest_decisions(scores, point.thresholds, costs)
    assert point.predict(scores).tolist() == decisions
    table = oracle.table(y, decisions, range(n_classes), weights)
    assert point.confusion == pytest.approx(np.array(table))
    assert point.value == pytest.approx(oracle.matrix_savings(table, costs))


@pytest.mark.parametrize("lead", [0.1, 1.5, 3, 5])
@pytest.mark.parametrize("class_weights", [[20, 1, 10, 7], [1e3, 1, 1e-2, 1]])
def test_class_weights_are_undone_however_sure_the_model_is(lead, class_weights):
    y, scores = scored_rows(3000, lead=lead)
    weighed = oracle.scaled(scores, 1 / np.array(class_weights))
    point = tuned(y, weighed)
    means = oracle.scaled(weighed, point.thresholds).mean(axis=0)
    assert means == pytest.approx(np.bincount(y) / 3000, abs=1e-5)
    assert (point.predict(weighed) != tuned(y, scores).predict(scores)).sum() <= 1


def test_order_units_and_smoothing_change_nothing():
    point = tuned(sample_weight=WEIGHTS)
    for other in (
        tuned(Y[::-1], SCORES[::-1], sample_weight=WEIGHTS[::-1] * 1e200),
        tuned(scores=SCORES * 1e308, sample_weight=WEIGHTS),
        tuned(costs=np.array(COSTS) * 1e306, sample_weight=WEIGHTS, smooth=True),
        tuned(Y.repeat((WEIGHTS * 4).astype(int)), SCORES.repeat((WEIGHTS * 4).astype(int), 0)),
    ):
        assert other.thresholds.tolist() == point.thresholds.tolist()
        assert other.value == pytest.approx(point.value)


def test_a_matrix_without_labels_follows_the_columns():
    point = tuned(scores=SCORES[:, SHUFFLE], costs=reordered(COSTS, SHUFFLE), labels=SHUFFLE)
    assert (point.predict(SCORES[:, SHUFFLE]) == tuned().predict(SCORES)).all()


def test_a_tie_goes_to_the_first_column_in_any_batch():
    scores = np.tile([[0.1, 0.2, 0.7], [0.7, 0.2, 0.1], [0.4, 0.2, 0.4]], (11, 1))
    y, costs = np.tile([2, 0, 1], 11), [[0, 0.9, 0.3], [0.1, 0, 0.1], [0.3, 0.9, 0]]
    point = tuned(y, scores, costs)
    assert point.predict(scores).tolist() == [2, 0, 0] * 11
    assert point.predict(scores[2:3]).tolist() == [0]


def test_a_class_without_rows_is_rare_but_can_be_decided():
    kept = Y != 0
    point = tuned(Y[kept], SCORES[kept] * [20, 1, 1, 1], labels=range(4))
    mean = oracle.scaled(SCORES[kept] * [20, 1, 1, 1], point.thresholds)[:, 0].sum()
    assert mean == pytest.approx(0.5, rel=0.01)
    assert point.predict([[0.999, 0.001, 0, 0]]).tolist() == [0]


def test_exact_zeros_leave_the_other_classes_in_balance():
    scores = SCORES * [0, 1, 1, 1]
    scores[:3] = 0
    point = tuned(scores=scores)
    means = oracle.scaled(scores[3:], point.thresholds).mean(axis=0)
    assert means[1:] == pytest.approx(np.bincount(Y)[1:] / (Y > 0).sum(), abs=1e-5)
    assert point.thresholds.max() < 10 * point.thresholds.min()


def test_a_share_that_is_out_of_reach_gives_finite_thresholds():
    scores = SCORES.copy()
    scores[scores[:, 0] < 0.5, 0] = 0  # Fewer rows are left than the class has.
    point = tuned(scores=scores)
    assert (point.predict(scores[scores[:, 0] > 0]) == 0).all()
    assert point.value > 0.2


def test_a_perfect_model_saves_all_and_a_constant_one_nothing():
    assert tuned(scores=np.eye(4)[Y]).value == 1
    with pytest.warns(UserWarning, match="constant"):
        assert tuned(scores=np.full((len(Y), 4), 0.25)).value == 0


def test_nothing_can_be_saved_on_a_decision_that_is_always_free():
    point = tuned(costs=[[0, 0, 2, 2], [1, 0, 1, 1], [3, 0, 0, 1], [1, 0, 1, 0]])
    assert (point.value, set(point.predict(SCORES))) == (0, {1})


def on_workers(matrix, classes, scores, weights=None, y=Y, column=1):
    """The first worker has no rows, and cannot tell how many classes there are."""

    def work(cluster):
        own = [np.s_[:0], np.s_[:3], np.s_[3:]][cluster.rank]
        known = classes if cluster.rank or isinstance(classes, list) else (0, 1)
        setup = Setup(read_choice(matrix), 1, known, column, False)
        shard = scores[own] if cluster.rank else np.empty(0)
        try:
            return setup.tune(EvalSet(y[own], shard, weights and weights[0][own]), cluster).point
        except ValueError as error:
            return error

    return on_cluster(3, work)[0]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_workers_give_one_machines_point(weights):
    matrix = CostMatrix(reordered(COSTS, SHUFFLE), SHUFFLE)
    points = on_workers(matrix, range(4), SCORES, None if weights is None else [weights])
    assert points == [tuned(sample_weight=weights)] * 3


def test_workers_agree_on_the_cost_of_two_classes():
    matrix, y = CostMatrix([[0, 1], [9, 0]], ["ok", "bad"]), (Y > 0).astype(int)
    points = on_workers(matrix, ["bad", "ok"], 1 - SCORES[:, 0], y=y, column=0)
    assert points == [best_threshold(Y == 0, 1 - (1 - SCORES[:, 0]), objective=Cost(1, 9))] * 3


def test_all_workers_refuse_a_matrix_for_other_classes():
    errors = on_workers(CostMatrix(1 - np.eye(3)), range(4), SCORES)
    assert all("there are 4 classes" in str(error) for error in errors)
