"""A drop-in under scikit-learn's tools, wherever the host's class can go."""

import inspect
import warnings

import numpy as np
import pytest
import sklearn
from checks import run_python
from drop_ins import CAT, LGB, THREE, TWO, XGB, assert_counts, each_library, with_and_without_set
from packaging.version import Version
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from boostmetrics.sklearn import ThresholdClassifier

WEIGHTS = np.random.default_rng(0).integers(1, 5, 600)
SKLEARN = Version(sklearn.__version__)


@each_library
def test_it_has_the_hosts_parameters(library):
    (model, _), (plain, _) = library.make(), library.make(plain=True)
    assert repr(model.get_params()) == repr(plain.get_params())
    assert inspect.signature(model.fit) == inspect.signature(plain.fit)
    assert [*inspect.signature(model.predict).parameters] == [
        *inspect.signature(plain.predict).parameters
    ]


@each_library
@with_and_without_set
def test_a_second_fit_and_a_clone_start_anew(library, valid):
    model, _ = library.make(patience=3)
    params, sets = repr(model.get_params()), {"eval_set": [TWO.valid], **library.silence}
    model.fit(*THREE.train)
    assert repr(model.get_params()) == params
    assert not hasattr(clone(model), "point_")
    for each in model, clone(model):
        each.fit(*TWO.train, **sets if valid else {})
        assert each.point_ == library.fit(valid=valid, patience=3).point_
        assert repr(each.get_params()) == params


def test_catboost_is_cloned_with_a_list_among_its_parameters():
    model, _ = CAT.make(ignored_features=[0], metric=CAT.ours.ThresholdMetric("f1"))
    assert clone(model).fit(*TWO.train).point_.objective == "F1"


@each_library
def test_searches_pipelines_and_calibration(library):
    model, _ = library.make(rounds=5)
    search = GridSearchCV(model, {"learning_rate": [0.2, 0.4]}, scoring="matthews_corrcoef", cv=2)
    assert search.fit(*TWO.train).best_estimator_.point_.confusion.sum() == 600
    pipeline = make_pipeline(StandardScaler(), model)
    assert cross_val_score(pipeline, *TWO.train, cv=2, scoring="matthews_corrcoef").min() > 0.1
    calibrated = CalibratedClassifierCV(model, cv=2).fit(*TWO.train, sample_weight=WEIGHTS)
    folds = [each.estimator.point_.confusion.sum() for each in calibrated.calibrated_classifiers_]
    assert sum(folds) == WEIGHTS.sum()


@pytest.mark.skipif(Version("1.4") > SKLEARN, reason="pipelines route from scikit-learn 1.4")
@pytest.mark.parametrize("library", [XGB, LGB], ids=repr)
def test_metadata_routing(library):
    with sklearn.config_context(enable_metadata_routing=True):
        model = library.make()[0].set_fit_request(sample_weight=True)
        make_pipeline(model).fit(*TWO.train, sample_weight=WEIGHTS)
    assert model.point_.confusion.sum() == WEIGHTS.sum()


@each_library
def test_inside_the_classifier_it_trains_as_the_hosts_class(library):
    one, other = (
        ThresholdClassifier(library.make(plain=plain)[0], cv=2).fit(*TWO.train)
        for plain in (False, True)
    )
    assert one.point_ == other.point_
    assert {type(model) for model in one.estimators_} == {library.plain}


@each_library
def test_a_subclass_of_the_users(library):
    model, _ = library.make()
    params = model.get_params()

    class Own(type(model)):
        def __init__(self, random_state=0):  # LightGBM 4.0 demands this one of any subclass.
            super().__init__(**params | {"random_state": random_state})

    own = Own()
    assert_counts(own.fit(*TWO.train, eval_set=[TWO.valid], **library.silence), *TWO.valid)


# Each needs `predict` to cut at 0.5: it must agree with the argmax, with the sign of the margin,
# or with a class weight, or it must serve several labels a row.
NEED_A_CUT_AT_HALF = {
    "check_classifiers_train",
    "check_classifiers_classes",
    "check_class_weight_classifiers",
    "check_classifiers_multilabel_representation_invariance",
    "check_classifiers_multilabel_output_format_predict_proba",
}


@pytest.mark.skipif(Version("1.6") > SKLEARN, reason="older releases stop at the first failure")
@each_library
def test_it_passes_the_estimator_checks_that_the_host_passes(library):
    def passed(plain):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = check_estimator(library.make(plain=plain, rounds=5)[0], on_fail=None)
        failed = {each["check_name"] for each in results if each["status"] != "passed"}
        return {each["check_name"] for each in results} - failed

    by_host = passed(plain=True)
    assert len(by_host) > 25
    assert by_host - passed(plain=False) <= NEED_A_CUT_AT_HALF


def test_the_metrics_need_no_scikit_learn(tmp_path):
    code = (
        "import sys; sys.modules['sklearn'] = None\n"
        "from boostmetrics.xgboost import *\nfrom boostmetrics.lightgbm import *\n"
        "print(mcc_eval([0, 1], [0.1, 0.2]))"
    )
    (tmp_path / "imports.py").write_text(code)
    assert "1.0" in run_python("imports.py", cwd=tmp_path)
