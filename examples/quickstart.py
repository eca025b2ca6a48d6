"""Find the eights among scikit-learn's handwritten digits, with XGBoost and with LightGBM.

One split is mostly luck, so this prints means over several.
"""

import lightgbm as lgb
import numpy as np
import xgboost as xgb
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import boostmetrics.lightgbm as bm_lgb
import boostmetrics.xgboost as bm_xgb
from boostmetrics import at_threshold

N_SPLITS = 5


def train_xgboost(train, valid, X_test, smooth):
    log = bm_xgb.ThresholdLogger(early_stopping_rounds=20, period=0)
    model = xgb.train(
        {"objective": "binary:logistic", "learning_rate": 0.1, "nthread": 1},
        xgb.DMatrix(*train),
        1000,
        evals=[(xgb.DMatrix(*valid), "valid")],
        custom_metric=bm_xgb.MCCMetric(smooth=smooth),
        callbacks=[log],
        verbose_eval=False,
    )
    return log, model.predict(xgb.DMatrix(X_test))


def train_lightgbm(train, valid, X_test, smooth):
    log = bm_lgb.ThresholdLogger(early_stopping_rounds=20, period=0)
    model = lgb.train(
        {"objective": "binary", "learning_rate": 0.1, "num_threads": 1, "verbose": -1},
        lgb.Dataset(*train),
        1000,
        valid_sets=[lgb.Dataset(*valid)],
        feval=bm_lgb.MCCMetric(smooth=smooth),
        callbacks=[log],
    )
    return log, model.predict(X_test)


def one_split(train_host, smooth, seed):
    """The rounds kept, the validation MCC, and the test MCC at 0.5 and at the tuned threshold."""
    X_train, X_rest, y_train, y_rest = train_test_split(
        X, y, test_size=0.6, stratify=y, random_state=seed
    )
    X_valid, X_test, y_valid, y_test = train_test_split(
        X_rest, y_rest, test_size=0.5, stratify=y_rest, random_state=seed
    )
    log, scores = train_host((X_train, y_train), (X_valid, y_valid), X_test, smooth)
    default, tuned = (at_threshold(y_test, scores, cut) for cut in (0.5, log.best.threshold))
    return log.best_n_rounds, log.best.mcc, default.mcc, tuned.mcc


X, digit = load_digits(return_X_y=True)
y = digit == 8
print(f"{y.sum()} of {len(y)} digits are eights. Means over {N_SPLITS} splits:\n")
print("          smooth  rounds  validation MCC  test MCC at 0.5  test MCC at threshold")
for name, train_host in ("XGBoost", train_xgboost), ("LightGBM", train_lightgbm):
    for smooth in False, True:
        runs = np.array([one_split(train_host, smooth, seed) for seed in range(N_SPLITS)])
        rounds, logged, default, tuned = runs.mean(axis=0)
        error = runs[:, -1].std(ddof=1) / np.sqrt(N_SPLITS)
        print(
            f"{name:8}{smooth!s:>8}{rounds:8.0f}{logged:16.3f}{default:17.3f}"
            f"{tuned:14.3f} +- {error:.3f}"
        )
print("\nThe validation MCC is optimistic: the round and the threshold were chosen on those rows.")
