"""Trainings at every setting of a grid, which show each round's scores to a function."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import catboost as cb
import lightgbm as lgb
import numpy as np
import xgboost as xgb

RATES, MAX_ROUNDS = (0.03, 0.1, 0.3, 1.0), 300

GoesOn = Callable[[np.ndarray], bool]  # Takes the held-out rows' probabilities after a round.


class Part(NamedTuple):
    X: np.ndarray
    y: np.ndarray


class Setting(NamedTuple):
    host: str
    rate: float
    trees: str
    weighted: bool


def train_xgboost(setting: Setting, train: Part, weight, held: Part, goes_on: GoesOn) -> None:
    depth = 2 if setting.trees == "shallow" else 8
    params = {"objective": "binary:logistic", "eta": setting.rate, "max_depth": depth, "nthread": 1}
    params["scale_pos_weight"] = weight
    rows, held_rows = xgb.DMatrix(*train), xgb.DMatrix(held.X)
    booster = xgb.Booster(params, [rows, held_rows])
    for index in range(MAX_ROUNDS):
        booster.update(rows, index)
        if not goes_on(booster.predict(held_rows)):
            return


def lightgbm_params(setting: Setting, weight) -> dict:
    params = {"objective": "binary", "learning_rate": setting.rate, "metric": "None"}
    params |= {"num_leaves": 4 if setting.trees == "shallow" else 63}
    return params | {"num_threads": 1, "verbose": -1, "scale_pos_weight": weight}


def train_lightgbm(setting: Setting, train: Part, weight, held: Part, goes_on: GoesOn) -> None:
    params = lightgbm_params(setting, weight)
    rows = lgb.Dataset(*train, params=params)
    booster = lgb.Booster(params, rows).add_valid(rows.create_valid(*held), "held")
    for _ in range(MAX_ROUNDS):
        booster.update()
        if not booster.eval_valid(lambda scores, _: ("goes on", goes_on(scores), True))[0][2]:
            return


def train_catboost(setting: Setting, train: Part, weight, held: Part, goes_on: GoesOn) -> None:
    class Listener:
        no_jit = True

        def evaluate(self, approxes, target, weight):
            self.margins = np.array(approxes[0])  # The held-out rows come last.
            return 0.0, 1.0

        def get_final_error(self, error, weight):
            return error

        def is_max_optimal(self):
            return True

        def after_iteration(self, info):
            return goes_on(np.exp(-np.logaddexp(0, -self.margins)))

        def __deepcopy__(self, memo):
            return self

    listener, depth = Listener(), 2 if setting.trees == "shallow" else 7
    options = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    options |= {"border_count": 32, "use_best_model": False, "eval_metric": listener}
    model = cb.CatBoostClassifier(MAX_ROUNDS, setting.rate, depth, **options)
    weights = np.where(train.y, weight, 1)  # Its class weights would weigh the held-out rows too.
    model.fit(*train, sample_weight=weights, eval_set=tuple(held), callbacks=[listener])


HOSTS = {"XGBoost": train_xgboost, "LightGBM": train_lightgbm, "CatBoost": train_catboost}
SETTINGS = [Setting(*each) for each in product(HOSTS, RATES, ("shallow", "deep"), (False, True))]
