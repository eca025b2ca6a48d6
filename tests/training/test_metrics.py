"""Every choice of threshold in a training, and telling metrics and trainings apart."""

import logging
import pickle

import numpy as np
import pytest
import xgboost as xgb
from checks import counts
from folds import FOLDS, FoldScores
from hosts import OTHER, TRAIN, VALID, WEIGHTED, XGB, assert_promise, both_hosts, fit, logger

from boostmetrics import Cost, FBeta, at_threshold, best_threshold

pytestmark = both_hosts

CHOICES = {
    "MCC": {"smooth": True},
    "F1": {"objective": "f1", "prevalence": 0.02},
    "F0.5": {"objective": FBeta(0.5), "smooth": True, "max_flagged": 0.2},
    "balanced_accuracy": {"objective": "balanced_accuracy"},
    "recall": {"objective": "recall", "min_precision": 0.3},
    "precision": {"objective": "precision", "min_recall": 0.4, "smooth": True},
    "savings": {"objective": Cost(1, 6), "smooth": True, "prevalence": 0.2},
}


def several(host, *metrics):
    """As the host takes them. XGBoost takes one function, which may return a list."""
    return (lambda *rows: [each(*rows) for each in metrics]) if host is XGB else list(metrics)


def renamed(metric, name):
    return lambda scores, rows: (name, *metric(scores, rows)[1:])


@pytest.mark.parametrize("name", CHOICES)
def test_every_round_is_best_thresholds(host, name):
    log, results, metric = logger(host, 3), {}, host.ours.ThresholdMetric(**CHOICES[name])
    model = host.train(log, host.recorder(results), sets={"valid": WEIGHTED}, metric=metric)
    points = log.history["valid"]
    assert results["valid"][name] == pytest.approx([point.value for point in points], abs=1e-6)
    for n_rounds in 1, log.best_n_rounds:
        scores, point = host.scores(model, VALID.x, n_rounds), points[n_rounds - 1]
        expected = best_threshold(VALID.y, scores, sample_weight=WEIGHTED.weights, **CHOICES[name])
        assert point.to_dict() == expected.to_dict()
    assert host.ours.operating_point(model).to_dict() == log.best.to_dict()
    assert (host.ours.predict(model, VALID.x) == (scores >= point.threshold)).all()


@pytest.mark.parametrize("name", CHOICES)
def test_estimators_take_every_choice(host, name):
    log, metric = logger(host, 3), host.ours.ThresholdMetric(**CHOICES[name])
    model = pickle.loads(pickle.dumps(fit(host, log, metric=metric, n_estimators=8)))
    scores = model.predict_proba(VALID.x)[:, 1]
    expected = best_threshold(VALID.y, scores, **CHOICES[name])
    assert host.ours.operating_point(model) == log.best == expected
    assert (log.best.objective, log.best.value) == (name, expected.value)
    assert name in next(iter(model.evals_result_.values()))


@pytest.mark.parametrize("name", CHOICES)
def test_cv_pools_under_every_choice(host, name):
    log, seen = logger(host), FoldScores(host, margin=False)
    metric = host.ours.ThresholdMetric(**CHOICES[name])
    host.cv(seen, log, folds=FOLDS, rounds=3, metric=metric, name=name)
    for point, folds in zip(log.history[host.held_out], seen.rounds, strict=True):
        assert point == best_threshold(TRAIN.y, np.concatenate(folds), **CHOICES[name])


@pytest.mark.parametrize("params", [{}, {"booster": "dart", "boosting": "dart", "rate_drop": 0.2}])
@pytest.mark.filterwarnings("ignore:(?s).*are not used")
def test_a_smooth_training_keeps_the_promise_and_logs_true_values(host, params):
    log = logger(host, 5)
    model = host.train(log, rounds=200, metric=host.ours.MCCMetric(smooth=True), params=params)
    assert host.n_rounds(model) == log.best_n_rounds == len(log.history["valid"]) - 5
    assert assert_promise(host, model) == log.best
    assert log.best.value == log.best.mcc


def test_flagging_nothing_can_be_the_cheapest_and_is_no_unmet_limit(host, recwarn):
    noise = VALID._replace(y=np.arange(1000) % 10 == 0)
    metric = host.ours.ThresholdMetric(Cost(fp=1000, fn=1))
    model = host.train(logger(host, 2), rounds=1, sets={"valid": noise}, metric=metric)
    assert host.ours.operating_point(model).threshold == np.inf
    assert not host.ours.predict(model, VALID.x).any()
    assert not [each for each in recwarn if "flags nothing" in str(each.message)]


def test_amounts_are_refused(host):
    with pytest.raises(ValueError, match="In a training, Cost takes one number"):
        host.ours.ThresholdMetric(Cost(1, [1, 2]))


def run(host, is_cv, *callbacks, **options):
    if is_cv:
        return host.cv(*callbacks, folds=FOLDS, rounds=4, name=None, **options)
    return host.train(*callbacks, rounds=4, sets={"a": OTHER, "b": VALID}, **options)


