"""A metric or a logger in the wrong host, or in the other's place, gets our words and the fix."""

import itertools

import catboost
import pytest
from hosts import LGB, TRAIN, VALID, WEIGHTED, XGB, fit

import boostmetrics.catboost

OURS = {"xgboost": XGB.ours, "lightgbm": LGB.ours, "catboost": boostmetrics.catboost}


def fit_catboost(*callbacks, metric):
    options = {"iterations": 2, "verbose": False, "allow_writing_files": False}
    model = catboost.CatBoostClassifier(eval_metric=metric, **options)
    model.fit(TRAIN.x, TRAIN.y, eval_set=(VALID.x, VALID.y), callbacks=list(callbacks))


WAYS = {
    "xgboost train": XGB.train,
    "xgboost cv": lambda *callbacks, metric: XGB.cv(*callbacks, folds=None, metric=metric),
    "xgboost fit": lambda *callbacks, metric: fit(XGB, *callbacks, metric=metric),
    "lightgbm train": LGB.train,
    "lightgbm cv": lambda *callbacks, metric: LGB.cv(*callbacks, folds=None, metric=metric),
    "lightgbm fit": lambda *callbacks, metric: fit(LGB, *callbacks, metric=metric),
    "catboost fit": fit_catboost,
}
PAIRS = [(way, other) for way, other in itertools.product(WAYS, OURS) if other not in way]


@pytest.mark.parametrize(("way", "other"), PAIRS)
def test_another_hosts_metric_names_the_right_import(way, other):
    with pytest.raises(TypeError, match=rf"Import it from boostmetrics\.{way.split()[0]}"):
        WAYS[way](metric=OURS[other].mcc_eval)


@pytest.mark.parametrize("other", ["lightgbm", "catboost"])
def test_it_does_so_where_xgboost_passes_weights_by_a_keyword(other):
    with pytest.raises(TypeError, match=r"Import it from boostmetrics\.xgboost"):
        fit(XGB, valid=WEIGHTED, metric=OURS[other].mcc_eval)


@pytest.mark.parametrize(("way", "other"), PAIRS)
def test_another_hosts_logger_names_the_right_import(way, other):
    class Subclass(OURS[other].ThresholdLogger):
        pass

    host = way.split()[0]
    with pytest.raises((TypeError, catboost.CatBoostError), match=rf"from boostmetrics\.{host},"):
        WAYS[way](Subclass(), metric=OURS[host].mcc_eval)


@pytest.mark.parametrize("way", ["xgboost train", "lightgbm train", "lightgbm fit", "catboost fit"])
def test_a_logger_in_the_metrics_place(way):
    with pytest.raises((TypeError, catboost.CatBoostError), match="among its callbacks"):
        WAYS[way](metric=OURS[way.split()[0]].ThresholdLogger())


def test_a_users_function_may_call_another_hosts_metric():
    model = fit(LGB, metric=lambda labels, scores: ("MCC", XGB.ours.mcc_eval(labels, scores), True))
    assert model.evals_result_["valid_0"]["MCC"] == fit(LGB).evals_result_["valid_0"]["MCC"]
