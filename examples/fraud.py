"""Card fraud, split by time: train on cost, keep an alert budget, ship, and check each month."""

import lightgbm as lgb
import numpy as np
from sklearn.datasets import make_classification

from boostmetrics import Cost, best_threshold, compare, evaluate, plot
from boostmetrics.lightgbm import ThresholdLogger, ThresholdMetric, attach, bake

FALSE_ALARM = 5.0  # What it costs to hold up an honest payment. A missed fraud costs its amount.
BUDGET = 0.025  # The team can review this share of the payments.

# A made-up year of payments. From November on, the fraud looks more like honest payments.
rng = np.random.default_rng(0)
X, y = make_classification(120_000, n_informative=8, weights=[0.98], flip_y=0.002, random_state=0)
amount = rng.lognormal(4, 1, len(y))
day = np.datetime64("2025-01-01") + rng.integers(0, 365, len(y))
month = day.astype("datetime64[M]")
X[(y == 1) & (month >= np.datetime64("2025-11"))] *= 0.6
period = np.searchsorted(np.array(["2025-04", "2025-05", "2025-08"], month.dtype), month, "right")
train, stop, tune, test = (period == each for each in range(4))

# A training takes one price for each kind of mistake, so a miss costs the mean fraud's amount.
usual_cost = Cost(fp=FALSE_ALARM, fn=amount[train & (y == 1)].mean())
log = ThresholdLogger(early_stopping_rounds=30, period=0)
model = lgb.train(
    {"objective": "binary", "learning_rate": 0.05, "verbose": -1},
    lgb.Dataset(X[train], y[train]),
    500,
    valid_sets=[lgb.Dataset(X[stop], y[stop])],
    feval=ThresholdMetric(usual_cost, smooth=True, max_flagged=BUDGET),
    callbacks=[log],
)
print(f"Kept {log.best_n_rounds} rounds.")

# The guarantee needs rows that had no part in training or stopping. One day's payments are alike.
point = best_threshold(
    y[tune],
    model.predict(X[tune]),
    objective=Cost(fp=FALSE_ALARM, fn=amount[tune]),
    smooth=True,
    max_flagged=BUDGET,
    limit_confidence=0.95,
    groups=day[tune],
)
print(f"The cut at {point.threshold:.3f} flags {point.flagged:.2%} of the rows that tuned it.")
print(f"With about 95% confidence, it flags at most {BUDGET:.2%} of all such payments.")
bake(attach(model, point)).save_model("fraud.txt")

# The service needs only LightGBM, and its usual cut at 0.5.
alerts = lgb.Booster(model_file="fraud.txt").predict(X[test]) > 0.5
judged = {"objective": Cost(fp=FALSE_ALARM, fn=amount[test]), "groups": day[test]}
by_month = evaluate(y[test], alerts, by=month[test].astype(str), **judged)
print(f"\nAugust to December:\n{by_month}")
plot.segments(by_month).figure.savefig("months.png")

print(
    f"\nAgainst the cut at 0.5:\n{compare(y[test], alerts, model.predict(X[test]) > 0.5, **judged)}"
)
