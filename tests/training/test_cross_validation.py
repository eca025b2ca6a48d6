import numpy as np
import oracle
import pytest
from checks import assert_is_cut
from folds import FOLDS, FoldScores
from hosts import TRAIN, XGB, Part, both_hosts, logger, native_loss

# The first fold's weights are all 1, which LightGBM stores as none.
WEIGHTED = TRAIN._replace(weights=np.append(np.ones(500), np.arange(1000) % 3 + 0.5))


@both_hosts
@pytest.mark.parametrize(
    ("train", "params", "limits"),
    [
        (TRAIN, {}, {}),
        (WEIGHTED, {}, {}),
        (TRAIN, {"objective": native_loss}, {}),
        (TRAIN, {}, {"min_recall": 0.8}),
    ],
    ids=["plain", "weighted", "margins", "limits"],
)
def test_the_folds_are_pooled(host, train: Part, params, limits):
    log, seen = logger(host), FoldScores(host, margin=bool(params))
    metric = host.ours.MCCMetric(**limits)
    means = host.cv(seen, log, folds=FOLDS, rounds=5, train=train, params=params, metric=metric)
    for point, folds, mean in zip(log.history[host.held_out], seen.rounds, means, strict=True):
        assert_is_cut(point, oracle.best(train.y, np.concatenate(folds), train.weights, **limits))
        each = [
            oracle.best(train.y[at], s, None if train is TRAIN else train.weights[at], **limits)
            for s, (_, at) in zip(folds, FOLDS, strict=True)
        ]
        assert mean == pytest.approx(np.mean([oracle.mcc(*cut[1:]) for cut in each]), abs=1e-6)


@both_hosts
@pytest.mark.parametrize("params", [{}, {"booster": "dart", "boosting": "dart", "rate_drop": 0.2}])
@pytest.mark.filterwarnings("ignore:(?s).*are not used")
def test_stops_on_the_pooled_mcc(host, params):
    log = logger(host, 4)
    means = host.cv(log, folds=FOLDS, rounds=200, params=params)
    pooled = [point.mcc for point in log.history[host.held_out]]
    assert len(means) == log.best_n_rounds == np.argmax(pooled) + 1
    assert log.best_n_rounds + 4 <= len(pooled) < 200


@both_hosts
def test_with_the_training_folds_logged_too(host):
    log, plain = logger(host), logger(host)
    host.cv(plain, folds=FOLDS, rounds=3)
    options = {"metrics": "auc"} if host is XGB else {"eval_train_metric": True}
    host.cv(log, folds=FOLDS, rounds=3, **options)
    assert log.history == plain.history


@both_hosts
def test_errors(host):
    with pytest.raises(ValueError, match="no MCC from mcc_eval"):
        host.cv(logger(host), folds=FOLDS, metric=None)
    with pytest.raises(ValueError, match=f"Pass one of .'{host.held_out}'."):
        host.cv(logger(host, dataset="other"), folds=FOLDS)
