"""The logger waits while the probabilities improve, and keeps the round with the best value."""

import class_cases
import numpy as np
import oracle
import pytest
from catboost_host import CAT
from hosts import LGB, TRAIN, VALID, XGB, assert_promise, both_hosts, logger

SLOW, PATIENCE, N_ROUNDS = {"learning_rate": 0.08}, 3, 90


def values_of(log):
    return [point.value for point in [*log.history.values()][-1]]


def assert_waited(log, whole_log, losses):
    values = values_of(whole_log)
    last = oracle.last_round(values, losses, PATIENCE)
    assert oracle.last_round(values, [0] * len(values), PATIENCE) < last < N_ROUNDS
    assert (len(values_of(log)), log.best_n_rounds) == (last, np.argmax(values[:last]) + 1)


@both_hosts
def test_in_a_training(host):
    log, whole_log = logger(host, PATIENCE), logger(host)
    whole = host.train(whole_log, rounds=N_ROUNDS, params=SLOW)
    model = host.train(log, rounds=N_ROUNDS, params=SLOW)
    stages = (host.scores(whole, VALID.x, n + 1) for n in range(N_ROUNDS))
    assert_waited(log, whole_log, [oracle.brier(VALID.y, scores) for scores in stages])
    assert assert_promise(host, model) == log.best


def test_in_catboost():
    log, whole_log = CAT.logger(PATIENCE), CAT.logger()
    options = {"iterations": N_ROUNDS, "learning_rate": 0.25}
    whole = CAT.fit(whole_log, use_best_model=False, **options)
    model = CAT.ours.attach(CAT.fit(log, **options), log)
    stages = whole.staged_predict_proba(VALID.x)
    assert_waited(log, whole_log, [oracle.brier(VALID.y, scores[:, 1]) for scores in stages])
    assert assert_promise(CAT, model) == log.best


def outlasts_plain_patience(log):
    values = values_of(log)
    assert log.best_n_rounds == np.argmax(values) + 1
    return len(values) > oracle.last_round(values, [0] * len(values), log.early_stopping_rounds)


@both_hosts
def test_under_cv(host):
    log, rows = logger(host, PATIENCE), np.arange(len(TRAIN.y))
    folds = [(rows[rows % 2 != fold], rows[rows % 2 == fold]) for fold in (0, 1)]
    host.cv(log, folds=folds, rounds=N_ROUNDS, params={"learning_rate": 0.02})
    assert outlasts_plain_patience(log)


@pytest.mark.parametrize("host", [XGB, LGB, CAT], ids=["xgboost", "lightgbm", "catboost"])
def test_with_several_classes(host):
    log = logger(host, 1)
    class_cases.booster(host, log, rounds=30, learning_rate=0.02)
    assert outlasts_plain_patience(log)


@both_hosts
def test_the_log_says_why_it_goes_on(host, capsys):
    host.train(logger(host, PATIENCE, period=1000), rounds=N_ROUNDS, params=SLOW)
    assert "but the probabilities still improve, so training goes on" in capsys.readouterr().out
