"""Cross-validate, fit on all rows, save, and predict in a new process.

Writes model.ubj and threshold.json.
"""

import subprocess
import sys
from pathlib import Path

import xgboost as xgb
from sklearn.datasets import make_classification

from boostmetrics import OperatingPoint
from boostmetrics.xgboost import ThresholdLogger, mcc_eval

X, y = make_classification(12_000, n_informative=6, weights=[0.96], random_state=0)
X_known, y_known, X_new = X[:10_000], y[:10_000], X[10_000:]


def train() -> None:
    params = {"objective": "binary:logistic", "learning_rate": 0.1, "max_depth": 4}
    rows = xgb.DMatrix(X_known, y_known)
    log = ThresholdLogger(early_stopping_rounds=30, period=0)
    xgb.cv(params, rows, 500, nfold=5, stratified=True, custom_metric=mcc_eval, callbacks=[log])
    print(f"{log.best_n_rounds} rounds. Out of fold:\n{log.best}")

    # The final fit has no validation set, so the pooled threshold is saved beside it.
    xgb.train(params, rows, log.best_n_rounds).save_model("model.ubj")
    Path("threshold.json").write_text(log.best.to_json())


def serve() -> None:
    model = xgb.Booster(model_file="model.ubj")
    point = OperatingPoint.from_json(Path("threshold.json").read_text())
    labels = point.predict(model.predict(xgb.DMatrix(X_new)))
    print(f"A new process flags {labels.sum()} of {len(labels)} new rows.")


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve()
    else:
        train()
        sys.stdout.flush()
        subprocess.run([sys.executable, __file__, "serve"], check=True)
