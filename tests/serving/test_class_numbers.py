"""A host's class numbers and scale come from the host, and never from the validation rows."""

import class_cases
import numpy as np
import oracle
import pytest
import xgboost as xgb
from catboost_host import CAT
from class_cases import TRAIN, VALID
from hosts import LGB, XGB, logger

from boostmetrics import MulticlassPoint, best_class_thresholds


def assert_counts(host, model, x, y):
    point = host.ours.operating_point(model)
    assert point.confusion.tolist() == oracle.table(
        y, host.ours.predict(model, x), point.labels, None
    )
    return point


@pytest.mark.parametrize("host", [LGB, CAT], ids=["lightgbm", "catboost"])
@pytest.mark.parametrize("labels", [[1, 2, 3, 4], [10, 2, -3, 4], [*"dbca"]], ids=str)
@pytest.mark.parametrize("absent", [0, 3])
def test_validation_rows_that_lack_a_class(host, labels, absent):
    kept, labels = absent != VALID.y, np.array(labels)
    valid = VALID._replace(x=VALID.x[kept], y=VALID.y[kept])
    model = class_cases.estimator(host, labels, valid)
    point = assert_counts(host, model, valid.x, labels[valid.y])
    loaded = MulticlassPoint.from_json(point.to_json())
    assert (loaded.predict(model.predict_proba(VALID.x)) == host.ours.predict(model, VALID.x)).all()


def test_a_class_that_catboost_was_told_of_but_never_saw():
    grades = np.array([0, 1, 2, 4])
    model = class_cases.estimator(CAT, grades, classes_count=5)
    assert assert_counts(CAT, model, VALID.x, grades[VALID.y]).labels == (0, 1, 2, 4)
    assert (CAT.ours.bake(model).predict(VALID.x).ravel() == CAT.ours.predict(model, VALID.x)).all()


def test_margins_that_look_like_probabilities():
    def squares(margins, rows):
        return margins - np.eye(4)[rows.get_label().astype(int)], np.ones_like(margins)

    model = class_cases.booster(LGB, objective=squares, num_leaves=3, learning_rate=0.1)
    assert 0 < model.predict(VALID.x).min() < model.predict(VALID.x).max() < 1
    assert assert_counts(LGB, model, VALID.x, VALID.y).on_margins


def test_xgboost_is_not_baked_where_its_numbers_would_pass_for_other_labels():
    model = XGB.estimator(metric=None, n_estimators=5)[0].fit(TRAIN.x, TRAIN.y)
    scores = model.predict_proba(VALID.x)
    XGB.ours.attach(model, best_class_thresholds(VALID.y + 1, scores))
    assert_counts(XGB, model, VALID.x, VALID.y + 1)
    with pytest.raises(ValueError, match=r"would pass for others of the labels \[1, 2, 3, 4\]"):
        XGB.ours.bake(model)
    words = np.array([*"abcd"])
    baked = XGB.ours.bake(XGB.ours.attach(model, best_class_thresholds(words[VALID.y], scores)))
    assert (words[baked.predict(VALID.x)] == XGB.ours.predict(model, VALID.x)).all()


@pytest.mark.skipif(xgb.__version__ < "3.5", reason="older releases have no such DART")
def test_dart_with_vector_leaves_is_baked():
    options = {"rate_drop": 0.3, "multi_strategy": "multi_output_tree"}
    model = class_cases.booster(XGB, logger(XGB), rounds=6, **options)
    decided = XGB.ours.bake(model).predict(xgb.DMatrix(VALID.x)).argmax(axis=1)
    assert (decided == XGB.ours.predict(model, VALID.x)).all()
