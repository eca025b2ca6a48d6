import numpy as np
import oracle
import pytest
import xgboost as xgb
from checks import assert_is_cut
from hosts import TRAIN, XGB, Part, both_hosts, logger, native_loss
from sklearn.model_selection import KFold

FOLDS = list(KFold(3).split(TRAIN.x))
# The first fold's weights are all 1, which LightGBM stores as none.
WEIGHTED = TRAIN._replace(weights=np.append(np.ones(500), np.arange(1000) % 3 + 0.5))


class FoldScores(xgb.callback.TrainingCallback):
    """Predicts each fold's held-out rows from the raw features, in either host."""

    def __init__(self, host, margin):
        self.host, self.margin, self.rounds = host, margin, []
        if host is not XGB:
            self.before_iteration = False  # LightGBM reads this name as a flag.

    def keep(self, boosters):
        rows = (TRAIN.x[held_out] for _, held_out in FOLDS)
        folds = zip(boosters, rows, strict=True)
        self.rounds.append([self.host.scores(b, x, margin=self.margin) for b, x in folds])

    def after_iteration(self, model, epoch, evals_log):
        self.keep([fold.bst for fold in model.cvfolds])

    def __call__(self, env):
        self.keep(env.model.boosters)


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
    assert len(means) == log.best_n_rounds == np.argmax(pooled) + 1 == len(pooled) - 4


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
