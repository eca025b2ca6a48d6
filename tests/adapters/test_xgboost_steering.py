"""XGBoost's own stopper takes its direction from us only if what it watches follows our metric."""

import numpy as np
import pytest
from hosts import VALID, XGB, fit, make_part
from sklearn import metrics

from boostmetrics import eval_mcc

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def by_snippet(scores, rows):
    return eval_mcc(rows.get_label(), scores)


def by_metric(scores, rows):
    return XGB.ours.mcc_eval(scores, rows)[1]


def stopped(metric, **options):
    """The round that the stopper kept, and what it watched."""
    seen = {}
    model = XGB.train(metric=metric, early_stopping_rounds=5, evals_result=seen, **options)
    return model.best_iteration, seen["valid"]["mine"]


@pytest.mark.parametrize("ours", [by_snippet, by_metric])
@pytest.mark.parametrize(
    "loss",
    [metrics.log_loss, metrics.brier_score_loss, lambda y, p: np.mean(y != (p > 0.3))],
    ids=["logloss", "brier", "error"],
)
@pytest.mark.parametrize("weight", [1, 30])
def test_a_loss_that_calls_our_metric_stays_minimised(ours, loss, weight):
    def metric(scores, rows):
        ours(scores, rows)
        return "mine", loss(rows.get_label(), scores)

    for seed in range(4):
        sets, params = {"valid": make_part(300, seed + 5)}, {"scale_pos_weight": weight}
        best, logged = stopped(metric, sets=sets, params=params, rounds=12)
        assert best == np.argmin(logged)


@pytest.mark.parametrize("ours", [by_snippet, by_metric])
@pytest.mark.parametrize(
    "form",
    [float, np.float32, lambda v: (v + 1) / 2, lambda v: round(v, 3), lambda v: round(100 * v, 1)],
)
def test_our_value_in_another_form_is_maximised(ours, form):
    best, logged = stopped(lambda scores, rows: ("mine", form(ours(scores, rows))))
    assert 0 < best == np.argmax(logged)


def test_a_wrapper_is_followed_under_cv():
    options = {"folds": None, "name": "mine", "early_stopping_rounds": 4}
    values = XGB.cv(metric=lambda *call: ("mine", 100 * by_snippet(*call)), **options)
    assert 0 < np.argmax(values) == len(values) - 1


def test_a_curve_of_our_value_is_left_alone_with_a_warning():
    def cubed(scores, rows):
        return "mine", by_metric(scores, rows) ** 3

    with pytest.warns(UserWarning, match="minimised 'mine'.*maximize=True"):
        stopped(cubed)
    best, logged = stopped(cubed, maximize=True)
    assert 0 < best == np.argmax(logged)


def test_the_stopper_follows_the_custom_metric_even_beside_auc():
    seen = {}
    model = XGB.train(params={"eval_metric": "auc"}, early_stopping_rounds=40, evals_result=seen)
    assert (
        model.best_iteration == np.argmax(seen["valid"]["MCC"]) != np.argmax(seen["valid"]["auc"])
    )


def test_an_estimators_loss_that_calls_the_snippet_stays_minimised():
    def loss(labels, scores):
        eval_mcc(labels, scores)
        return metrics.log_loss(labels, scores)

    model = fit(XGB, metric=loss, valid=VALID, early_stopping_rounds=5)
    assert model.best_iteration == np.argmin(model.evals_result()["validation_0"]["loss"])
