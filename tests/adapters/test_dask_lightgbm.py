"""LightGBM on real Dask clusters gives the answer that one machine would for the same trees."""

import logging
import os
import time

import class_cases
import lightgbm as lgb
import numpy as np
import pytest
from cost_cases import COSTS
from dask_clusters import local_client, spread
from hosts import LGB, OTHER, TRAIN, VALID, WEIGHTED, Part, assert_promise, logger, logistic_loss

from boostmetrics import Cost, CostMatrix, FBeta, best_class_thresholds, best_threshold
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._training.eval_sets import tune_round
from boostmetrics._training.stopping import Stopper
from boostmetrics.lightgbm import ThresholdMetric, bake, mcc_eval, operating_point, predict

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(120)]


@pytest.fixture(scope="module", params=[2, 3], ids=["2 workers", "3 workers"])
def cluster(request):
    with local_client(request.param) as client:
        yield client


@pytest.fixture
def client(cluster):
    """Every test uses the cluster in its turn, and must leave it idle and without a queue."""
    yield cluster
    assert_is_clean(cluster)


def assert_is_clean(client):
    deadline = time.monotonic() + 15
    while time.monotonic() < deadline:
        queues = [*client.cluster.scheduler.extensions["queues"].queues]
        running = client.run(lambda dask_worker: len(dask_worker.active_threads))
        if not queues and not any(running.values()):
            return
        time.sleep(0.05)
    pytest.fail(f"Left behind: the queues {queues}, and the tasks {running}.")


def fit(client, *sets, callbacks=None, metric=mcc_eval, train=TRAIN, names=None, **params):
    """Each of `sets` is some rows, and where each worker's share of them ends."""
    sets = [spread(client, *each) for each in sets or [(VALID, None)]]
    rows = spread(client, train)
    defaults = {"n_estimators": 25, "num_leaves": 12, "learning_rate": 0.3, "verbose": -1}
    model = lgb.DaskLGBMClassifier(client=client, **defaults | params)
    return model.fit(
        rows.x,
        rows.y,
        eval_set=[each[:2] for each in sets],
        eval_names=names,
        eval_sample_weight=None if sets[0].weights is None else [each.weights for each in sets],
        eval_init_score=None if sets[0].offset is None else [each.offset for each in sets],
        eval_metric=metric,
        callbacks=[logger(LGB, 4)] if callbacks is None else callbacks,
    )


def sorted_by_label(part):
    order = np.argsort(part.y, kind="stable")
    return Part(*(None if array is None else array[order] for array in part))


def one_machines(model, valid, **choice):
    """The point of each of the model's rounds."""
    rounds = range(1, model.booster_.current_iteration() + 1)
    stages = (LGB.scores(model.booster_, valid.x, at) for at in rounds)
    return [best_threshold(valid.y, each, sample_weight=valid.weights, **choice) for each in stages]


SHARDS = {
    "even": (VALID, None),
    "unlike": (VALID, [900]),
    "one class": (sorted_by_label(VALID), [500]),
    "workers without rows": (VALID, []),
    "weights": (WEIGHTED, [100]),
    "weights of 1 on one worker": (VALID._replace(weights=np.repeat([1.0, 3.0], 500)), [500]),
}


@pytest.mark.parametrize("shards", SHARDS)
def test_every_round_is_one_machines(client, shards):
    model, valid = fit(client, SHARDS[shards]), SHARDS[shards][0]
    logged, points = model.evals_result_["valid_0"]["MCC"], one_machines(model, valid)
    assert len(points) == model.best_iteration_ == np.argmax(logged) + 1
    assert logged[: len(points)] == pytest.approx([point.mcc for point in points], abs=1e-12)
    assert assert_promise(LGB, model, valid) == points[-1]
    assert operating_point(model.to_local()) == points[-1]


@pytest.mark.parametrize("shards", ["unlike", "one class"])
def test_the_metric_alone_counts_all_rows_and_steers_lightgbms_stopper(client, shards):
    stopper = lgb.early_stopping(3, verbose=False)
    valid, ends = SHARDS[shards]
    model = fit(client, (valid, [*ends, 950][: len(client.nthreads()) - 1]), callbacks=[stopper])
    logged, points = model.evals_result_["valid_0"]["MCC"], one_machines(model, valid)
    assert len(points) == np.argmax(logged) + 1
    assert logged[: len(points)] == pytest.approx([point.mcc for point in points], abs=1e-12)


def test_the_metric_alone_does_not_wait_for_a_worker_without_rows(client):
    model = fit(client, (VALID, [600][: len(client.nthreads()) - 2]), callbacks=[], n_estimators=3)
    # LightGBM may return the model of that worker, which has no log.
    logged = model.evals_result_.get("valid_0", {}).get("MCC")
    assert model.booster_.current_iteration() == 3
    assert logged in (None, [point.mcc for point in one_machines(model, VALID)])


