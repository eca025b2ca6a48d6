"""Models and subclasses at the edges of what the hosts allow."""

import copy
import pickle

import class_cases
import lightgbm as lgb
import numpy as np
import oracle
import pandas as pd
import pytest
import xgboost as xgb
from catboost_host import CAT
from class_cases import booster
from draws import ODD_NAMES, with_text_or_embedding
from hosts import LGB, TRAIN, VALID, XGB, logger
from sklearn.base import clone

from boostmetrics import best_threshold


def framed(part, names="abcdef"):
    return part._replace(x=pd.DataFrame(np.nan_to_num(part.x[:, : len(names)]), columns=[*names]))


def test_columns_that_are_named_like_words_of_the_models_text_are_baked():
    train, valid = framed(TRAIN, ODD_NAMES), framed(VALID, ODD_NAMES)
    model = LGB.train(logger(LGB, 3), train=train, sets={"valid": valid})
    assert ((LGB.ours.bake(model).predict(valid.x) > 0.5) == LGB.ours.predict(model, valid.x)).all()


@pytest.mark.skipif(xgb.__version__ < "3.2", reason="older releases do not clamp base_score")
def test_a_copy_whose_scores_did_not_move_as_intended_is_refused():
    params = {"base_score": 1e-9, "min_child_weight": 0, "max_delta_step": 1}
    with pytest.raises(ValueError, match=r"cannot be baked: its copy's margins are off by up to 6"):
        XGB.ours.bake(XGB.train(logger(XGB), rounds=3, params=params))


def test_a_point_on_the_probabilities_of_logitraw_is_attached():
    model = XGB.estimator(objective="binary:logitraw", metric=None)[0].fit(TRAIN.x, TRAIN.y)
    scores = model.predict_proba(VALID.x)[:, 1]
    point = best_threshold(VALID.y, scores)
    decided = XGB.ours.predict(XGB.ours.attach(model, point), VALID.x)
    assert (decided == point.predict(scores)).all()


@pytest.mark.parametrize("kind", ["note", "vector"])
def test_catboost_with_text_or_embeddings_is_cut_back_unharmed(kind):
    train, valid = (with_text_or_embedding(framed(part), kind) for part in (TRAIN, VALID))
    log = CAT.logger(3)
    model = CAT.fit(log, train=train, sets=[valid], use_best_model=False, iterations=60)
    expected = model.predict_proba(CAT.dataset(valid), ntree_end=log.best_n_rounds)
    assert log.best_n_rounds < model.tree_count_
    assert CAT.ours.attach(model, log).predict_proba(CAT.dataset(valid)) == pytest.approx(expected)


def test_a_catboost_model_with_the_metric_is_cloned():
    model = clone(CAT.estimator(eval_metric=CAT.ours.ThresholdMetric("f1"), iterations=3))
    assert "F1" in model.fit(TRAIN.x, TRAIN.y, eval_set=VALID[:2]).evals_result_["validation"]


@pytest.mark.parametrize("options", [{}, {"model_shrink_rate": 0.1}])
def test_catboost_resumes_a_multiclass_training(options):
    first = booster(CAT, CAT.logger(), rounds=3, **options)
    model = booster(CAT, CAT.logger(), rounds=3, start=first, **options)
    x, y, *_ = class_cases.VALID
    table = oracle.table(y, CAT.ours.predict(model, x), range(4), None)
    assert (model.tree_count_, CAT.ours.operating_point(model).confusion.tolist()) == (6, table)


class TaggedLogger(XGB.ours.ThresholdLogger):
    def __init__(self, tag):
        super().__init__(early_stopping_rounds=3, period=0)
        self.tag = tag


class TaggedMetric(LGB.ours.ThresholdMetric):
    def __init__(self, tag):
        super().__init__("f1")
        self.tag = tag


@pytest.mark.parametrize("kind", [TaggedLogger, TaggedMetric])
def test_a_subclass_keeps_its_attributes_in_copies(kind):
    own = kind("mine")
    holder = clone(lgb.LGBMClassifier(objective=own))
    for each in copy.deepcopy(own), pickle.loads(pickle.dumps(own)), holder.objective:
        assert (type(each), each.tag) == (kind, "mine")


def test_catboost_allows_for_rounding_and_for_no_more():
    train, valid = (part._replace(offset=np.zeros(len(part.y))) for part in (TRAIN, VALID))
    model = CAT.attached(train=train, sets=[valid], iterations=9)
    point = CAT.ours.operating_point(model)
    ulp = np.finfo(float).eps * max(1, abs(np.log(point.threshold / (1 - point.threshold))))

    def n_flagged(lower_by):
        rows = CAT.dataset(valid._replace(offset=valid.offset - lower_by))
        return CAT.ours.predict(model, rows).sum()

    assert n_flagged(200 * ulp) == point.tp + point.fp > n_flagged(2000 * ulp)
