"""XGBoost on real Dask clusters."""

import json

import class_cases
import numpy as np
import oracle
import pytest
from checks import counts
from cost_cases import COSTS
from dask_clusters import local_client, spread
from hosts import TRAIN, VALID, WEIGHTED, XGB, Part, assert_promise, logger, native_loss

from boostmetrics import Cost, CostMatrix, best_class_thresholds, best_threshold
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._training.eval_sets import tune_round
from boostmetrics._training.stopping import Stopper
from boostmetrics.xgboost import MCCMetric, ThresholdMetric, mcc_eval, operating_point, predict

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(180)]


@pytest.fixture(scope="module", params=[2, 3], ids=["2 workers", "3 workers"])
def client(request):
    with local_client(request.param) as client:
        yield client


def train(client, valid=VALID, ends=None, metric=mcc_eval, log=None, rounds=40, **options):
    from xgboost import dask as dxgb

    def matrix(part):
        return dxgb.DaskDMatrix(
            client, part.x, part.y, weight=part.weights, base_margin=part.offset
        )

    return dxgb.train(
        client,
        {"objective": "binary:logistic", "max_depth": 3, "eval_metric": "error"},
        matrix(spread(client, TRAIN)),
        rounds,
        evals=[(matrix(spread(client, valid, ends)), "valid")],
        custom_metric=metric,
        callbacks=[log or logger(XGB, 4)],
        verbose_eval=False,
        **options,
    )


BY_LABEL = Part(*(array[np.argsort(VALID.y)] for array in VALID[:2]))


@pytest.mark.parametrize(
    ("valid", "ends", "limits"),
    [
        (VALID, None, {}),
        (VALID, [900], {}),
        (VALID, [], {}),
        (BY_LABEL, [500], {}),
        (WEIGHTED, [100], {"max_fpr": 0.04}),
        (WEIGHTED, [], {"min_recall": 0.7}),
    ],
    ids=["even", "uneven", "empty shards", "one class", "weights", "weights and empty shards"],
)
def test_every_round_is_one_machines(client, valid, ends, limits):
    result = train(client, valid, ends, MCCMetric(**limits))
    model, logged = result["booster"], result["history"]["valid"]["MCC"]
    n_rounds = model.num_boosted_rounds()
    assert n_rounds == np.argmax(logged) + 1 <= len(logged) - 4
    for at in range(1, n_rounds + 1):
        scores = XGB.scores(model, valid.x, at)
        expected = best_threshold(valid.y, scores, sample_weight=valid.weights, **limits)
        assert operating_point(model[:at]) == expected
        assert logged[at - 1] == pytest.approx(expected.mcc, abs=1e-6)
    assert_promise(XGB, model, valid)
    assert len(json.loads(model.attr("boostmetrics"))["rounds"]) == len(logged)


@pytest.mark.parametrize(
    ("valid", "ends", "choice"),
    [
        (VALID, [], {"smooth": True}),
        (BY_LABEL, [500], {"smooth": True, "objective": "f1", "prevalence": 0.02}),
        (WEIGHTED, [100], {"smooth": True, "objective": Cost(1, 6), "max_flagged": 0.2}),
        (VALID, [900], {"objective": "recall", "min_precision": 0.3}),
    ],
    ids=["smooth", "F1", "savings", "recall"],
)
def test_every_choice_keeps_one_machines_round_and_cut(client, valid, ends, choice):
    metric = ThresholdMetric(**choice)
    result = train(client, valid, ends, metric)
    model, logged = result["booster"], result["history"]["valid"][metric.__name__]
    stopper = Stopper(choice.get("smooth", False))
    for at in range(1, model.num_boosted_rounds() + 1):
        scores = XGB.scores(model, valid.x, at)
        tuned = tune_round(read_rows(valid.y, scores, valid.weights)[0], read_choice(**choice), 1)
        stopper.add(tuned)
        assert operating_point(model[:at]).to_dict() == tuned.point.to_dict()
        assert logged[at - 1] == pytest.approx(tuned.point.value, abs=1e-6)
    assert stopper.best_index + 1 == model.num_boosted_rounds()
    assert len(logged) >= min(40, model.num_boosted_rounds() + 4)
    assert (predict(model, valid.x) == tuned.point.predict(scores)).all()


def test_the_patience_waits_for_the_probabilities_of_all_workers(client):
    whole = train(client, ends=[900], log=logger(XGB))
    values = whole["history"]["valid"]["MCC"]
    stages = (XGB.scores(whole["booster"], VALID.x, n + 1) for n in range(len(values)))
    last = oracle.last_round(values, [oracle.brier(VALID.y, scores) for scores in stages], 1)
    assert oracle.last_round(values, [0] * len(values), 1) < last
    assert len(train(client, ends=[900], log=logger(XGB, 1))["history"]["valid"]["MCC"]) == last