@pytest.mark.parametrize(
    "choice",
    [
        {"smooth": True},
        {"smooth": True, "objective": "f1", "prevalence": 0.02},
        {"smooth": True, "objective": Cost(1, 6), "max_flagged": 0.2},
        {"objective": "recall", "min_precision": 0.3},
        {"objective": "precision", "min_recall": 0.5},
        {"objective": FBeta(2)},
        {"objective": "balanced_accuracy"},
        {"objective": "ks"},
    ],
    ids=str,
)
def test_every_choice_keeps_one_machines_round_and_cut(client, choice):
    metric = ThresholdMetric(**choice)
    model = fit(client, (WEIGHTED, [800]), metric=metric, n_estimators=10)
    stopper = Stopper(choice.get("smooth", False))
    for at in range(model.best_iteration_):
        rows, _ = read_rows(VALID.y, LGB.scores(model.booster_, VALID.x, at + 1), WEIGHTED.weights)
        stopper.add(tuned := tune_round(rows, read_choice(**choice), 1))
        logged = model.evals_result_["valid_0"][metric.__name__][at]
        assert logged == pytest.approx(tuned.point.value, abs=1e-12)
    assert stopper.best_index + 1 == model.best_iteration_
    assert operating_point(model).to_dict() == tuned.point.to_dict()


@pytest.mark.parametrize("names", [None, ["few", "all", "fewer"]])
def test_several_sets_that_lie_on_different_workers(client, names):
    sets = (OTHER, []), (TRAIN._replace(y=TRAIN.y[::-1]), None), (VALID, [300])
    model = fit(client, *sets, names=names, n_estimators=5, callbacks=[logger(LGB)])
    assert [*model.evals_result_] == (names or ["valid_0", "valid_1", "valid_2"])
    for logged, (valid, _) in zip(model.evals_result_.values(), sets, strict=True):
        assert logged["MCC"] == pytest.approx([point.mcc for point in one_machines(model, valid)])
    assert_promise(LGB, model)


@pytest.mark.parametrize("ends", [[], [400]], ids=["one worker's", "sorted by class"])
@pytest.mark.parametrize("choice", [{}, {"smooth": True}, {"objective": CostMatrix(COSTS)}])
def test_several_classes(client, ends, choice):
    valid, options = sorted_by_label(class_cases.WEIGHTED), {"train": class_cases.TRAIN}
    model = fit(client, (valid, ends), metric=ThresholdMetric(**choice), n_estimators=5, **options)
    scores = model.booster_.predict(valid.x)
    expected = best_class_thresholds(valid.y, scores, sample_weight=valid.weights, **choice)
    point = operating_point(model)
    assert point.confusion.tolist() == expected.confusion.tolist()
    assert point.value == pytest.approx(expected.value)
    assert (predict(model, valid.x) == expected.predict(scores)).all()


def test_either_class_can_be_positive_in_the_users_labels(client):
    train, valid = (part._replace(y=part.y + 1) for part in (TRAIN, sorted_by_label(VALID)))
    metric = ThresholdMetric("f1", pos_label=1)
    model = fit(client, (valid, [500]), train=train, metric=metric, n_estimators=4)
    point, flagged = operating_point(model), predict(model, valid.x) == 1
    assert (point.pos_label, point.tp + point.fn) == (1, (valid.y == 1).sum())
    assert (point.tp, point.fp) == (flagged[valid.y == 1].sum(), flagged[valid.y == 2].sum())


@pytest.mark.parametrize("params", [{"objective": logistic_loss}, {"boosting_type": "dart"}])
def test_margins_and_dart(client, params):
    def loss(labels, margins):  # The workers cannot import the tests' modules.
        probability = 1 / (1 + np.exp(-margins))
        return probability - labels, probability * (1 - probability)

    params = {"objective": loss} if "objective" in params else params
    assert_promise(LGB, fit(client, (VALID, []), **params))


def test_an_offset_that_only_one_worker_sees(client):
    valid = VALID._replace(offset=np.nan_to_num(VALID.x[:, 0]) / 2)
    model = fit(client, (valid, []), n_estimators=4)
    assert_promise(LGB, model, data=lgb.Dataset(valid.x, init_score=valid.offset))


def test_all_workers_stop_when_one_does(client):
    first = min(client.nthreads())

    def stopper(env):
        from distributed import get_worker

        if env.iteration == 2 and get_worker().address == first:
            raise lgb.callback.EarlyStopException(env.iteration, env.evaluation_result_list)

    model = fit(client, callbacks=[stopper, logger(LGB)])
    assert model.booster_.current_iteration() == 3
    assert_promise(LGB, model)


