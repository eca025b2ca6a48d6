"""A booster with one thread stays at one. In a forked process, OpenMP hangs on any more."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, signal
import numpy as np
import xgboost as xgb
from boostmetrics.xgboost import ThresholdLogger, bake, mcc_eval, predict

x = np.random.default_rng(0).normal(size=(2000, 4))
y = x[:, 0] + x[:, 1] * x[:, 2] > 1
xgb.train({"nthread": 2}, xgb.DMatrix(x, y, nthread=2), 2)  # This starts OpenMP's threads.

def train(params):
    train, valid = (xgb.DMatrix(x[rows], y[rows], nthread=1) for rows in (np.s_[:999], np.s_[999:]))
    log = ThresholdLogger(early_stopping_rounds=2, period=0)
    params |= {"objective": "binary:logistic", "nthread": 1}
    ours = {"custom_metric": mcc_eval, "callbacks": [log]}
    return xgb.train(params, train, 9, evals=[(valid, "valid")], **ours)

model = train({})
if not (child := os.fork()):
    signal.alarm(30)
    assert predict(model, x).any()
    bake(model)
    if hasattr(xgb.Booster, "reset"):  # Before it had this, XGBoost's own train hung in a copy.
        train({}), train({"booster": "dart", "rate_drop": 0.3})
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only there")
def test_it_trains_predicts_and_is_baked_in_a_forked_process():
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
