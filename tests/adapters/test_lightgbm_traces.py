"""Apart from its record, a LightGBM model is the one that LightGBM alone would have made."""

import copy
import pickle
import re

import pytest
from checks import run_python
from hosts import LGB, VALID, assert_promise, fit, logger

from boostmetrics import best_threshold
from boostmetrics.lightgbm import attach

RANDOM = [
    {"feature_fraction": 0.5},
    {"extra_trees": True},
    {"boosting": "dart"},
    {"data_sample_strategy": "goss"},
    {"bagging_fraction": 0.5, "bagging_freq": 2},
]


def attached(model):
    return attach(model, best_threshold(VALID.y, model.predict(VALID.x)))


def without_record(text):
    text, n_records = re.subn(r"\[boostmetrics_.*\n", "", text)
    assert n_records == 1
    return text


@pytest.mark.parametrize("params", RANDOM, ids=str)
@pytest.mark.parametrize("way", ["logger", "attach"])
def test_a_booster_trains_on_as_it_would_have(params, way):
    options = {"rounds": 5, "params": params, "keep_training_booster": True}
    plain = LGB.train(metric=None, **options)
    ours = LGB.train(logger(LGB), **options) if way == "logger" else attached(LGB.train(**options))
    for model in [plain, ours] * 5:
        model.update()
    assert without_record(ours.model_to_string()) == plain.model_to_string()
    assert ours.params == plain.params


@pytest.mark.parametrize("keep", [False, True])
def test_copies_and_files_are_plain_but_for_the_record(keep, tmp_path):
    options = {"rounds": 5, "keep_training_booster": keep}
    plain, ours = LGB.train(metric=None, **options), LGB.train(logger(LGB), **options)
    for twin_of in copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model)):
        twin, plain_twin = twin_of(ours), twin_of(plain)
        assert_promise(LGB, twin)
        assert (twin.params, vars(twin).keys()) == (plain_twin.params, vars(plain_twin).keys())
    assert b"boostmetrics." not in pickle.dumps(ours)  # It opens without our package.

    assert ours.save_model(tmp_path / "ours", 3, importance_type="gain") is ours
    plain.save_model(tmp_path / "plain", 3, importance_type="gain")
    assert without_record((tmp_path / "ours").read_text()) == (tmp_path / "plain").read_text()


def test_a_finished_booster_has_no_attribute_of_ours():
    plain, ours = fit(LGB, metric=None), fit(LGB, logger(LGB, 3))
    assert vars(ours.booster_).keys() == vars(plain.booster_).keys()


def test_a_live_booster_forgets_its_record_when_it_loads_another_model():
    model = LGB.train(logger(LGB), rounds=5, keep_training_booster=True)
    model.model_from_string(LGB.train(rounds=3).model_to_string())
    assert "boostmetrics" not in model.model_to_string()
    assert_promise(LGB, attached(model))  # It still has its `train_set`, but cannot train.


def test_a_dart_booster_that_was_put_back_refuses_what_would_crash():
    log = logger(LGB, 3)
    model = LGB.train(log, params={"boosting": "dart"}, keep_training_booster=True)
    assert log.best_n_rounds < len(log.history["valid"])
    for _ in range(2):
        for call in model.update, lambda: model.reset_parameter({"learning_rate": 0.1}):
            with pytest.raises(ValueError, match="init_model"):
                call()
        assert_promise(LGB, attached(model))
    assert LGB.train(start=model, rounds=2).current_iteration() == log.best_n_rounds + 2


COUNT_THREADS = """
import copy, os, lightgbm as lgb, numpy as np
from boostmetrics.lightgbm import ThresholdLogger, attach, bake, mcc_eval, operating_point, predict

x = np.random.default_rng(0).normal(size=(3000, 4))
y, n_threads = x[:, 0] > 1, []
params = {"objective": "binary", "nthread": 1, "verbose": -1}
for ours in {}, {"feval": mcc_eval, "callbacks": [ThresholdLogger()]}:
    valid = lgb.Dataset(x[:2000], y[:2000], free_raw_data=False)
    model = lgb.train(params, lgb.Dataset(x, y), 3, [valid], **ours)
    n_threads.append(len(os.listdir("/proc/self/task")))
model = attach(copy.deepcopy(model), operating_point(model))
predict(model, x), bake(model)
print(len(os.listdir("/proc/self/task")) - n_threads[0])
"""


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_model_of_one_thread_starts_no_other(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert run_python("-c", COUNT_THREADS).split()[-1] == "0"
