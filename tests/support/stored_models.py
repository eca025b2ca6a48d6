"""How each host's sample in a folder of tests/stored is opened."""

import pickle

import catboost
import pytest
import xgboost as xgb

import boostmetrics.catboost
import boostmetrics.lightgbm
import boostmetrics.xgboost

each_stored_model = pytest.mark.parametrize(
    ("adapter", "load", "name"),
    [
        (boostmetrics.xgboost, lambda path: xgb.Booster(model_file=path), "xgboost.json"),
        (boostmetrics.lightgbm, lambda path: pickle.loads(path.read_bytes()), "lightgbm.pickle"),
        (boostmetrics.catboost, catboost.CatBoostClassifier().load_model, "catboost.cbm"),
    ],
)
