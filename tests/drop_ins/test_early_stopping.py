"""Each host's ways of asking a drop-in to stop early."""

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from drop_ins import CAT, LGB, TWO, XGB, assert_counts, each_library
from sklearn.metrics import brier_score_loss

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
ROUNDS = 60


def xgboost_stopper(**options):
    return {"callbacks": [xgb.callback.EarlyStopping(rounds=4, **options)]}


def lightgbm_stopper(**options):
    return {"callbacks": [lgb.early_stopping(4, verbose=False, **options)]}


def with_logger(library, **options):
    log = library.ours.ThresholdLogger(period=0, **options)
    metric = library.ours.MCCMetric(smooth=True)
    library.fit(plain=True, rounds=ROUNDS, metric=metric, callbacks=[log])
    return log


@pytest.mark.parametrize(
    ("library", "way"),
    [
        *((library, {"patience": 4}) for library in (XGB, LGB, CAT)),
        (XGB, xgboost_stopper()),
        (XGB, xgboost_stopper(metric_name="MCC", data_name="validation_0", save_best=True)),
        (LGB, lightgbm_stopper()),
        (LGB, {"n_iter_no_change": 4}),
        (CAT, {"fit": {"early_stopping_rounds": 4}}),
        (CAT, {"od_type": "Iter", "od_wait": 4, "use_best_model": True}),
        (CAT, {"od_pval": 0.01, "od_wait": 4}),
        (CAT, {"patience": 4, "metric_period": 10}),
    ],
)
def test_it_follows_the_loggers_rule_with_that_patience(library, way):
    log = with_logger(library, early_stopping_rounds=4)
    model = library.fit(rounds=ROUNDS, **way)
    assert (model.point_, library.n_rounds(model)) == (log.best, log.best_n_rounds)
    *_, watched = model.evals_result_.values()
    assert len(watched["MCC"]) == len([*log.history.values()][-1]) < ROUNDS


@pytest.mark.parametrize(
    ("library", "way"),
    [(XGB, xgboost_stopper(min_delta=0.3)), (LGB, lightgbm_stopper(min_delta=0.3))],
)
def test_a_stoppers_min_delta_counts(library, way):
    log = with_logger(library, early_stopping_rounds=4, min_delta=0.3)
    assert log.best_n_rounds < with_logger(library, early_stopping_rounds=4).best_n_rounds
    assert library.n_rounds(library.fit(rounds=ROUNDS, **way)) == log.best_n_rounds


def test_catboost_keeps_the_best_round_by_default():
    model, log = CAT.fit(rounds=ROUNDS), with_logger(CAT, early_stopping_rounds=ROUNDS)
    assert model.tree_count_ == log.best_n_rounds < ROUNDS
    assert model.best_iteration_ == model.get_best_iteration() == log.best_n_rounds - 1


def brier(labels, scores):
    return brier_score_loss(labels, scores)


@pytest.mark.parametrize(
    ("library", "way"),
    [
        *((library, {"metric": library.auc, "patience": 4}) for library in (XGB, LGB, CAT)),
        (XGB, {"metric": brier, "patience": 4}),
        (XGB, {"metric": ["auc", "logloss"], **xgboost_stopper(metric_name="auc", save_best=True)}),
        (XGB, xgboost_stopper(metric_name="logloss")),
        (LGB, {"metric": lambda y, p: ("brier", brier(y, p), False), **lightgbm_stopper()}),
        (LGB, {"metrics": "auc", **lightgbm_stopper()}),
        (CAT, {"metric": "AUC"}),
    ],
)
def test_on_another_metric_the_host_stops_as_it_would_alone(library, way):
    model = library.fit(rounds=ROUNDS, **way)
    assert library.n_rounds(model) < ROUNDS
    assert library.fit(rounds=ROUNDS, **way).point_ == model.point_
    plain = library.fit(plain=True, rounds=ROUNDS, **way)
    assert np.array_equal(model.predict_proba(TWO.valid_x), plain.predict_proba(TWO.valid_x))
    assert_counts(model, *TWO.valid)


def test_lightgbm_stops_on_auc_and_cuts_by_our_metric():
    way = {"rounds": ROUNDS, "metrics": "auc", "patience": 4}
    model = LGB.fit(metric=LGB.ours.ThresholdMetric("f1"), **way)
    assert model.best_iteration_ == LGB.fit(plain=True, **way).best_iteration_
    assert model.point_.objective == "F1"


@each_library
@pytest.mark.parametrize("whose", ["the logger's", "the host's"])
def test_the_users_logger_runs_in_place_of_ours(library, whose, capsys):
    own = 4 if whose == "the logger's" else None
    log = library.ours.ThresholdLogger(early_stopping_rounds=own)
    model = library.fit(rounds=ROUNDS, callbacks=[log], patience=None if own else 4)
    assert model.point_ == log.best == with_logger(library, early_stopping_rounds=4).best
    assert log.early_stopping_rounds == own
    assert capsys.readouterr().out.count("kept round") == 1


@pytest.mark.parametrize("library", [XGB, LGB], ids=repr)
def test_the_users_logger_beside_another_metric(library):
    log = library.ours.ThresholdLogger(early_stopping_rounds=4, period=0)
    model = library.fit(rounds=ROUNDS, callbacks=[log], metric="auc")
    assert model.point_ == with_logger(library, early_stopping_rounds=4).best
    assert {"auc", "MCC"} <= {*[*model.evals_result_.values()][-1]}


@pytest.mark.parametrize("library", [XGB, LGB], ids=repr)
def test_the_users_logger_only_watches_a_host_that_stops_on_auc(library):
    way, log = {"rounds": ROUNDS, "metric": "auc", "patience": 4}, library.ours.ThresholdLogger()
    model = library.fit(callbacks=[log], **way)
    n_rounds = library.n_rounds(library.fit(plain=True, **way))
    assert library.n_rounds(model) == n_rounds
    assert model.point_ == [*log.history.values()][-1][n_rounds - 1] == library.fit(**way).point_


def test_catboost_has_no_room_for_a_logger_beside_auc():
    with pytest.raises(ValueError, match="Leave the logger out"):
        CAT.fit(metric="AUC", callbacks=[CAT.ours.ThresholdLogger()])


def test_xgboost_names_the_round_that_the_folds_chose():
    model = XGB.fit(valid=False, rounds=ROUNDS, patience=4)
    assert model.best_iteration + 1 == model.get_booster().num_boosted_rounds() < ROUNDS


@each_library
def test_without_a_set_a_loggers_patience_goes_to_the_folds(library):
    log = library.ours.ThresholdLogger(early_stopping_rounds=4)
    one, other = (
        library.fit(valid=False, rounds=ROUNDS, **way)
        for way in ({"callbacks": [log]}, {"patience": 4})
    )
    assert library.n_rounds(one) == library.n_rounds(other) < ROUNDS


def test_two_metrics_of_ours_need_a_choice():
    metrics = [LGB.ours.mcc_eval, LGB.ours.ThresholdMetric("f1")]
    with pytest.raises(ValueError, match="several threshold metrics"):
        LGB.fit(valid=False, metric=metrics)
    log = LGB.ours.ThresholdLogger(metric="F1", period=0)
    assert LGB.fit(metric=metrics, callbacks=[log]).point_.objective == "F1"
