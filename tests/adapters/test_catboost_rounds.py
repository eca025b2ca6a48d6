"""CatBoost models that are continued, or cut back to a round."""

import pickle

import catboost as cb
import class_cases
import numpy as np
import oracle
import pandas as pd
import pytest
from catboost_host import CAT
from class_cases import booster
from draws import with_text_or_embedding
from hosts import OTHER, TRAIN, VALID, WEIGHTED, assert_promise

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


SMOOTH = CAT.ours.MCCMetric(smooth=True)
QUICK = {"learning_rate": 1, "depth": 5, "iterations": 40}  # It is at its best within 20 rounds.


def cut_back(patience=50, **options):
    log = CAT.logger(patience)
    return CAT.ours.attach(CAT.fit(log, **QUICK | options), log), log


@pytest.mark.parametrize("least", [None, 3])
def test_the_parameters_are_the_users_in_memory_and_on_file(least, tmp_path):
    model, _ = cut_back(best_model_min_trees=least)
    expected = CAT.fit(best_model_min_trees=least, **QUICK).get_all_params()
    model.save_model(str(tmp_path / "model.json"), format="json")
    loaded = cb.CatBoostClassifier().load_model(str(tmp_path / "model.json"), format="json")
    assert model.get_all_params() == expected
    assert loaded.get_all_params()["best_model_min_trees"] == (least or 1)
    assert loaded.get_params().get("best_model_min_trees") == least


@pytest.mark.parametrize("policy", ["SymmetricTree", "Lossguide"])
def test_importances_are_those_of_the_kept_round(policy):
    model, log = cut_back(grow_policy=policy)
    options = QUICK | {"iterations": log.best_n_rounds, "use_best_model": False}
    short = CAT.fit(grow_policy=policy, **options)
    assert log.best_n_rounds < QUICK["iterations"]
    assert model.feature_importances_ == pytest.approx(short.feature_importances_)


@pytest.mark.parametrize("metric", [CAT.ours.mcc_eval, SMOOTH], ids=["exact", "smooth"])
@pytest.mark.parametrize("patience", [2, 50])
def test_the_users_least_number_of_trees_is_kept(metric, patience):
    model, log = cut_back(patience, eval_metric=metric, best_model_min_trees=25)
    assert model.tree_count_ == log.best_n_rounds >= 25
    assert assert_promise(CAT, model) == log.best


def test_the_best_of_the_allowed_rounds_is_catboosts_own():
    alone = CAT.fit(best_model_min_trees=25, **QUICK)
    assert cut_back(best_model_min_trees=25)[0].tree_count_ == alone.tree_count_


def test_a_logger_is_attached_again_after_another_point():
    model, log = cut_back(eval_metric=SMOOTH, learning_rate=0.3)
    assert model.tree_count_ > model.best_iteration_ + 1
    point, n_rounds = log.best, log.best_n_rounds
    CAT.ours.attach(CAT.ours.attach(model, point), log)
    assert (assert_promise(CAT, model), log.best_n_rounds) == (point, n_rounds)


@pytest.fixture
def snapshots(tmp_path):
    return {"allow_writing_files": True, "train_dir": str(tmp_path), "save_snapshot": True}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"patience": 4},
        {"patience": None},
        {"eval_metric": SMOOTH},
        {"use_best_model": True},
        {"metric_period": 4},
        {"metric_period": 4, "early_stopping_rounds": 50},
        {"sets": [OTHER, WEIGHTED], "class_weights": [1, 5]},
    ],
    ids=lambda options: " ".join(options),
)
def test_a_resumed_training_keeps_the_round_of_an_unbroken_one(options, snapshots):
    whole, _ = cut_back(**options)
    cut_back(**options | snapshots | {"iterations": 22})
    model, log = cut_back(**options | snapshots)
    assert model.tree_count_ == whole.tree_count_ < 22
    for _ in range(2):
        assert CAT.ours.operating_point(model) == CAT.ours.operating_point(whole)
        CAT.ours.attach(model, log)


def test_a_snapshot_is_named_where_its_rounds_are_out_of_reach(snapshots):
    cut_back(iterations=22, **snapshots)
    log = CAT.logger(50)
    model = CAT.fit(log, **QUICK | snapshots)
    with pytest.warns(UserWarning, match="resumed from a snapshot"):
        CAT.ours.attach(model, pickle.loads(pickle.dumps(log)))
    with pytest.raises(ValueError, match="snapshot is already complete"):
        cut_back(**snapshots)


@pytest.mark.parametrize("mode", ["Constant", "Decreasing"])
@pytest.mark.parametrize("policy", ["SymmetricTree", "Lossguide"])
def test_trees_that_later_rounds_rescaled_get_their_scale_back(mode, policy):
    options = {"model_shrink_rate": 0.1, "model_shrink_mode": mode, "grow_policy": policy}
    options |= {"boost_from_average": True, "use_best_model": False}
    model, log = cut_back(3, **options)
    short = CAT.fit(**QUICK | options | {"iterations": log.best_n_rounds})
    assert log.best_n_rounds < len(log.history["validation"])
    assert model.predict_proba(VALID.x) == pytest.approx(short.predict_proba(VALID.x))