def test_margins(client):
    assert_promise(XGB, train(client, ends=[], obj=native_loss)["booster"])


def test_the_classifier(client):
    from xgboost.dask import DaskXGBClassifier

    rows, valid = spread(client, TRAIN), spread(client, WEIGHTED, [800])
    model = DaskXGBClassifier(n_estimators=40, eval_metric=mcc_eval, callbacks=[logger(XGB, 4)])
    model.client = client
    sets = {"eval_set": [valid[:2]], "sample_weight_eval_set": [valid.weights]}
    model.fit(rows.x, rows.y, verbose=False, **sets)
    scores = model.predict_proba(valid.x).compute()[:, 1]
    expected = best_threshold(VALID.y, scores, sample_weight=WEIGHTED.weights)
    assert counts(assert_promise(XGB, model, WEIGHTED)) == counts(expected)


def test_only_one_worker_prints(client, capfd):
    train(client, log=logger(XGB, period=1), rounds=3)
    printed = "".join(capfd.readouterr())
    assert [printed.count(f"round {n}  valid: MCC") for n in (1, 2, 3)] == [1, 1, 1]


def test_a_third_label_on_one_worker_stops_all(client):
    with pytest.raises(ValueError, match=r"On worker \d: y_true has more than two labels"):
        train(client, VALID._replace(y=np.append(VALID.y[:-1], 2)))
    assert_promise(XGB, train(client)["booster"])  # No worker is left waiting.


def test_a_nan_score_on_one_worker_stops_all(client):
    def spoiled(scores, rows):
        from xgboost import collective

        return mcc_eval(scores * (np.nan if collective.get_rank() == 1 else 1), rows)

    with pytest.raises(ValueError, match="On worker 1: y_score has a missing value"):
        train(client, metric=spoiled)


def test_xgboosts_own_stopper_maximises(client):
    from xgboost import dask as dxgb

    model = dxgb.DaskXGBClassifier(eval_metric=mcc_eval, early_stopping_rounds=4, max_depth=3)
    model.client = client
    model.fit(*spread(client, TRAIN)[:2], eval_set=[spread(client, VALID)[:2]], verbose=False)
    assert 0 < model.best_iteration == np.argmax(model.evals_result()["validation_0"]["MCC"])


@pytest.mark.parametrize("smooth", [False, True])
def test_several_classes_though_a_worker_lacks_some(client, smooth):
    from xgboost import dask as dxgb

    order = np.argsort(class_cases.WEIGHTED.y)
    valid = Part(*(each[order] for each in class_cases.WEIGHTED[:3]))
    model = dxgb.DaskXGBClassifier(
        eval_metric=MCCMetric(smooth=smooth), callbacks=[logger(XGB, 3)], n_estimators=12
    )
    model.client, spread_out = client, spread(client, valid)
    model.fit(
        *spread(client, class_cases.TRAIN)[:2],
        eval_set=[spread_out[:2]],
        sample_weight_eval_set=[spread_out.weights],
        verbose=False,
    )
    scores = XGB.scores(model.get_booster(), valid.x)
    expected = best_class_thresholds(valid.y, scores, sample_weight=valid.weights, smooth=smooth)
    assert operating_point(model) == expected


@pytest.mark.parametrize("ends", [[700], []], ids=["unlike shards", "workers without rows"])
def test_a_cost_matrix(client, ends):
    from xgboost.dask import DaskXGBClassifier

    valid, matrix = class_cases.VALID, CostMatrix(COSTS)
    model = DaskXGBClassifier(
        eval_metric=ThresholdMetric(matrix), callbacks=[logger(XGB)], n_estimators=4
    )
    model.client, rows = client, spread(client, class_cases.TRAIN)
    model.fit(rows.x, rows.y, eval_set=[spread(client, valid, ends)[:2]], verbose=False)
    scores = XGB.scores(model.get_booster(), valid.x)
    assert operating_point(model) == best_class_thresholds(valid.y, scores, objective=matrix)


def test_an_estimator_is_baked_and_predicts_on_the_cluster(client):
    from xgboost.dask import DaskXGBClassifier

    model = DaskXGBClassifier(n_estimators=8, eval_metric=mcc_eval, callbacks=[logger(XGB)])
    training, valid = spread(client, TRAIN), spread(client, VALID)
    model.fit(training.x, training.y, eval_set=[valid[:2]], verbose=False)
    decided = XGB.ours.bake(model).predict(valid.x).compute()
    assert (decided == predict(model, VALID.x)).all()
