"""What the metric spares itself in the later rounds of a training."""

import pytest
from folds import FOLDS
from hosts import OTHER, TRAIN, VALID, XGB, both_hosts, logger
from routes import spy_on
from workers import on_cluster

from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._training import eval_sets, memory
from boostmetrics._training.cluster import tune_on
from boostmetrics.xgboost import XGBClassifier

WAIT = memory._CALLS_TO_WAIT


@both_hosts
@pytest.mark.parametrize(
    ("patience", "smooth", "n_watched"), [(None, False, WAIT), (50, False, 20), (None, True, 20)]
)
def test_only_a_stopper_that_reads_the_loss_gets_it(host, monkeypatch, patience, smooth, n_watched):
    losses, metric = spy_on(monkeypatch, eval_sets, "relative_loss"), host.ours.MCCMetric
    sets = {"other": OTHER, "watched": VALID}
    host.train(logger(host, patience), rounds=20, sets=sets, metric=metric(smooth=smooth))
    assert len(losses) == WAIT + n_watched


@both_hosts
def test_a_metric_without_a_logger_soon_drops_the_loss(host, monkeypatch):
    losses = spy_on(monkeypatch, eval_sets, "relative_loss")
    host.train(rounds=20, metric=host.ours.MCCMetric(smooth=True))
    assert len(losses) == WAIT


@both_hosts
def test_cv_needs_only_the_pooled_loss(host, monkeypatch):
    losses = spy_on(monkeypatch, eval_sets, "relative_loss")
    host.cv(logger(host, 50), folds=FOLDS, rounds=20)
    n_sets = len(FOLDS) * (2 if host is XGB else 1)  # XGBoost measures the training rows too.
    assert len(losses) == WAIT * n_sets + 20


@both_hosts
@pytest.mark.parametrize("smooth", [False, True])
def test_the_rounds_are_those_of_working_out_every_loss(host, monkeypatch, smooth):
    def rounds():
        log, metric = logger(host, 5), host.ours.MCCMetric(smooth=smooth)
        host.train(log, rounds=99, sets={"other": OTHER, "watched": VALID}, metric=metric)
        return log.best_n_rounds, len(log.history["watched"])

    spared = rounds()
    monkeypatch.setattr(memory, "_CALLS_TO_WAIT", 1000)
    assert spared == rounds()
    assert spared[1] > WAIT


@pytest.mark.parametrize("wanted", [(False, False), (False, True)])
def test_workers_agree_on_whether_to_work_out_the_loss(wanted):
    def loss(cluster):
        rows = read_rows([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.9 - cluster.rank / 2])[0]
        return tune_on(cluster, lambda: rows, read_choice(), 1, False, wanted[cluster.rank]).loss

    (first, second), _ = on_cluster(2, loss)
    assert first == second
    assert (first is not None) == any(wanted)


@pytest.mark.parametrize(("patience", "n_losses"), [(None, WAIT), (50, 20)])
def test_a_drop_in_needs_the_loss_only_to_stop(monkeypatch, patience, n_losses):
    losses = spy_on(monkeypatch, eval_sets, "relative_loss")
    model = XGBClassifier(n_estimators=20, early_stopping_rounds=patience, n_jobs=1)
    model.fit(TRAIN.x, TRAIN.y, eval_set=[(VALID.x, VALID.y)], verbose=False)
    assert len(losses) == n_losses
