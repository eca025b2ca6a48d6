"""LightGBM's own text keeps the thresholds."""

import copy
import pickle

import lightgbm as lgb
import pytest
from checks import run_python
from hosts import LGB, OTHER, VALID, assert_promise, fit, logger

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


def test_attaching_again_replaces_the_record():
    model = attached()
    point = best_threshold(VALID.y, model.predict(VALID.x), min_recall=0.95)
    text = LGB.ours.attach(model, point).model_to_string()
    assert text.count("boostmetrics_") == 1
    assert LGB.ours.operating_point(lgb.Booster(model_str=text)) == point
    assert "boostmetrics_" not in LGB.ours.bake(model).model_to_string()
