"""One timed job of cold.py. It imports nothing before the clock starts, except NumPy."""

import sys
import time

import numpy as np
from plain import plain_numpy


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


def call(n: str, method: str) -> float:
    rng = np.random.default_rng(0)
    y = (rng.random(int(n)) < 0.01).astype(np.float32)
    score = (rng.normal(size=len(y)) + 2.5 * y).astype(np.float32)
    start = time.perf_counter()
    if method == "jitted":
        jitted_argsort(y, score)
    else:
        import boostmetrics

        boostmetrics.best_threshold(y, score, smooth=method == "smooth")
    return time.perf_counter() - start


def train(n_valid: str, n_rounds: str, method: str) -> float:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5 * int(n_valid), 10))
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=len(x)) > 3
    start = time.perf_counter()
    import lightgbm as lgb

    def metric(score, dataset):
        return "MCC", plain_numpy(dataset.get_label(), score), True

    callbacks = []
    if method != "numpy":
        from boostmetrics.lightgbm import MCCMetric, ThresholdLogger

        metric, callbacks = MCCMetric(smooth=method == "smooth"), [ThresholdLogger(period=0)]
    n = int(n_valid)
    lgb.train(
        {"objective": "binary", "metric": "None", "verbose": -1},
        lgb.Dataset(x[n:], y[n:]),
        int(n_rounds),
        valid_sets=[lgb.Dataset(x[:n], y[:n])],
        feval=metric,
        callbacks=callbacks,
    )
    return time.perf_counter() - start


def warm_up() -> float:
    start = time.perf_counter()
    import boostmetrics

    boostmetrics.warm_up()
    return time.perf_counter() - start


if __name__ == "__main__":
    print({"call": call, "train": train, "warm_up": warm_up}[sys.argv[1]](*sys.argv[2:]))
