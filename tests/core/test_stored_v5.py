"""The samples in stored/v5, which every later release must open whole. Never regenerate them.

They were written on the oldest hosts, from the rows of `test_stored_v2`. The drop-ins' pickles have
its two classes. The other models have three grades, and decide by a cost matrix.
"""

import importlib
import pickle
from pathlib import Path

import lightgbm as lgb
import numpy as np
import oracle
import pytest
from checks import counts
from stored_models import each_stored_model
from test_stored_v2 import X, Y

import boostmetrics.catboost
import boostmetrics.lightgbm
import boostmetrics.xgboost
from boostmetrics import CostMatrix, MulticlassPoint

STORED = Path(__file__).parents[1] / "stored" / "v5"
HOSTS = "xgboost", "lightgbm", "catboost"
COSTS = [[0, 1, 2], [4, 0, 1], [30, 5, 0]]
GRADES = np.where(np.arange(200) == 3, 2, np.digitize(X[:, 0], [12, 17]))


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((STORED / "objects.pickle").read_bytes())


def assert_decides_as_counted(point, decided):
    assert point.costs.tolist() == COSTS
    assert point.confusion.tolist() == oracle.table(GRADES, np.ravel(decided), point.labels, None)


def test_point(stored):
    point = MulticlassPoint.from_json((STORED / "point.json").read_text())
    assert (point, point.costs.tolist()) == (stored["point"], COSTS)
    rows = np.random.default_rng(0).dirichlet([1, 0.2, 0.05], 100)
    assert (point.predict(rows) == (rows / point.thresholds @ COSTS).argmin(axis=1)).all()


@each_stored_model
def test_model(adapter, load, name):
    model = load(STORED / name)
    assert_decides_as_counted(adapter.operating_point(model), adapter.predict(model, X))


def test_lightgbms_text():
    model, adapter = lgb.Booster(model_file=STORED / "lightgbm.txt"), boostmetrics.lightgbm
    assert_decides_as_counted(adapter.operating_point(model), adapter.predict(model, X))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (boostmetrics.xgboost.XGBClassifier, "xgboost.json"),
        (boostmetrics.catboost.CatBoostClassifier, "catboost.cbm"),
    ],
)
def test_a_drop_in_loads_the_file(kind, name):
    model = kind()
    model.load_model(str(STORED / name))
    assert_decides_as_counted(model.point_, model.predict(X))


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.filterwarnings("ignore:(?s).*(serialized model|Trying to unpickle)")
def test_a_pickled_drop_in(host):
    model = pickle.loads((STORED / f"{host}_drop_in.pickle").read_bytes())
    assert (
        counts(model.point_) == oracle.confusion(Y, model.predict(X) == 1, None) == (40, 0, 1, 159)
    )


@pytest.mark.parametrize("host", HOSTS)
def test_metrics_and_logger(stored, host):
    by_costs, log, _, by_ks = stored[host]
    assert repr(CostMatrix(COSTS)) in repr(by_costs)
    assert (by_ks.__name__, log.best.costs.tolist(), len(log._latest.ratings)) == ("KS", COSTS, 4)


def test_a_pickle_holds_every_public_class_to_its_module(stored):
    pickled = {type(each) for each in (stored["point"], *stored["others"])}
    pickled |= {type(each) for host in HOSTS for each in stored[host]}
    names = {kind.__name__ for kind in pickled}
    for part in "", ".sklearn", *(f".{host}" for host in HOSTS):
        module = importlib.import_module(f"boostmetrics{part}")
        classes = {name for name in module.__all__ if isinstance(getattr(module, name), type)}
        assert classes - names <= {"XGBClassifier", "LGBMClassifier", "CatBoostClassifier"}


def test_results(stored):
    by_kind = {type(each).__name__: each for each in stored["others"]}
    assert by_kind["OperatingPoint"].value == pytest.approx(40 / 41)
    assert by_kind["Evaluation"].values["cost"] == np.array(COSTS)[GRADES, GRADES[::-1]].sum()
    assert by_kind["Comparison"].new.values["cost"] == 0
    assert (by_kind["ThresholdClassifier"].predict(X) == (X[:, 0] >= 16)).all()
