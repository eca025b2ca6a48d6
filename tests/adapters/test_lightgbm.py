"""What is particular to LightGBM: its raw scores, its model's text, DART and its bins."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from draws import ODD_NAMES
from hosts import LGB, TRAIN, VALID, Part, assert_promise, logger, native_loss

from boostmetrics import best_threshold
from boostmetrics.lightgbm._text import without_record

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:(?s).*deprecated")


def test_lightgbm_attaches_to_a_best_round_of_one():
    model = LGB.train(rounds=5, keep_training_booster=True)
    model.best_iteration = 1
    assert_promise(LGB, LGB.ours.attach(model, best_threshold(VALID.y, model.predict(VALID.x))))


@pytest.mark.parametrize("objective", ["binary", native_loss])
def test_lightgbm_attaches_and_bakes_a_point_on_raw_scores(objective):
    model = LGB.train(rounds=8, params={"objective": objective})
    raw = model.predict(VALID.x, raw_score=True)
    point = best_threshold(VALID.y, raw)
    baked = LGB.ours.bake(LGB.ours.attach(model, point, margin=True))
    assert ((baked.predict(VALID.x) > 0.5) == point.predict(raw)).all()


def test_columns_that_are_named_like_words_of_the_models_text_are_baked():
    train, valid = (
        part._replace(x=pd.DataFrame(np.nan_to_num(part.x[:, :4]), columns=[*ODD_NAMES]))
        for part in (TRAIN, VALID)
    )
    model = LGB.train(logger(LGB, 3), train=train, sets={"valid": valid})
    assert ((LGB.ours.bake(model).predict(valid.x) > 0.5) == LGB.ours.predict(model, valid.x)).all()


def test_dart_with_a_custom_objective_is_not_harmed_by_a_set_of_the_trainings_size():
    train = Part(TRAIN.x[: len(VALID.y)], TRAIN.y[: len(VALID.y)])
    options = {"train": train, "rounds": 1}
    params = {"objective": native_loss, "boosting": "dart", "drop_rate": 0.9, "skip_drop": 0}
    plain, logged = (
        LGB.train(params=params, **options),
        LGB.train(logger(LGB), params=params, **options),
    )
    assert without_record(logged.model_to_string()) == plain.model_to_string()
    assert_promise(LGB, logged)


def test_dart_with_its_own_objective_may_evaluate_the_training_set():
    sets = {"train": TRAIN, "valid": VALID}
    assert_promise(LGB, LGB.train(logger(LGB), sets=sets, params={"boosting": "dart"}, rounds=8))


def close_call(gap):
    """A tree without effect, so that the scores are the offsets: two values, `gap` apart."""
    train, valid = (
        Part(np.zeros((len(at), 1)), at % 4 == 1, offset=1.0 + gap * (at % 2))
        for at in (np.arange(100), np.arange(60))
    )
    return LGB.train(logger(LGB), train=train, sets={"valid": valid}, rounds=1)


def test_scores_that_differ_only_by_rounding_are_a_warning_if_the_rows_are_gone():
    assert LGB.ours.operating_point(close_call(1e-9)).precision == 0.5
    with pytest.warns(UserWarning, match="only by rounding"):
        close_call(2e-15)


def test_without_patience_the_last_round_is_the_one_that_is_recounted():
    x, train = VALID.x.copy(), lgb.Dataset(TRAIN.x, TRAIN.y, params={"verbose": -1})
    valid = train.create_valid(x, VALID.y)
    valid.free_raw_data, log = False, logger(LGB)
    valid.construct()
    x *= -1  # The bins now tell of other rows than the raw ones.
    model = lgb.train(LGB.params({}), train, 2, [valid], feval=LGB.ours.mcc_eval, callbacks=[log])
    first, last = log.history["valid_0"]
    assert first.mcc > 0.3 > last.mcc
    assert LGB.ours.operating_point(model) == last == best_threshold(VALID.y, model.predict(x))
