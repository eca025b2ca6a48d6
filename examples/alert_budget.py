"""A team can review 1% of transactions, and wants half of its alerts to be real."""

import lightgbm as lgb
import numpy as np
from sklearn.datasets import make_classification

from boostmetrics import assess_threshold, at_threshold
from boostmetrics.lightgbm import MCCMetric, ThresholdLogger

LIMITS = {"max_flagged": 0.01, "min_precision": 0.5}

X, y = make_classification(90_000, n_informative=8, weights=[0.98], flip_y=0.002, random_state=1)
ends = [30_000, 40_000, 50_000]
X_train, X_stop, X_tune, X_next_month = np.split(X, ends)
y_train, y_stop, y_tune, y_next_month = np.split(y, ends)

# Early stopping follows the best MCC within the budget.
log = ThresholdLogger(early_stopping_rounds=30, period=0)
model = lgb.train(
    {"objective": "binary", "learning_rate": 0.05, "verbose": -1},
    lgb.Dataset(X_train, y_train),
    500,
    valid_sets=[lgb.Dataset(X_stop, y_stop)],
    feval=MCCMetric(**LIMITS),
    callbacks=[log],
)

# The estimate does not cover the choice of the round, so it gets rows that had no part in that.
result = assess_threshold(y_tune, model.predict(X_tune), random_state=0, **LIMITS)
print(f"After {log.best_n_rounds} rounds:\n{result}\n")

# The limits hold on the rows that tuned the threshold. On new rows they hold only roughly.
print("Next month:")
print(at_threshold(y_next_month, model.predict(X_next_month), result.point.threshold))
