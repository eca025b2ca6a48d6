"""How a drop-in comes by its threshold, and that its trees stay the host's."""

import copy

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from checks import run_python
from drop_ins import (
    CAT,
    LGB,
    THREE,
    TWO,
    XGB,
    assert_counts,
    each_library,
    each_size,
    with_and_without_set,
)

from boostmetrics import best_threshold
from boostmetrics.sklearn import ThresholdClassifier

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
WORDS = TWO.named(["ok", "fraud"])
WEIGHTS = np.random.default_rng(0).integers(1, 5, 600)


def never_stopping(library):
    return {"use_best_model": False} if library is CAT else {}


def assert_same_trees(model, plain, x=TWO.valid_x):
    assert np.array_equal(model.predict_proba(x), plain.predict_proba(x))


@each_library
@each_size
@pytest.mark.parametrize("patience", [None, 3])
def test_predict_gives_the_points_counts_in_the_users_labels(library, data, patience):
    data = data if library is XGB else data.named(["ok", "fraud", "error"])
    metric = library.ours.ThresholdMetric("balanced_accuracy")
    model = library.fit(data, patience=patience, metric=metric)
    assert_counts(model, *data.valid)
    plain = library.fit(data, plain=True).predict(data.valid_x)
    decided = model.predict(data.valid_x)
    assert (decided.dtype, decided.shape) == (plain.dtype, plain.shape)
    assert (decided != plain).any()


@each_library
@each_size
@with_and_without_set
def test_the_trees_are_the_hosts(library, data, valid):
    options = {"valid": valid, "fit": {"sample_weight": WEIGHTS}, **never_stopping(library)}
    options |= {"learning_rate": None} if library is CAT else {"colsample_bytree": 0.5}
    assert_same_trees(library.fit(data, **options), library.fit(data, plain=True, **options))


@each_library
def test_the_default_is_the_smooth_mcc(library):
    model = library.fit(**never_stopping(library))
    scores = model.predict_proba(TWO.valid_x)[:, 1]
    assert model.threshold_ == pytest.approx(
        best_threshold(TWO.valid_y, scores, smooth=True).threshold
    )


@each_library
@pytest.mark.parametrize("is_named", [False, True], ids=["logger", "afterwards"])
def test_the_validation_weights_count_and_the_trainings_do_not(library, is_named):
    weights = WEIGHTS[:400]
    fit = {"sample_weight": WEIGHTS, **library.weighted(TWO, weights)}
    model = library.fit(fit=fit, metric=library.auc if is_named else None, scale_pos_weight=3)
    assert_counts(model, *TWO.valid, weights)


@each_library
@each_size
@pytest.mark.parametrize("patience", [None, 3])
def test_without_a_set_the_classifiers_folds_choose(library, data, patience):
    model = library.fit(data, valid=False, patience=patience, fit={"sample_weight": WEIGHTS})
    plain, _ = library.make(plain=True)
    clf = ThresholdClassifier(plain, ensemble=False, early_stopping_rounds=patience)
    clf.fit(*data.train, WEIGHTS)
    assert (model.point_, library.n_rounds(model)) == (clf.point_, clf.n_rounds_)
    assert (model.predict(data.valid_x).ravel() == clf.predict(data.valid_x)).all()


@each_library
@with_and_without_set
def test_our_metric_sets_the_objective_the_limit_and_the_positive_class(library, valid):
    data, positive = (TWO.named([1, 0]), 0) if library is XGB else (WORDS, "fraud")
    metric = library.ours.ThresholdMetric("f1", pos_label=positive, min_recall=0.9)
    model = library.fit(data, valid=valid, metric=metric)
    point = model.point_
    assert (point.objective, point.pos_label, point.recall >= 0.9) == ("F1", positive, True)
    flagged = model.predict_proba(data.valid_x)[:, 0] >= point.threshold - 1e-7
    assert ((model.predict(data.valid_x) == positive) == flagged).all()


@pytest.mark.parametrize("library", [LGB, CAT], ids=repr)
def test_the_folds_weigh_the_class_that_the_last_model_weighs(library):
    metrics = [library.ours.MCCMetric(pos_label=label) for label in ("fraud", "ok")]
    one, other = (library.fit(WORDS, valid=False, metric=m, scale_pos_weight=0.1) for m in metrics)
    assert one.point_.confusion.tolist() == other.point_.confusion[::-1, ::-1].tolist()


