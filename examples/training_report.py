"""Train on data with 3% positives, and look at the result. Writes history.png and report.png."""

import lightgbm as lgb
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

from boostmetrics import plot
from boostmetrics.lightgbm import ThresholdLogger, mcc_eval

X, y = make_classification(
    40_000, n_informative=8, weights=[0.97], flip_y=0.002, class_sep=0.7, random_state=0
)
X_train, X_valid, y_train, y_valid = train_test_split(X, y, stratify=y, random_state=0)
train, valid = lgb.Dataset(X_train, y_train), lgb.Dataset(X_valid, y_valid)

log = ThresholdLogger(early_stopping_rounds=40, period=25)
model = lgb.train(
    {"objective": "binary", "learning_rate": 0.05, "num_leaves": 15, "verbose": -1},
    train,
    1000,
    valid_sets=[train, valid],
    valid_names=["train", "valid"],
    feval=mcc_eval,
    callbacks=[log],
)
print(log.best)

plot.history(log).figure.savefig("history.png")
plot.report(y_valid, model.predict(X_valid)).savefig("report.png")
