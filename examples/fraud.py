"""Card fraud: train on cost, guarantee an alert budget, and ship a plain LightGBM model."""

import lightgbm as lgb
import numpy as np
from sklearn.datasets import make_classification

from boostmetrics import Cost, best_threshold
from boostmetrics.lightgbm import ThresholdLogger, ThresholdMetric, attach, bake

FALSE_ALARM = 5.0  # What it costs to hold up an honest payment. A missed fraud costs its amount.
BUDGET = 0.015  # The team can review this share of the payments.

X, y = make_classification(90_000, n_informative=8, weights=[0.98], flip_y=0.002, random_state=0)
amount = np.random.default_rng(0).lognormal(4, 1, len(y))
train, stop, tune, next_month = np.split(np.arange(len(y)), [20_000, 30_000, 50_000])

# A training takes one price for each kind of mistake, so a miss costs the mean fraud's amount.
usual_cost = Cost(fp=FALSE_ALARM, fn=amount[train][y[train] == 1].mean())
log = ThresholdLogger(early_stopping_rounds=30, period=0)
model = lgb.train(
    {"objective": "binary", "learning_rate": 0.05, "metric": "None", "verbose": -1},
    lgb.Dataset(X[train], y[train]),
    500,
    valid_sets=[lgb.Dataset(X[stop], y[stop])],
    feval=ThresholdMetric(usual_cost, smooth=True, max_flagged=BUDGET),
    callbacks=[log],
)
print(f"Kept {log.best_n_rounds} rounds.")

# The guarantee needs rows that had no part in training or stopping.
point = best_threshold(
    y[tune],
    model.predict(X[tune]),
    objective=Cost(fp=FALSE_ALARM, fn=amount[tune]),
    smooth=True,
    max_flagged=BUDGET,
    limit_confidence=0.95,
)
print(f"The cut at {point.threshold:.3f} flags {point.flagged:.2%} of the rows that tuned it.")
print(f"With 95% confidence, it flags at most {BUDGET:.2%} of all such payments.")
bake(attach(model, point)).save_model("fraud.txt")

# The service needs only LightGBM, and its usual cut at 0.5.
alerts = lgb.Booster(model_file="fraud.txt").predict(X[next_month]) > 0.5
is_fraud, at_stake = y[next_month] == 1, amount[next_month]
cost = FALSE_ALARM * (alerts & ~is_fraud).sum() + at_stake[~alerts & is_fraud].sum()
print(f"\nNext month the baked model flags {alerts.mean():.2%}.")
print(
    f"Its mistakes cost {cost:,.0f}. With no alerts, fraud costs {at_stake[is_fraud].sum():,.0f}."
)