def test_lightgbms_stopper_reaches_a_worker_without_rows_beside_the_logger(client):
    model = fit(client, (VALID, []), callbacks=[lgb.early_stopping(3), logger(LGB)])
    assert model.best_iteration_ == np.argmax(model.evals_result_["valid_0"]["MCC"]) + 1
    assert_promise(LGB, model)


def test_a_baked_model_predicts_on_the_cluster(client):
    model = fit(client, n_estimators=4)
    decided = bake(model).predict(spread(client, VALID).x).compute()
    assert (decided == predict(model, VALID.x)).all()


def test_only_one_worker_logs_the_rounds(client, tmp_path):
    def log_to_file():
        logging.getLogger("rounds").handlers = [logging.FileHandler(tmp_path / "log")]
        logging.getLogger("rounds").setLevel(logging.INFO)

    client.run(log_to_file)
    log = logger(LGB, period=1, logger=logging.getLogger("rounds"))
    fit(client, callbacks=[log], n_estimators=3)
    printed = (tmp_path / "log").read_text()
    assert [printed.count(f"round {n}  valid_0: MCC") for n in (1, 2, 3)] == [1, 1, 1]


@pytest.mark.parametrize("ends", [None, []], ids=["all have rows", "one has rows"])
@pytest.mark.parametrize("with_logger", [False, True])
def test_bad_input_on_one_worker_stops_all(client, ends, with_logger):
    spoiled = VALID._replace(weights=np.append(np.ones(len(VALID.y) - 1), -1))
    with pytest.raises(ValueError, match=r"On worker \d: .*sample_weight"):
        fit(client, (spoiled, ends), callbacks=[logger(LGB)] * with_logger, n_estimators=3)
    assert_is_clean(client)
    assert_promise(LGB, fit(client, n_estimators=2))


@pytest.mark.parametrize("place", ["metric", "callback", "objective"])
def test_the_users_own_error_on_one_worker_stops_all(client, place):
    last, calls = max(client.nthreads()), []

    def fail(where):
        from distributed import get_worker

        calls.append(where)
        if where == place and calls.count(place) == 2 and get_worker().address == last:
            raise OSError("The disk is full.")

    def metric(labels, scores):
        return fail("metric") or mcc_eval(labels, scores)

    def loss(labels, margins):
        return fail("objective") or (1 / (1 + np.exp(-margins)) - labels, np.ones(len(labels)))

    callbacks = [logger(LGB), lambda env: fail("callback")]
    with pytest.raises((OSError, ValueError, lgb.basic.LightGBMError), match=r"disk is full"):
        fit(client, metric=metric, callbacks=callbacks, objective=loss)


@pytest.mark.parametrize("with_logger", [False, True])
def test_a_wrapper_that_skips_the_metric_on_one_worker_does_not_hang(client, with_logger):
    if not with_logger and len(client.nthreads()) > 2:
        pytest.skip("fit raises, but a worker that ran no code of ours waits in LightGBM.")

    def metric(labels, scores):
        return mcc_eval(labels, scores) if labels.any() else ("MCC", 0.0, True)

    with pytest.raises(
        (RuntimeError, ValueError, lgb.basic.LightGBMError), match=r"on every worker|no MCC|Socket"
    ):
        fit(client, SHARDS["one class"], metric=metric, callbacks=[logger(LGB)] * with_logger)


@pytest.mark.skipif(not LGB.has_eval_x, reason="Older releases refuse its validation labels.")
def test_a_worker_whose_training_rows_are_all_negative(client):
    train = sorted_by_label(TRAIN)
    model = fit(client, train=train, n_estimators=4)
    assert assert_promise(LGB, model) == one_machines(model, VALID)[-1]
    with pytest.raises(ValueError, match="every worker has every class"):
        fit(client, train=train._replace(y=1 - train.y))  # LightGBM would take its 1 for a 0.


@pytest.mark.parametrize("moment", ["metric", "callback"])
def test_a_worker_that_dies_ends_the_training(moment):
    with local_client(2) as client:
        last, calls = max(client.nthreads()), []

        def die(where):
            from distributed import get_worker

            calls.append(where)
            if where == moment and calls.count(moment) == 2 and get_worker().address == last:
                os._exit(1)

        def metric(labels, scores):
            return die("metric") or mcc_eval(labels, scores)

        with pytest.raises(Exception, match=r"has died|lost|cancelled|[Kk]illed"):
            fit(client, metric=metric, callbacks=[logger(LGB), lambda env: die("callback")])
        client.wait_for_workers(2)  # Its nanny starts another.
        assert_is_clean(client)
        assert_promise(LGB, fit(client, n_estimators=2))
