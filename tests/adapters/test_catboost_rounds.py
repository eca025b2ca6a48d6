"""CatBoost models that are continued, or cut back to a round."""

import pickle

import class_cases
import numpy as np
import oracle
import pandas as pd
import pytest
from catboost_host import CAT
from class_cases import booster
from draws import with_text_or_embedding
from hosts import TRAIN, VALID, assert_promise

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:(?s).*deprecated")


@pytest.mark.parametrize("weights", [None, np.where(TRAIN.x[:, 0] > 0, 5.0, 1.0)])
def test_catboost_resumes_with_weights(weights):
    options = {"train": TRAIN._replace(weights=weights)}
    first = CAT.fit(iterations=3, use_best_model=False, **options)
    assert_promise(CAT, CAT.attached(start=first, **options))


@pytest.mark.parametrize("options", [{}, {"model_shrink_rate": 0.1}])
def test_catboost_resumes_a_multiclass_training(options):
    first = booster(CAT, CAT.logger(), rounds=3, **options)
    model = booster(CAT, CAT.logger(), rounds=3, start=first, **options)
    x, y, *_ = class_cases.VALID
    table = oracle.table(y, CAT.ours.predict(model, x), range(4), None)
    assert (model.tree_count_, CAT.ours.operating_point(model).confusion.tolist()) == (6, table)


def test_catboost_attaches_twice_to_a_continued_model_that_it_has_cut():
    first, log = CAT.fit(sets=[], iterations=3), CAT.logger(2)
    model = CAT.fit(log, start=first, use_best_model=False, iterations=60)
    grown = model.tree_count_
    point = assert_promise(CAT, CAT.ours.attach(model, log))
    assert model.tree_count_ < grown
    assert assert_promise(CAT, CAT.ours.attach(model, log)) == point


def test_catboost_names_rescaling_as_why_the_best_round_is_gone():
    log = CAT.logger(2)
    model = CAT.fit(log, use_best_model=False, model_shrink_rate=0.01, iterations=60)
    with pytest.warns(UserWarning, match="rescaled its trees") as caught:
        CAT.ours.attach(model, pickle.loads(pickle.dumps(log)))  # A copy has no rows to tune on.
    assert "model_shrink_rate=0" in str(caught[0].message)


def framed(part):
    return part._replace(x=pd.DataFrame(np.nan_to_num(part.x), columns=[*"abcdef"]))


@pytest.mark.parametrize("kind", ["note", "vector"])
def test_catboost_with_text_or_embeddings_is_cut_back_unharmed(kind):
    train, valid = (with_text_or_embedding(framed(part), kind) for part in (TRAIN, VALID))
    log = CAT.logger(3)
    model = CAT.fit(log, train=train, sets=[valid], use_best_model=False, iterations=60)
    expected = model.predict_proba(CAT.dataset(valid), ntree_end=log.best_n_rounds)
    assert log.best_n_rounds < model.tree_count_
    assert CAT.ours.attach(model, log).predict_proba(CAT.dataset(valid)) == pytest.approx(expected)
