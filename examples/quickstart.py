"""Find the eights among scikit-learn's handwritten digits, with XGBoost and with LightGBM."""

import lightgbm as lgb
import xgboost as xgb
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import boostmetrics.lightgbm as bm_lgb
import boostmetrics.xgboost as bm_xgb
from boostmetrics import at_threshold

X, digit = load_digits(return_X_y=True)
y = digit == 8
X_train, X_rest, y_train, y_rest = train_test_split(X, y, test_size=0.6, stratify=y, random_state=0)
X_valid, X_test, y_valid, y_test = train_test_split(
    X_rest, y_rest, test_size=0.5, stratify=y_rest, random_state=0
)

xgb_log = bm_xgb.ThresholdLogger(early_stopping_rounds=50, period=0)
xgb_model = xgb.train(
    {"objective": "binary:logistic", "learning_rate": 0.1},
    xgb.DMatrix(X_train, y_train),
    1000,
    evals=[(xgb.DMatrix(X_valid, y_valid), "valid")],
    custom_metric=bm_xgb.mcc_eval,
    callbacks=[xgb_log],
    verbose_eval=False,
)

lgb_log = bm_lgb.ThresholdLogger(early_stopping_rounds=50, period=0)
lgb_model = lgb.train(
    {"objective": "binary", "learning_rate": 0.1, "verbose": -1},
    lgb.Dataset(X_train, y_train),
    1000,
    valid_sets=[lgb.Dataset(X_valid, y_valid)],
    feval=bm_lgb.mcc_eval,
    callbacks=[lgb_log],
)

print(f"{y.sum()} of {len(y)} digits are eights.\n")
print("          rounds  threshold  validation MCC  test MCC at 0.5  test MCC at threshold")
for name, log, test_scores in [
    ("XGBoost", xgb_log, xgb_model.predict(xgb.DMatrix(X_test))),
    ("LightGBM", lgb_log, lgb_model.predict(X_test)),
]:
    default = at_threshold(y_test, test_scores, 0.5)
    tuned = at_threshold(y_test, test_scores, log.best.threshold)
    print(
        f"{name:8}{log.best_n_rounds:8}{log.best.threshold:11.4f}{log.best.mcc:16.3f}"
        f"{default.mcc:17.3f}{tuned.mcc:23.3f}"
    )
print("\nThe validation MCC is optimistic: the round and the threshold were chosen on those rows.")