@pytest.mark.parametrize("is_cv", [False, True], ids=["train", "cv"])
def test_each_logger_follows_its_own_metric(host, is_cv):
    metrics = {
        "F1": host.ours.ThresholdMetric("f1"),
        "MCC": host.ours.mcc_eval,
        "budget": renamed(host.ours.MCCMetric(max_flagged=0.05), "budget"),
    }
    logs = {name: logger(host, metric=name) for name in metrics}
    run(host, is_cv, *logs.values(), metric=several(host, *metrics.values()))
    for name, metric in metrics.items():
        alone = logger(host)
        run(host, is_cv, alone, metric=metric)
        assert logs[name].history == alone.history
    assert logs["MCC"].history != logs["budget"].history


@pytest.mark.parametrize("is_cv", [False, True], ids=["train", "cv"])
def test_which_metric_is_followed_by_default(host, is_cv):
    mcc, budget = host.ours.mcc_eval, host.ours.MCCMetric(max_flagged=0.05)
    alone, beside = logger(host), logger(host)
    run(host, is_cv, alone)
    run(host, is_cv, beside, metric=several(host, mcc, renamed(budget, "budget")))
    assert beside.history == alone.history
    both = several(host, mcc, host.ours.ThresholdMetric("f1"))
    with pytest.raises(ValueError, match=r"several threshold metrics.*ThresholdLogger\(metric="):
        run(host, is_cv, logger(host), metric=both)
    with pytest.raises(ValueError, match=r"metric='F2' is not in the log"):
        run(host, is_cv, logger(host, metric="F2"), metric=both)
    with pytest.raises(ValueError, match=r"more than once under one name|must be distinct"):
        run(host, is_cv, logger(host), metric=several(host, mcc, budget))


def test_metrics_with_equal_values_are_told_apart(host):
    easy = TRAIN._replace(x=np.c_[TRAIN.y, TRAIN.y].astype(float))
    names = {"MCC": "mcc", "F1": "f1", "balanced_accuracy": "balanced_accuracy"}
    metric = several(host, *map(host.ours.ThresholdMetric, names.values()))
    logs = [logger(host, metric=name) for name in names]
    host.train(*logs, rounds=2, train=easy, sets={"valid": easy._replace()}, metric=metric)
    assert [(log.best.objective, log.best.value) for log in logs] == [(name, 1) for name in names]


@pytest.mark.parametrize("inner_logger", ["the same", "another", "none"])
@pytest.mark.parametrize("as_estimator", [False, True])
def test_a_training_inside_a_callback(host, inner_logger, as_estimator):
    log, alone, models = logger(host, 3), logger(host, 3), []
    callbacks = {"the same": [log], "another": [logger(host)], "none": []}[inner_logger]

    class Inner(xgb.callback.TrainingCallback):
        def __init__(self):
            if host is not XGB:
                self.before_iteration = False  # LightGBM reads this name as a flag.

        def after_iteration(self, *_):
            if not models:  # More rounds than the mailbox holds at one address.
                small = OTHER._replace(x=OTHER.x[:60], y=OTHER.y[:60])
                options = {"train": small, "sets": {"valid": small._replace()}, "rounds": 260}
                models.append(host.train(*callbacks, **options))

        __call__ = after_iteration

    train = (lambda *callbacks: fit(host, *callbacks)) if as_estimator else host.train
    model = train(Inner(), log)
    train(alone)
    assert len(models) == 1
    assert assert_promise(host, model) == log.best == alone.best
    assert log.history == alone.history


def test_lines_go_to_a_logging_logger(host, caplog, capsys):
    name, target = "100%s", logging.getLogger("fraud.training")
    log = logger(host, 100, period=1, logger=target)
    with caplog.at_level(logging.INFO, target.name):
        metric = host.ours.ThresholdMetric("f1")
        host.train(pickle.loads(pickle.dumps(log)), rounds=2, sets={name: VALID}, metric=metric)
    assert [(record.name, record.levelname) for record in caplog.records] == [
        (target.name, "INFO")
    ] * 3
    assert caplog.messages[0].startswith(f"round 1  {name}: F1 0.")
    assert capsys.readouterr().out == ""


def test_a_subclass_may_have_a_metric_and_a_logger_of_its_own(host, capsys):
    class Tracked(host.ours.ThresholdLogger):
        def __init__(self):
            super().__init__()
            self.metric, self.logger = host.ours.mcc_eval, []

    log = Tracked()
    host.train(log, rounds=2, metric=log.metric)
    assert len(log.history["valid"]) == capsys.readouterr().out.count("valid: MCC") == 2
    assert log.logger == []


def test_the_frame_names_the_objective(host):
    log = logger(host)
    model = host.train(log, rounds=2, metric=host.ours.ThresholdMetric(FBeta(2)))
    last = log.to_frame().iloc[-1]
    point = at_threshold(VALID.y, host.scores(model, VALID.x), last.threshold, objective=FBeta(2))
    assert (last.objective, last.value, *counts(last)) == ("F2", point.value, *counts(point))