@each_library
@with_and_without_set
def test_frames_with_categories(library, valid):
    def frame(x):
        grade = pd.Categorical(np.where(x[:, 0] > 0, "high", "low"))
        return pd.DataFrame(x[:, 1:]).add_prefix("x").assign(grade=grade)

    data = TWO._replace(x=frame(TWO.x), valid_x=frame(TWO.valid_x))
    options = {XGB: {"enable_categorical": True}, CAT: {"fit": {"cat_features": ["grade"]}}}
    options = {"valid": valid, **options.get(library, {}), **never_stopping(library)}
    model = library.fit(data, **options)
    assert_same_trees(model, library.fit(data, plain=True, **options), data.valid_x)
    flagged = model.predict_proba(data.valid_x)[:, 1] >= model.threshold_ - 1e-7
    assert (model.predict(data.valid_x) == flagged).all()


@each_library
def test_training_rows_among_the_sets_are_never_tuned_on(library):
    sets = [TWO.valid, (TWO.x.copy(), TWO.y.copy())]
    assert_counts(library.fit(fit={"eval_set": sets}, **never_stopping(library)), *TWO.valid)
    alone = library.fit(fit={"eval_set": [TWO.train]}, **never_stopping(library))
    assert alone.point_ == library.fit(valid=False).point_


@each_library
@pytest.mark.parametrize(
    "held", [np.asfortranarray, pd.DataFrame, lambda x: x.astype(float)], ids=["F", "frame", "f8"]
)
def test_training_rows_are_known_in_another_container(library, held):
    options = {"metric": library.auc, **never_stopping(library)}
    data = TWO._replace(x=pd.DataFrame(TWO.x.copy())) if held is pd.DataFrame else TWO
    model = library.fit(data, fit={"eval_set": [(held(TWO.x), list(TWO.y))]}, **options)
    assert model.point_ == library.fit(valid=False, **options).point_


@each_library
def test_other_rows_with_the_same_labels_are_a_validation_set(library):
    assert_counts(library.fit(fit={"eval_set": [(TWO.x + 0.1, TWO.y)]}), TWO.x + 0.1, TWO.y)


def test_training_rows_are_known_beside_their_pool():
    model, _ = CAT.make(use_best_model=False)
    assert model.fit(cb.Pool(*TWO.train), eval_set=TWO.train).point_ == CAT.fit(valid=False).point_


class Counting:
    """Stops after five rounds."""

    def __init__(self, file=None):
        self.n_calls, self.file = 0, file

    def after_iteration(self, info):
        self.n_calls += 1
        return self.n_calls < 5

    def __call__(self, env):
        if not self.after_iteration(env):
            raise lgb.callback.EarlyStopException(env.iteration, [])


class CountingForXGBoost(Counting, xgb.callback.TrainingCallback):
    def after_iteration(self, model, epoch, evals_log):
        return not super().after_iteration(None)


@each_library
def test_a_callbacks_state_is_left_to_the_last_training(library):
    kind = CountingForXGBoost if library is XGB else Counting
    model = library.fit(valid=False, callbacks=[counting := kind()])
    assert counting.n_calls == library.n_rounds(model) == 5
    assert model.point_ == library.fit(valid=False, rounds=5).point_
    with open(__file__) as file:
        library.fit(valid=False, callbacks=[counting := kind(file)])
    assert counting.n_calls == 5


@each_library
@pytest.mark.parametrize("kind", [bool, float])
@pytest.mark.filterwarnings("error")
def test_the_folds_leave_the_labels_type_to_the_host(library, kind):
    y = TWO.y.astype(kind) if library is LGB else pd.DataFrame({"y": TWO.y.astype(kind)})
    ours, hosts = (
        library.fit(TWO._replace(y=y), valid=False, plain=each) for each in (False, True)
    )
    assert ours.predict(TWO.valid_x).dtype == hosts.predict(TWO.valid_x).dtype


