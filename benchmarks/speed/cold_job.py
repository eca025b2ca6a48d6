"""One timed job of cold.py. It imports nothing before the clock starts, except NumPy."""

import json
import sys
import time
import timeit
import warnings
from functools import partial

import numpy as np

from benchmarks.speed.plain import plain_numpy

LIGHTGBM = {"objective": "binary", "metric": "None", "verbose": -1}
XGBOOST = {"objective": "binary:logistic", "learning_rate": 0.1, "disable_default_eval_metric": 1}


def jitted_argsort():
    """The usual snippet: one jitted function that sorts and scans."""
    import numba

    @numba.njit
    def best_mcc(y, score):
        n, n_pos, tp, best = len(y), y.sum(), 0.0, 0.0
        for flagged, row in enumerate(np.argsort(score)[:0:-1], 1):
            tp += y[row]
            product = n_pos * (n - n_pos) * flagged * (n - flagged)
            best = max(best, (tp * n - n_pos * flagged) / np.sqrt(product))
        return best

    return best_mcc


def _scored(n: str, share: float) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = (rng.random(int(n)) < share).astype(np.float32)
    return y, (rng.normal(size=len(y)) + 2.5 * y).astype(np.float32)


def call(n: str, method: str) -> float:
    y, score = _scored(n, 0.006)
    start = time.perf_counter()
    if method == "jitted":
        jitted_argsort()(y, score)
    else:
        import boostmetrics

        boostmetrics.best_threshold(y, score)
    return time.perf_counter() - start


def repeat(n: str) -> tuple[int, float]:
    """The number of calls before numba is imported, and the seconds of the longest call."""
    from boostmetrics import best_threshold

    search, seconds = partial(best_threshold, *_scored(n, 0.4), n_jobs=1), []
    while "numba" not in sys.modules:
        seconds.append(timeit.timeit(search, number=1))
    return len(seconds) - 1, max(seconds + timeit.repeat(search, number=1, repeat=5))


def train(host: str, n_train: str, n_valid: str, n_rounds: str, method: str) -> float:
    """Every method has a patience, which never runs out, so all train the same rounds."""
    rng, n = np.random.default_rng(0), int(n_valid)
    x = rng.normal(size=(int(n_train) + n, 10))
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=len(x)) > 3
    start = time.perf_counter()
    if method in ("class", "drop-in"):
        training = {"LightGBM": _lightgbm_class, "XGBoost": _xgboost_class}[host]
    else:
        training = {"LightGBM": _lightgbm, "XGBoost": _xgboost}[host]
    training((x[n:], y[n:]), (x[:n], y[:n]), int(n_rounds), method)
    return time.perf_counter() - start


def _lightgbm(train: tuple, valid: tuple, n_rounds: int, method: str) -> None:
    import lightgbm as lgb

    if method in ("exact", "smooth"):
        from boostmetrics.lightgbm import MCCMetric, ThresholdLogger

        metric = MCCMetric(smooth=method == "smooth")
        stopper = ThresholdLogger(early_stopping_rounds=n_rounds, period=0)
    else:
        best_mcc = jitted_argsort() if method == "jitted" else plain_numpy
        stopper = lgb.early_stopping(n_rounds, verbose=False)

        def metric(score, dataset):
            return "MCC", best_mcc(dataset.get_label(), score), True

    sets = [lgb.Dataset(*valid)]
    lgb.train(LIGHTGBM, lgb.Dataset(*train), n_rounds, sets, feval=metric, callbacks=[stopper])


def _xgboost(train: tuple, valid: tuple, n_rounds: int, method: str) -> None:
    import xgboost as xgb

    if method in ("exact", "smooth"):
        from boostmetrics.xgboost import MCCMetric, ThresholdLogger

        metric = MCCMetric(smooth=method == "smooth")
        stopper = ThresholdLogger(early_stopping_rounds=n_rounds, period=0)
    else:
        best_mcc = jitted_argsort() if method == "jitted" else plain_numpy
        stopper = xgb.callback.EarlyStopping(rounds=n_rounds, maximize=True)

        def metric(score, dmatrix):
            return "MCC", best_mcc(dmatrix.get_label(), score)

    xgb.train(
        XGBOOST,
        xgb.DMatrix(*train),
        n_rounds,
        evals=[(xgb.DMatrix(*valid), "valid")],
        custom_metric=metric,
        callbacks=[stopper],
        verbose_eval=False,
    )


def _lightgbm_class(train: tuple, valid: tuple, n_rounds: int, method: str) -> None:
    if method == "drop-in":
        from boostmetrics.lightgbm import LGBMClassifier

        metric = None
    else:
        from lightgbm import LGBMClassifier

        def metric(y, score):
            return "MCC", plain_numpy(y, score), True

    warnings.filterwarnings("ignore", ".*'eval_set' is deprecated")
    model = LGBMClassifier(n_estimators=n_rounds, early_stopping_rounds=n_rounds, **LIGHTGBM)
    model.fit(*train, eval_set=[valid], eval_metric=metric)


def _xgboost_class(train: tuple, valid: tuple, n_rounds: int, method: str) -> None:
    if method == "drop-in":
        from boostmetrics.xgboost import XGBClassifier

        metric = None
    else:
        from xgboost import XGBClassifier

        def metric(y, score):
            return -plain_numpy(y, score)  # The class's own stopper minimises.

    options = {"early_stopping_rounds": n_rounds, "eval_metric": metric, **XGBOOST}
    XGBClassifier(n_estimators=n_rounds, **options).fit(*train, eval_set=[valid], verbose=False)


def warm_up() -> float:
    start = time.perf_counter()
    import boostmetrics

    boostmetrics.warm_up()
    return time.perf_counter() - start


if __name__ == "__main__":
    jobs = {"call": call, "repeat": repeat, "train": train, "warm_up": warm_up}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
