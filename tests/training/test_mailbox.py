"""The mailbox holds a round of any size, and no more as the rounds go by."""

import numpy as np
from hosts import LGB, TRAIN, VALID, both_hosts, logger
from sklearn.model_selection import StratifiedKFold

from boostmetrics._training import mailbox


@both_hosts
def test_cv_pools_more_folds_than_a_fixed_mailbox_would_hold(host):
    folds, log = list(StratifiedKFold(140).split(TRAIN.x, TRAIN.y)), logger(host)
    more = {"eval_train_metric": True} if host is LGB else {}
    host.cv(log, folds=folds, rounds=2, **more)
    assert log.best.confusion.sum(axis=1).tolist() == np.bincount(TRAIN.y).tolist()


@both_hosts
def test_each_of_300_sets_has_a_history(host):
    log = logger(host)
    host.train(log, rounds=2, sets={f"set{at}": VALID for at in range(300)})
    assert [len(points) for points in log.history.values()] == [2] * 300


def test_a_metric_without_a_logger_fills_only_so_much():
    sizes = []

    def count(env):
        sizes.append(len(mailbox.collect(mailbox.latest()[0].address())))

    LGB.train(count, rounds=400, params={"num_leaves": 2})
    assert sizes[299] == sizes[399] < 300
