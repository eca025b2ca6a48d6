"""One timed job of cold.py. It imports nothing before the clock starts, except NumPy."""

import json
import sys
import time
import timeit
from functools import partial

import numpy as np

from benchmarks.speed.plain import plain_numpy


def jitted_argsort(y, score):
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

    return best_mcc(y, score)


def _rare_positives(n: str) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = (rng.random(int(n)) < 0.006).astype(np.float32)
    return y, (rng.normal(size=len(y)) + 2.5 * y).astype(np.float32)


def call(n: str, method: str) -> float:
    y, score = _rare_positives(n)
    start = time.perf_counter()
    if method == "jitted":
        jitted_argsort(y, score)
    else:
        import boostmetrics

        boostmetrics.best_threshold(y, score)
    return time.perf_counter() - start


def repeat(n: str) -> tuple[int, float]:
    """The number of calls before numba is imported, and the seconds of the longest call."""
    from boostmetrics import best_threshold

    search, seconds = partial(best_threshold, *_rare_positives(n), n_jobs=1), []
    while "numba" not in sys.modules:
        seconds.append(timeit.timeit(search, number=1))
    return len(seconds) - 1, max(seconds + timeit.repeat(search, number=1, repeat=5))


def train(n_train: str, n_valid: str, n_rounds: str, method: str) -> float:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(int(n_train) + int(n_valid), 10))
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=len(x)) > 3
    start = time.perf_counter()
    import lightgbm as lgb

    def metric(score, dataset):
        return "MCC", plain_numpy(dataset.get_label(), score), True

    callbacks = []
    if method in ("exact", "smooth"):
        from boostmetrics.lightgbm import MCCMetric, ThresholdLogger

        metric, callbacks = MCCMetric(smooth=method == "smooth"), [ThresholdLogger(period=0)]
    n = int(n_valid)
    lgb.train(
        {"objective": "binary", "metric": "auc" if method == "auc" else "None", "verbose": -1},
        lgb.Dataset(x[n:], y[n:]),
        int(n_rounds),
        valid_sets=[lgb.Dataset(x[:n], y[:n])],
        feval=None if method == "auc" else metric,
        callbacks=callbacks,
    )
    return time.perf_counter() - start


def flights(host: str, tier: str) -> dict:
    """A real training on 130,000 validation rows, and the round in which the kernels took over."""
    import lightgbm as lgb
    import xgboost as xgb

    import boostmetrics.lightgbm
    import boostmetrics.xgboost
    from benchmarks.data.datasets import all_flights, as_floats
    from boostmetrics._engine import tiers

    features, is_late = all_flights()
    x, y = as_floats(features), is_late.to_numpy()
    is_held = np.random.default_rng(0).random(len(y)) < 0.4
    train, valid = (x[~is_held], y[~is_held]), (x[is_held], y[is_held])
    ours, is_compiled = getattr(boostmetrics, host), []
    if tier == "numpy":
        tiers._forgone = -np.inf

    def metric(*arguments):
        is_compiled.append("numba" in sys.modules)
        return ours.mcc_eval(*arguments)

    log = ours.ThresholdLogger(early_stopping_rounds=50, period=0)
    if host == "xgboost":
        options = {"evals": [(xgb.DMatrix(*valid), "valid")], "custom_metric": metric}
        params = {"objective": "binary:logistic", "eta": 0.1}
        model = xgb.train(
            params, xgb.DMatrix(*train), 900, callbacks=[log], verbose_eval=False, **options
        )
    else:
        options = {"valid_sets": [lgb.Dataset(*valid)], "feval": metric}
        params = {"objective": "binary", "deterministic": True, "force_row_wise": True}
        model = lgb.train(
            params | {"verbose": -1}, lgb.Dataset(*train), 900, callbacks=[log], **options
        )
    point = ours.operating_point(model)
    thresholds = [each.threshold for row in log.history.values() for each in row]
    result = len(is_compiled), log.best_n_rounds, point.threshold, point.to_json(), thresholds
    return {"takeover": is_compiled.index(True) + 1 if any(is_compiled) else 0, "result": result}


def warm_up() -> float:
    start = time.perf_counter()
    import boostmetrics

    boostmetrics.warm_up()
    return time.perf_counter() - start


if __name__ == "__main__":
    jobs = {"call": call, "repeat": repeat, "train": train, "flights": flights, "warm_up": warm_up}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
