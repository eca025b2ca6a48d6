"""The metric gives the same in CatBoost's searches, its feature selection and a user's wrapper."""

import io

import catboost as cb
import numpy as np
import pytest
from catboost_host import CAT
from hosts import OTHER, TRAIN, VALID, WEIGHTED, assert_promise

from boostmetrics import best_threshold
from boostmetrics._training.stack import HostCall
from boostmetrics.catboost import ThresholdMetric, attach

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
WORDS = np.array(["ok", "fraud"])
FRAUD = ThresholdMetric("f1", pos_label="fraud")


def in_words(part):
    return part._replace(y=WORDS[part.y])


@pytest.mark.parametrize("search", ["grid_search", "randomized_search"])
@pytest.mark.parametrize("by_one_split", [True, False])
@pytest.mark.parametrize(
    ("name", "value"),
    [("auto_class_weights", "Balanced"), ("class_weights", [1, 9])],
)
def test_class_weights_in_a_grid_do_not_weight_the_held_out_rows(search, by_one_split, name, value):
    def values(own, grid):
        run = getattr(CAT.estimator(iterations=3, **own), search)
        options = {"search_by_train_test_split": by_one_split, "log_cout": io.StringIO()}
        found = run({"rsm": [1]} | grid, VALID.x, VALID.y, cv=2, refit=False, **options)
        return found["cv_results"]["test-MCC-mean"]

    in_grid = values({}, {name: [value]})
    assert in_grid == values({name: value}, {})
    assert 0.2 < max(in_grid) < 0.5  # On reweighted classes, it would be above 0.55.


@pytest.mark.parametrize("valid", [VALID, WEIGHTED], ids=["plain", "weighted"])
def test_feature_selection_knows_the_labels_and_the_rows_own_weights(valid, tmp_path):
    options = {"auto_class_weights": "Balanced", "use_best_model": False, "iterations": 4}
    model = CAT.estimator(eval_metric=FRAUD, train_dir=str(tmp_path), **options)
    model.select_features(
        CAT.dataset(in_words(TRAIN)),
        eval_set=CAT.dataset(in_words(valid)),
        features_for_select="0-5",
        num_features_to_select=4,
        log_cout=io.StringIO(),
    )
    scores = model.predict_proba(valid.x)[:, 0]
    expected = best_threshold(valid.y, scores, objective="f1", sample_weight=valid.weights)
    assert model.evals_result_["validation"]["F1"][-1] == pytest.approx(expected.f1)


def test_arrays_among_the_parameters_give_what_lists_give():
    def outcome(kind):
        options = {"class_names": kind(["fraud", "ok"]), "class_weights": kind([5.0, 1.0])}
        options |= {"eval_metric": FRAUD, "loss_function": "Logloss", "iterations": 3}
        model = CAT.attached(train=in_words(TRAIN), sets=[in_words(VALID)], **options)
        params = CAT.estimator(**options).get_params() | {"verbose": None}
        del params["class_names"]  # CatBoost's cv fails on them.
        table = cb.cv(CAT.dataset(in_words(VALID)), params, fold_count=2, logging_level="Silent")
        return CAT.ours.operating_point(model), table["test-F1-mean"].tolist()

    assert outcome(np.array) == outcome(list)


class Wrapper:
    """CatBoost copies this for each training, but not the metric that it calls."""

    no_jit = True

    def evaluate(self, *arguments):
        return FRAUD.evaluate(*arguments)

    def is_max_optimal(self):
        return True

    def get_final_error(self, error, weight):
        return error


def test_one_metric_inside_a_wrapper_serves_several_trainings():
    for order, valid in (["ok", "fraud"], VALID), (["fraud", "ok"], OTHER):
        options = {"train": in_words(TRAIN), "sets": [in_words(valid)], "class_names": order}
        wrapped, direct = (CAT.attached(eval_metric=m, **options) for m in (Wrapper(), FRAUD))
        assert CAT.ours.operating_point(wrapped) == CAT.ours.operating_point(direct)


def test_a_pos_label_that_cannot_be_placed_is_refused(monkeypatch):
    monkeypatch.setattr(HostCall, "variables", lambda *_: {})
    train, valid = (part._replace(y=part.y + 1) for part in (TRAIN, VALID))
    with pytest.raises(cb.CatBoostError, match="pos_label cannot be placed"):
        CAT.fit(train=train, sets=[valid], eval_metric=ThresholdMetric(pos_label=1))


@pytest.mark.parametrize("highest", [0.9, 0.4])
@pytest.mark.parametrize("logs_them", [False, True])
def test_soft_training_labels_are_no_reason_to_refuse(highest, logs_them):
    soft, log = TRAIN._replace(y=np.where(TRAIN.y, highest, 0.05)), CAT.logger(3)
    sets = [*[soft] * logs_them, VALID]
    assert_promise(
        CAT, attach(CAT.fit(log, train=soft, sets=sets, loss_function="CrossEntropy"), log)
    )


def test_soft_validation_labels_are_refused():
    with pytest.raises(cb.CatBoostError, match="soft labels"):
        CAT.fit(sets=[VALID._replace(y=0.1 + 0.8 * VALID.y)], loss_function="CrossEntropy")


def test_the_default_positive_class_may_be_the_commoner_in_the_training_rows():
    rows = np.repeat(np.arange(len(TRAIN.y)), np.where(TRAIN.y, 20, 1))
    words = np.array(["fine", "fraud"])
    train, valid = (
        TRAIN._replace(x=TRAIN.x[rows], y=words[TRAIN.y[rows]]),
        VALID._replace(y=words[VALID.y]),
    )
    model = CAT.attached(train=train, sets=[valid], eval_metric=ThresholdMetric("f1"))
    assert CAT.ours.operating_point(model).pos_label == "fraud"
