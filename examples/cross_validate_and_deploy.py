"""Cross-validate, fit on all rows, bake the threshold in, and predict with XGBoost alone.

Writes model.ubj.
"""

import subprocess
import sys

import xgboost as xgb
from sklearn.datasets import make_classification

X, y = make_classification(6000, n_informative=6, weights=[0.96], random_state=0)
X_known, y_known, X_new = X[:5000], y[:5000], X[5000:]


def train() -> None:
    # Imported here, to show that `serve` runs without it.
    from boostmetrics.xgboost import MCCMetric, ThresholdLogger, attach, bake

    params = {"objective": "binary:logistic", "learning_rate": 0.3, "max_depth": 4, "nthread": 1}
    rows = xgb.DMatrix(X_known, y_known)
    metric, log = MCCMetric(smooth=True), ThresholdLogger(early_stopping_rounds=20, period=0)
    xgb.cv(params, rows, 500, nfold=5, stratified=True, custom_metric=metric, callbacks=[log])
    print(f"{log.best_n_rounds} rounds. Out of fold:\n{log.best}")

    # The final fit has no validation set, so it takes the folds' pooled threshold.
    model = attach(xgb.train(params, rows, log.best_n_rounds), log.best)
    bake(model).save_model("model.ubj")


def serve() -> None:
    model = xgb.Booster(model_file="model.ubj")
    flags = model.predict(xgb.DMatrix(X_new)) > 0.5
    print(f"A new process flags {flags.sum()} of {len(flags)} new rows.")


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve()
    else:
        train()
        sys.stdout.flush()
        subprocess.run([sys.executable, __file__, "serve"], check=True)
