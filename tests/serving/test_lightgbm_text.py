"""LightGBM's own text keeps the thresholds."""

import copy
import pickle

import lightgbm as lgb
import numpy as np
import pytest
from checks import run_python
from hosts import LGB, OTHER, TRAIN, VALID, assert_promise, fit, logger

from boostmetrics import best_threshold


def attached(**options):
    model = LGB.train(rounds=8, **options)
    return LGB.ours.attach(model, best_threshold(VALID.y, model.predict(VALID.x)))


def theirs():
    return lgb.early_stopping(3, verbose=False)


WAYS = {
    "no stopping": lambda **more: LGB.train(logger(LGB), rounds=8, **more),
    "our stopping": lambda **more: LGB.train(logger(LGB, 3), **more),
    "their stopping": lambda **more: LGB.train(logger(LGB), theirs(), **more),
    "dart": lambda **more: LGB.train(logger(LGB, 2), params={"boosting": "dart"}, **more),
    "estimator": lambda **_: fit(LGB, logger(LGB), theirs()).booster_,
    "attached": attached,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("keep", [False, True])
def test_files_strings_and_copies(way, keep, tmp_path):
    model = WAYS[way](keep_training_booster=keep)
    point = assert_promise(LGB, model)
    model.save_model(tmp_path / "model.txt")
    for each in (
        lgb.Booster(model_file=tmp_path / "model.txt"),
        lgb.Booster(model_str=model.model_to_string()),
        pickle.loads(pickle.dumps(model)),
    ):
        assert assert_promise(LGB, each) == point
    # LightGBM's copy forgets the best round of a booster that has more.
    copied = assert_promise(LGB, copy.deepcopy(copy.deepcopy(model)))
    assert (copied == point) == (model.best_iteration in (0, -1, model.current_iteration()))


@pytest.mark.parametrize("keep", [False, True])
def test_plain_lightgbm_loads_the_file_without_a_word(keep, tmp_path):
    model = LGB.train(logger(LGB, 3), keep_training_booster=keep)
    model.save_model(tmp_path / "model.txt")
    code = "import lightgbm; print(lightgbm.Booster(model_file='model.txt').num_trees())"
    assert run_python("-c", code, cwd=tmp_path).strip() == str(model.best_iteration)


@pytest.mark.parametrize("way", ["no stopping", "their stopping", "attached"])
def test_a_booster_can_go_on_training(way):
    model = WAYS[way](keep_training_booster=True)
    n_rounds = model.current_iteration()
    model.update()
    assert model.current_iteration() == n_rounds + 1


def test_a_continued_model_has_only_its_own_thresholds():
    first, log = LGB.train(logger(LGB, 3)), logger(LGB, 3)
    assert assert_promise(LGB, LGB.train(log, train=OTHER, start=first)) == log.best
    with pytest.raises(ValueError, match="threshold"):
        LGB.ours.predict(LGB.train(train=OTHER, start=first, rounds=2), VALID.x)


def test_a_loaded_models_parameters_train_and_refit_as_before(tmp_path, capfd):
    LGB.train(logger(LGB), rounds=4).save_model(tmp_path / "model.txt")
    loaded, plain = lgb.Booster(model_file=tmp_path / "model.txt"), LGB.train(rounds=4)
    again = lgb.train(loaded.params | {"early_stopping_round": None}, LGB.dataset(TRAIN))
    assert (again.predict(VALID.x) == plain.predict(VALID.x)).all()
    refitted = loaded.refit(OTHER.x, OTHER.y)
    assert (refitted.predict(VALID.x) == plain.refit(OTHER.x, OTHER.y).predict(VALID.x)).all()
    with pytest.raises(ValueError, match="threshold"):
        LGB.ours.predict(refitted, VALID.x)
    assert "boostmetrics" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("keep", [False, True])
def test_a_model_without_a_usable_feature(keep):
    train, valid = (part._replace(x=np.zeros((len(part.y), 1))) for part in (TRAIN, VALID))
    with pytest.warns(UserWarning, match="constant"):
        model = LGB.train(logger(LGB), train=train, sets={"v": valid}, keep_training_booster=keep)
    assert LGB.ours.operating_point(copy.deepcopy(model)).flagged == 1
    assert keep or "model_to_string" not in vars(model)


def test_attaching_again_replaces_the_record():
    model = attached()
    point = best_threshold(VALID.y, model.predict(VALID.x), min_recall=0.95)
    text = LGB.ours.attach(model, point).model_to_string()
    assert text.count("boostmetrics_") == 1
    assert LGB.ours.operating_point(lgb.Booster(model_str=text)) == point
    assert "boostmetrics_" not in LGB.ours.bake(model).model_to_string()
