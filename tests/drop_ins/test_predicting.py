"""A fitted drop-in: its decisions, its copies and its files."""

import copy
import pickle

import catboost as cb
import numpy as np
import pytest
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

from boostmetrics import Cost, at_threshold, best_threshold

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
ROWS = TWO.valid_x


@each_library
@each_size
@with_and_without_set
def test_copies_files_and_baking_keep_the_decisions(library, data, valid, tmp_path):
    model = library.fit(data, valid=valid, metric=library.ours.ThresholdMetric("balanced_accuracy"))
    twins = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    if library is not LGB:
        model.save_model(path := str(tmp_path / "model.ubj"))
        twins.append(type(model)())
        twins[-1].load_model(path)
    for twin in twins:
        assert twin.point_ == model.point_
        assert (twin.predict(data.valid_x) == model.predict(data.valid_x)).all()
    baked, rows = library.ours.bake(model), data.valid_x
    assert type(baked) is library.plain
    assert b"boostmetrics" not in pickle.dumps(baked)
    # A baked model cuts in mid-gap, and only validation rows are sure to lie outside that gap.
    assert (baked.predict(rows) != model.predict(rows)).sum() <= (0 if valid else 2)


@pytest.mark.parametrize("library", [XGB, CAT], ids=repr)
def test_a_file_without_a_threshold_raises_and_names_attach(library, tmp_path):
    library.fit(plain=True).save_model(path := str(tmp_path / "model.ubj"))
    model = library.fit()
    model.load_model(path)
    assert not hasattr(model, "threshold_")
    for call in lambda: model.predict(ROWS), lambda: model.score(*TWO.valid):
        with pytest.raises(ValueError, match="attach"):
            call()
    library.ours.attach(model, best_threshold(TWO.valid_y, model.predict_proba(ROWS)[:, 1]))
    assert_counts(model, *TWO.valid)


@each_library
def test_only_attach_changes_the_threshold(library):
    model = library.fit()
    for name in "point_", "threshold_":
        with pytest.raises(AttributeError):
            setattr(model, name, 0.5)
    library.ours.attach(model, at_threshold(TWO.valid_y, model.predict_proba(ROWS)[:, 1], 0.1))
    assert model.threshold_ == 0.1
    assert_counts(model, *TWO.valid)


@each_library
def test_an_unfitted_model_has_no_point(library):
    model, _ = library.make()
    assert not hasattr(model, "point_")
    with pytest.raises((ValueError, cb.CatBoostError), match="fit"):
        model.predict(ROWS)


@each_library
def test_fewer_rounds_have_their_own_threshold_or_none(library):
    model, three = library.fit(), library.first_rounds(3)
    whole = model.predict(ROWS, **library.first_rounds(library.n_rounds(model)))
    assert (whole == model.predict(ROWS)).all()
    if library is not CAT:
        assert (model.predict(ROWS, **three) == library.fit(rounds=3).predict(ROWS)).all()
    with pytest.raises(ValueError, match="predicts with 3 rounds"):
        (model if library is CAT else library.fit(valid=False)).predict(ROWS, **three)
    later = {XGB: {"iteration_range": (2, 0)}, LGB: {"start_iteration": 2}, CAT: {"ntree_start": 2}}
    with pytest.raises(ValueError, match="without its first 2 rounds"):
        model.predict(ROWS, **later[library])


@pytest.mark.parametrize(
    ("library", "options"),
    [
        (XGB, {"output_margin": True}),
        *((LGB, {name: True}) for name in ("raw_score", "pred_leaf", "pred_contrib")),
        *((CAT, {"prediction_type": name}) for name in ("RawFormulaVal", "Probability")),
    ],
)
def test_other_outputs_are_the_hosts(library, options):
    model, plain = (library.fit(valid=False, plain=each) for each in (False, True))
    assert np.array_equal(model.predict(ROWS, **options), plain.predict(ROWS, **options))


@each_library
@each_size
def test_score_is_the_accuracy_of_predict(library, data):
    model = library.fit(data, metric=library.ours.ThresholdMetric("balanced_accuracy"))
    assert model.score(*data.valid) == np.trace(model.point_.confusion) / len(data.valid_y)


def test_xgboost_remembers_its_missing_value_in_a_file(tmp_path):
    data = TWO._replace(x=TWO.x.round(), valid_x=TWO.valid_x.round())
    for metric in None, "auc":
        XGB.fit(data, missing=0.0, metric=metric).save_model(tmp_path / "model.ubj")
        loaded = XGB.ours.XGBClassifier()
        loaded.load_model(tmp_path / "model.ubj")
        assert_counts(loaded, *data.valid)


def test_xgboost_keeps_its_classes_when_parameters_are_set_after_the_fit():
    assert_counts(XGB.fit(THREE).set_params(n_jobs=2), *THREE.valid)


@each_size
def test_catboost_answers_a_lone_row_and_stages_in_its_own_shapes(data):
    model, plain = CAT.fit(data), CAT.fit(data, plain=True)
    for rows in data.valid_x[0], data.valid_x[:1], data.valid_x[0].tolist(), cb.Pool(ROWS[:1]):
        assert np.shape(model.predict(rows)) == np.shape(plain.predict(rows))
    assert len([*model.staged_predict(ROWS, "RawFormulaVal")]) == model.tree_count_
    with pytest.raises(ValueError, match="staged_predict_proba"):
        model.staged_predict(ROWS)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pos_label": "fraud", "min_recall": 0.9},
        {"pos_label": "fraud", "objective": Cost(fp=1000, fn=1), "max_flagged": 0.001},
    ],
    ids=["class 1", "class 0", "nothing flagged"],
)
@pytest.mark.filterwarnings("ignore::boostmetrics.ThresholdWarning")
def test_catboosts_own_class_decides_alike_from_the_file(options, tmp_path):
    model = CAT.fit(TWO.named(["ok", "fraud"]), metric=CAT.ours.ThresholdMetric(**options))
    model.save_model(path := str(tmp_path / "model.cbm"))
    rows = np.concatenate([TWO.x, ROWS])
    assert (cb.CatBoostClassifier().load_model(path).predict(rows) == model.predict(rows)).all()


def test_catboosts_own_threshold_is_obeyed():
    model = CAT.fit()
    model.set_probability_threshold(0.05)
    assert (model.predict(ROWS) == (model.predict_proba(ROWS)[:, 1] > 0.05)).all()


def test_catboosts_python_export_is_baked(tmp_path):
    model, exported = CAT.fit(), {}
    model.save_model(str(tmp_path / "model.py"), format="python")
    exec((tmp_path / "model.py").read_text(), exported)
    flagged = [exported["apply_catboost_model"](row.tolist()) > 0 for row in ROWS]
    assert flagged == model.predict(ROWS).tolist()
