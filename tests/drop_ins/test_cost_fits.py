"""The drop-ins under a cost matrix."""

import pickle

import numpy as np
import oracle
import pytest
from cost_cases import reordered
from drop_ins import CAT, THREE, TWO, XGB, each_library, with_and_without_set
from sklearn.base import clone

from boostmetrics import Cost, CostMatrix

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
COSTS, GRADES = [[0, 1, 2], [4, 0, 1], [12, 5, 0]], ["low", "mid", "high"]


def assert_takes_the_least_cost(model, labels):
    """`labels` are in the order of COSTS."""
    classes = model.classes_.tolist()
    costs = reordered(COSTS, [labels.index(label) for label in classes])
    columns = oracle.cheapest_decisions(model.predict_proba(THREE.valid_x), model.threshold_, costs)
    assert model.predict(THREE.valid_x).ravel().tolist() == [classes[at] for at in columns]


@each_library
@with_and_without_set
def test_predict_takes_the_least_expected_cost(library, valid):
    labels = [0, 1, 2] if library is XGB else GRADES
    metric = library.ours.ThresholdMetric(CostMatrix(COSTS, labels))
    model = library.fit(THREE.named(labels), valid=valid, metric=metric)
    assert_takes_the_least_cost(model, labels)
    assert_takes_the_least_cost(pickle.loads(pickle.dumps(model)), labels)
    assert repr(clone(model).get_params()) == repr(model.get_params())
    with pytest.raises(ValueError, match=r"cannot be baked.*CostMatrix"):
        library.ours.bake(model)


@with_and_without_set
@pytest.mark.parametrize("labels", [GRADES, None])
def test_the_default_order_is_that_of_catboosts_class_names(valid, labels):
    metric = CAT.ours.ThresholdMetric(CostMatrix(COSTS, labels))
    model = CAT.fit(THREE.named(GRADES), valid=valid, metric=metric, class_names=GRADES)
    assert model.classes_.tolist() == GRADES
    assert_takes_the_least_cost(model, GRADES)


@with_and_without_set
def test_so_is_that_of_two_classes(valid):
    rows, names = TWO.named(["ok", "fraud"]), {"class_names": ["ok", "fraud"]}
    by_matrix, by_cost = (
        CAT.fit(
            rows, valid=valid, metric=CAT.ours.ThresholdMetric(each, pos_label="fraud"), **names
        )
        for each in (CostMatrix([[0, 1], [6, 0]]), Cost(1, 6))
    )
    assert by_matrix.point_.to_json() == by_cost.point_.to_json()


def test_catboost_exports_nothing_that_would_decide_otherwise(tmp_path):
    model = CAT.fit(THREE, metric=CAT.ours.ThresholdMetric(CostMatrix(COSTS)))
    with pytest.raises(ValueError, match="CostMatrix"):
        model.save_model(str(tmp_path / "model.onnx"), format="onnx")
    model.save_model(str(tmp_path / "model.cbm"))
    assert_takes_the_least_cost(type(model)().load_model(str(tmp_path / "model.cbm")), [0, 1, 2])


def test_class_names_reorder_the_folds_thresholds_under_any_objective():
    model = CAT.fit(THREE.named(GRADES), valid=False, class_names=GRADES)
    assert model.point_.labels == tuple(GRADES)
    assert model.point_.confusion.sum(axis=1).tolist() == np.bincount(THREE.y).tolist()
