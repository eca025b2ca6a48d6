"""Rows, boosters and checks for the tests of boostmetrics.sklearn."""

import numpy as np
import oracle
import pytest
from catboost import CatBoostClassifier
from checks import counts
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold
from xgboost import XGBClassifier


def make_rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    return X, (X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_rows) > 1.6).astype(int)


X, Y = make_rows(600, seed=0)
WORDS = np.where(Y, "fraud", "ok")
WEIGHTS = np.random.default_rng(1).integers(1, 5, len(Y)).astype(float)
SPLITS = list(StratifiedKFold(3).split(X, Y))


def xgboost(n_rounds=200, **params):
    return XGBClassifier(n_estimators=n_rounds, max_depth=3, n_jobs=1, **params)


def lightgbm(n_rounds=200, **params):
    defaults = {"num_leaves": 8, "learning_rate": 0.3, "n_jobs": 1, "verbose": -1}
    return LGBMClassifier(n_estimators=n_rounds, **defaults | params)


def catboost(n_rounds=200, **params):
    defaults = {"depth": 3, "learning_rate": 0.3, "border_count": 16, "thread_count": 1}
    defaults["leaf_estimation_iterations"] = 1  # Its default depends on the number of rounds.
    quiet = {"verbose": 0, "allow_writing_files": False}
    return CatBoostClassifier(iterations=n_rounds, **defaults | quiet | params)


each_booster = pytest.mark.parametrize("booster", [xgboost, lightgbm, catboost])


def rounds_in(model):
    if isinstance(model, XGBClassifier):
        return model.get_booster().num_boosted_rounds()
    return model.booster_.num_trees() if isinstance(model, LGBMClassifier) else model.tree_count_


def assert_counts(point, is_positive, flagged, weights=None):
    assert counts(point) == oracle.confusion(is_positive, flagged, weights)


def assert_same_cut(point, exact):
    """A cross-validated point has the counts of `exact`, but cuts in the gap below it."""
    thresholds = {"threshold": exact.safe_threshold, "safe_threshold": point.safe_threshold}
    assert point.to_dict() == exact.to_dict() | thresholds
    assert 2 * exact.safe_threshold - exact.threshold < point.safe_threshold < point.threshold
