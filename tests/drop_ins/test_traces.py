"""A drop-in's model is its host's own: in its stored parameters, its offsets and its snapshots."""

import catboost as cb
import numpy as np
import pytest
from hosts import TRAIN, VALID

from boostmetrics.catboost import CatBoostClassifier
from boostmetrics.lightgbm import LGBMClassifier
from boostmetrics.xgboost import XGBClassifier

QUICK = {"iterations": 12, "depth": 3, "learning_rate": 0.5, "thread_count": 1}
QUICK |= {"verbose": False, "allow_writing_files": False}


@pytest.mark.parametrize("stopping", [{}, {"early_stopping_rounds": 3}, {"od_pval": 0.25}], ids=str)
def test_catboosts_stored_parameters_are_those_of_its_own_class(stopping):
    ours, plain = (
        kind(**QUICK, **stopping).fit(*TRAIN[:2], eval_set=VALID[:2])
        for kind in (CatBoostClassifier, cb.CatBoostClassifier)
    )
    assert ours.get_all_params() == plain.get_all_params()


@pytest.mark.parametrize("eval_set", [VALID[:2], None], ids=["validation", "folds"])
def test_a_loaded_catboost_model_is_fitted_again(eval_set, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = CatBoostClassifier(**QUICK, early_stopping_rounds=3).fit(*TRAIN[:2], eval_set=eval_set)
    model.save_model("model.cbm")
    loaded = CatBoostClassifier().load_model("model.cbm")
    assert loaded.get_params()["od_wait"] == 3
    assert loaded.fit(*TRAIN[:2], eval_set=VALID[:2]).point_.mcc > 0.3


@pytest.mark.parametrize(
    ("model", "keyword"),
    [
        (XGBClassifier(n_estimators=12, max_depth=3, n_jobs=1), "base_margin"),
        (LGBMClassifier(n_estimators=12, num_leaves=8, n_jobs=1, verbose=-1), "init_score"),
        (CatBoostClassifier(**QUICK), "baseline"),
    ],
    ids=["xgboost", "lightgbm", "catboost"],
)
def test_one_offset_for_all_rows_reaches_the_folds(model, keyword):
    model.fit(*TRAIN[:2], **{keyword: np.full(len(TRAIN.y), -4.0)})
    assert model.predict(VALID.x).mean() == pytest.approx(model.point_.flagged, rel=0.5)
    with pytest.raises(ValueError, match="eval_set"):
        model.fit(*TRAIN[:2], **{keyword: np.nan_to_num(TRAIN.x[:, 0])})


def test_a_pool_with_a_baseline_needs_a_validation_set():
    with pytest.raises(ValueError, match="eval_set"):
        CatBoostClassifier(**QUICK).fit(cb.Pool(*TRAIN[:2], baseline=np.full(len(TRAIN.y), -4.0)))


def test_a_complete_snapshot_gives_the_same_model_again(tmp_path):
    files = {"allow_writing_files": True, "train_dir": str(tmp_path), "save_snapshot": True}
    first, second = (
        CatBoostClassifier(**QUICK | files).fit(*TRAIN[:2], eval_set=VALID[:2]) for _ in range(2)
    )
    assert (second.tree_count_, second.point_) == (first.tree_count_, first.point_)


def test_soft_labels_need_a_validation_set():
    model, soft = CatBoostClassifier(**QUICK, loss_function="CrossEntropy"), 0.1 + 0.8 * TRAIN.y
    with pytest.raises(ValueError, match=r"soft.*eval_set"):
        model.fit(TRAIN.x, soft)
    assert model.fit(TRAIN.x, soft, eval_set=VALID[:2]).point_.mcc > 0.3


def test_a_validation_set_that_lacks_a_column_is_refused_under_auc():
    model = XGBClassifier(n_estimators=3, eval_metric="auc", tree_method="approx", n_jobs=1)
    with pytest.raises(ValueError, match="5 columns"):
        model.fit(*TRAIN[:2], eval_set=[(VALID.x[:, 1:], VALID.y)], verbose=False)