@pytest.mark.parametrize("loss", ["MultiClass", "MultiClassOneVsAll"])
def test_catboosts_multiclass_losses_on_two_classes(loss):
    assert_counts(CAT.fit(loss_function=loss), *TWO.valid)


@with_and_without_set
def test_xgboosts_softmax_on_two_classes_has_no_scores_to_cut(valid):
    with pytest.raises(ValueError, match="multi:softprob"):
        XGB.fit(valid=valid, objective="multi:softmax", num_class=2)


def test_lightgbm_takes_its_sets_from_an_iterator():
    assert_counts(LGB.fit(fit={"eval_set": iter([TWO.valid])}), *TWO.valid)


def test_a_pool_with_groups_needs_a_validation_set():
    with pytest.raises(ValueError, match=r"groups.*eval_set"):
        CAT.make()[0].fit(cb.Pool(*TWO.train, group_id=np.arange(600) // 10))


@pytest.mark.parametrize("patience", [None, 3])
def test_a_pool_is_split_into_folds_with_its_weights(patience):
    model, _ = CAT.make(patience=patience)
    model.fit(cb.Pool(*WORDS.train, weight=WEIGHTS))
    from_arrays = CAT.fit(WORDS, valid=False, patience=patience, fit={"sample_weight": WEIGHTS})
    assert model.point_ == from_arrays.point_
    assert_same_trees(model, from_arrays)


@pytest.mark.parametrize("metric", [None, "AUC"])
def test_catboosts_eval_fraction_is_the_validation_set(metric):
    options = {"valid": False, "eval_fraction": 0.25, "use_best_model": False, "metric": metric}
    model = CAT.fit(**options)
    assert model.point_.confusion.sum() == pytest.approx(150, abs=1)
    assert_same_trees(model, CAT.fit(plain=True, **options))


@with_and_without_set
def test_catboosts_target_border(valid):
    model = CAT.fit(THREE, valid=valid, target_border=0.5, metric="AUC")
    rows = THREE.valid_y if valid else THREE.y
    assert model.point_.tp + model.point_.fn == (rows > 0).sum()


@with_and_without_set
def test_catboosts_feature_selection_leaves_a_threshold(valid, tmp_path):
    model, _ = CAT.make(train_dir=str(tmp_path))
    choice = {"features_for_select": "0-5", "num_features_to_select": 4}
    model.select_features(*TWO.train, eval_set=TWO.valid if valid else None, **choice)
    assert model.point_.confusion.sum() == (400 if valid else 600)
    flagged = model.predict_proba(TWO.valid_x)[:, 1] >= model.threshold_ - 1e-9
    assert (model.predict(TWO.valid_x) == flagged).all()


@with_and_without_set
@pytest.mark.parametrize("patience", [None, 3])
def test_xgboosts_softmax_objective(valid, patience):
    model, twin = (
        XGB.fit(THREE, valid=valid, patience=patience, objective=name)
        for name in ("multi:softmax", "multi:softprob")
    )
    assert (model.predict(THREE.valid_x) == twin.predict(THREE.valid_x)).all()
    assert "multi:softmax" in model.get_booster().save_config()


@pytest.mark.parametrize("library", [XGB, LGB], ids=repr)
@pytest.mark.parametrize("way", ["logger", "afterwards", "folds"])
@pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")
def test_a_custom_loss(library, way):
    def log_loss(labels, margins):
        p = 1 / (1 + np.exp(-margins))
        return p - labels, p * (1 - p)

    metric = library.auc if way == "afterwards" else None
    model = library.fit(valid=way != "folds", metric=metric, objective=log_loss)
    if way != "folds":
        assert_counts(model, *TWO.valid)
        return
    scores = model.predict_proba(TWO.valid_x)  # LightGBM gives margins here, and XGBoost does not.
    flagged = (scores if library is LGB else scores[:, 1]) >= model.threshold_
    assert (model.predict(TWO.valid_x) == flagged).all()
    assert 0.05 < flagged.mean() < 0.25


@pytest.mark.parametrize("is_named", [False, True], ids=["logger", "afterwards"])
def test_offsets_are_needed_again_to_predict(is_named):
    offset, valid_offset = TWO.x[:, 0] / 2, TWO.valid_x[:, 0] / 2
    metrics = {library: library.auc if is_named else None for library in (XGB, LGB, CAT)}
    fit = {"base_margin": offset, "base_margin_eval_set": [valid_offset]}
    xgboost = XGB.fit(fit=fit, metric=metrics[XGB])
    assert_counts(xgboost, *TWO.valid, base_margin=valid_offset)
    fit = {"init_score": offset, "eval_init_score": [valid_offset]}
    lightgbm = LGB.fit(fit=fit, metric=metrics[LGB])
    assert_counts(lightgbm, lgb.Dataset(TWO.valid_x, init_score=valid_offset), TWO.valid_y)
    pool = cb.Pool(*TWO.valid, baseline=valid_offset)
    catboost = CAT.fit(fit={"baseline": offset, "eval_set": pool}, metric=metrics[CAT])
    assert_counts(catboost, pool, TWO.valid_y)
    for model in xgboost, lightgbm, catboost:
        with pytest.raises(ValueError, match="data has none"):
            model.predict(TWO.valid_x)


@each_library
@with_and_without_set
def test_continued_training(library, valid):
    options = {"valid": valid, "rounds": 5, **never_stopping(library)}
    first = library.fit(**options)
    options["fit"] = {library.continued: first}
    model = library.fit(**options)
    assert library.n_rounds(model) == 10
    assert model.point_ != first.point_
    options["fit"] = {library.continued: library.fit(plain=True, **options | {"fit": {}})}
    assert_same_trees(model, library.fit(plain=True, **options))
    if valid:
        assert_counts(model, *TWO.valid)


@each_library
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda library: {"y": np.arange(600) < 2}, "too few.*eval_set"),
        (lambda library: {"y": np.eye(3, dtype=int)[THREE.y]}, "MultiOutputClassifier"),
        (lambda library: {library.offset: TWO.x[:, 0]}, "eval_set"),
        (lambda library: {"eval_set": [(TWO.valid_x[:, :3], TWO.valid_y)]}, "(?i)feature|col"),
        (lambda library: {"X": TWO.x[:10]}, "inconsistent"),
    ],
    ids=["too few rows", "several labels a row", "offset", "other columns", "other length"],
)
def test_a_failed_fit_changes_nothing(library, change, words):
    model = library.fit(patience=3)
    params, decided = copy.deepcopy(model.get_params()), model.predict(TWO.valid_x)
    with pytest.raises(Exception, match=words):
        model.fit(**{"X": TWO.x, "y": TWO.y} | change(library))
    assert repr(model.get_params()) == repr(params)
    assert (model.predict(TWO.valid_x) == decided).all()


