"""One timed job of cold.py. It imports nothing before the clock starts, except NumPy."""

import json
import sys
import time
import timeit

import numpy as np

from benchmarks.speed.plain import plain_numpy, weighted_numpy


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


def repeat(n: str, share: str, weighted: str, seconds: str) -> list[float]:
    """Our median call after the first, NumPy's, their ratio, and our longest call."""
    import boostmetrics

    rng = np.random.default_rng(0)
    y = (rng.random(int(n)) < float(share)).astype(np.float32)
    score = (1 / (1 + np.exp(3 - rng.normal(size=len(y)) - 2 * y))).astype(np.float32)
    weights = rng.uniform(0.5, 2, len(y)).astype(np.float32) if weighted == "True" else None
    calls = (
        lambda: boostmetrics.best_threshold(y, score, sample_weight=weights, n_jobs=1).mcc,
        lambda: plain_numpy(y, score) if weights is None else weighted_numpy(y, score, weights),
    )
    assert np.isclose(*(each() for each in calls))
    turns, end = [], time.perf_counter() + float(seconds)
    while time.perf_counter() < end:
        turns.append([timeit.timeit(each, number=1) for each in calls])
    ours, theirs = np.transpose(turns)
    return [np.median(ours), np.median(theirs), np.median(theirs / ours), ours.max()]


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


def warm_up() -> float:
    start = time.perf_counter()
    import boostmetrics

    boostmetrics.warm_up()
    return time.perf_counter() - start


if __name__ == "__main__":
    jobs = {"call": call, "repeat": repeat, "train": train, "warm_up": warm_up}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
