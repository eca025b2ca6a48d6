"""Tools that explain, export or serve a drop-in make its decisions."""

import numpy as np
import pytest
from checks import run_python
from drop_ins import CAT, LGB, THREE, TWO, XGB, each_library, each_size

from boostmetrics.sklearn import ThresholdClassifier

pytestmark = pytest.mark.tools
PICKLED = {"serialization_format": "cloudpickle"}


def far_from_half(library, data, **options):
    """A model, with its decisions, that a cut at 0.5 would not pass for."""
    model = library.fit(data, metric=library.ours.ThresholdMetric("balanced_accuracy"), **options)
    decided = model.predict(data.valid_x).ravel()
    assert (decided != model.predict_proba(data.valid_x).argmax(axis=1)).sum() > 3
    return model, decided


def served(flavour, model, rows, folder, **options):
    import mlflow

    getattr(mlflow, flavour).save_model(model, str(folder), pip_requirements=[], **options)
    return np.ravel(mlflow.pyfunc.load_model(str(folder)).predict(rows))


@each_size
@pytest.mark.parametrize(
    ("flavour", "library", "options"),
    [
        ("xgboost", XGB, {}),
        ("lightgbm", LGB, PICKLED),
        ("catboost", CAT, {}),
        *(("sklearn", library, PICKLED) for library in (XGB, LGB, CAT)),
    ],
)
def test_each_mlflow_flavour_through_pyfunc(flavour, library, options, data, tmp_path):
    model, decided = far_from_half(library, data)
    if flavour == "catboost" and data is THREE:  # It loads CatBoost's class, with its argmax.
        model = CAT.ours.bake(model)
    assert (served(flavour, model, data.valid_x, tmp_path / "model", **options) == decided).all()


def test_the_classifier_through_pyfunc(tmp_path):
    clf = ThresholdClassifier(LGB.make(plain=True)[0], cv=2).fit(*TWO.train)
    decided = served("sklearn", clf, TWO.valid_x, tmp_path / "model", **PICKLED)
    assert (decided == clf.predict(TWO.valid_x)).all()


AUTOLOGGED = """
import warnings
import mlflow
from sklearn.datasets import make_classification
from boostmetrics import ThresholdWarning
from boostmetrics.xgboost import XGBClassifier

warnings.simplefilter("error", ThresholdWarning)
x, y = make_classification(600, weights=[0.9], flip_y=0.1, random_state=0)
sets = {"eval_set": [(x[400:], y[400:])], "verbose": False}
ways = [({}, sets), ({"eval_metric": "auc"}, sets), ({}, {})]
fit = lambda params, more: XGBClassifier(n_estimators=5, **params).fit(x[:400], y[:400], **more)
points = [fit(*way).point_ for way in ways]
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.xgboost.autolog(log_datasets=False)
for way, point in zip(ways, points):
    model = fit(*way)
    assert model.point_ == point
    saved = mlflow.pyfunc.load_model(mlflow.last_logged_model().model_uri)
    print((saved.predict(x) == model.predict(x)).all())
"""


def test_xgboosts_autologging_saves_the_threshold(tmp_path):
    (tmp_path / "fits.py").write_text(AUTOLOGGED)
    assert run_python("fits.py", cwd=tmp_path).split() == ["True"] * 3


@each_library
@each_size
def test_onnx(library, data, tmp_path):
    import onnxmltools
    import onnxruntime
    from onnxmltools.convert.common.data_types import FloatTensorType

    (model, decided), path = far_from_half(library, data), str(tmp_path / "model.onnx")
    if library is CAT:
        model.save_model(path, format="onnx")
    else:
        convert = onnxmltools.convert_xgboost if library is XGB else onnxmltools.convert_lightgbm
        types = [("features", FloatTensorType([None, 6]))]
        onnxmltools.save_model(convert(library.ours.bake(model), initial_types=types), path)
    (labels,) = onnxruntime.InferenceSession(path).run(["label"], {"features": data.valid_x})
    assert (labels == decided).all()


@each_library
@each_size
@pytest.mark.filterwarnings("ignore:LightGBM binary classifier with TreeExplainer")
def test_shap_gives_the_hosts_values(library, data):
    import shap

    models = (library.fit(data, valid=False, plain=plain) for plain in (False, True))
    ours, hosts = (shap.TreeExplainer(model).shap_values(data.valid_x[:20]) for model in models)
    assert np.array_equal(ours, hosts)