def test_xgboost_refuses_other_labels_in_its_own_words():
    with pytest.raises(ValueError, match="Invalid classes inferred"):
        XGB.fit(TWO.named([1, 2]), valid=False)


LOUD_FITS = """
import sys
import catboost, lightgbm, xgboost
from sklearn.datasets import make_classification
import boostmetrics.catboost, boostmetrics.lightgbm, boostmetrics.xgboost

x, y = make_classification(200, random_state=0)
for host, name, params in (
    (xgboost, "XGBClassifier", {"verbosity": 2}),
    (lightgbm, "LGBMClassifier", {"force_col_wise": True}),
    (catboost, "CatBoostClassifier", {"allow_writing_files": False}),
):
    for module in getattr(boostmetrics, host.__name__), host:
        getattr(module, name)(n_estimators=3, **params).fit(x, y)
        print("end of a fit", flush=True)
"""


def test_the_folds_print_nothing_and_leave_the_host_as_loud_as_it_was(tmp_path):
    (tmp_path / "fits.py").write_text(LOUD_FITS)
    logs = run_python("fits.py", cwd=tmp_path).split("end of a fit\n")[:-1]
    sizes = [len(log.splitlines()) for log in logs]
    assert sizes[::2] == sizes[1::2]
    assert min(sizes[2:]) > 2


def test_lightgbm_takes_our_metric_only_in_fit():
    with pytest.raises(TypeError, match="in fit"):
        LGB.ours.LGBMClassifier(eval_metric=LGB.ours.mcc_eval).fit(*TWO.train)
