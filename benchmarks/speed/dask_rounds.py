"""What our metric and logger add to a round of LightGBM on two Dask workers."""

import argparse
import time

import dask.array as da
import lightgbm as lgb
import numpy as np
from dask.distributed import Client, LocalCluster

from benchmarks.report import milliseconds, print_machine, print_table, spread, times
from boostmetrics import best_threshold
from boostmetrics.lightgbm import MCCMetric, ThresholdLogger, operating_point

N_WORKERS = 2
N_FEATURES = 20


def make_rows(n_rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, N_FEATURES)).astype(np.float32)
    return X, (X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_rows) > 3.4).astype(np.int8)


def on_workers(client: Client, array: np.ndarray) -> da.Array:
    parts = zip(np.array_split(array, N_WORKERS), sorted(client.nthreads()), strict=True)
    return da.concatenate(
        da.from_delayed(client.scatter(part, workers=[worker], hash=False), part.shape, part.dtype)
        for part, worker in parts
    )


def fit(train: list, valid: list, n_rounds: int, smooth: bool | None) -> lgb.DaskLGBMClassifier:
    """With `smooth=None`, under a metric that does nothing. The model keeps each round's time."""

    def clock(labels: np.ndarray, scores: np.ndarray) -> tuple[str, float, bool]:
        return "clock", time.perf_counter(), True

    options = {"eval_metric": [clock]}
    if smooth is not None:
        log = ThresholdLogger(early_stopping_rounds=n_rounds, period=0)
        options = {"eval_metric": [clock, MCCMetric(smooth=smooth)], "callbacks": [log]}
    model = lgb.DaskLGBMClassifier(n_estimators=n_rounds, metric="None", verbose=-1)
    return model.fit(*train, eval_set=[tuple(valid)], **options)


def measure(client: Client, n_rows: int, n_rounds: int, n_turns: int) -> list[str]:
    X_valid, y_valid = make_rows(n_rows, 1)
    train = [on_workers(client, array) for array in make_rows(4 * n_rows, 0)]
    valid = [on_workers(client, array) for array in (X_valid, y_valid)]
    seconds: dict[bool | None, list[float]] = {None: [], False: [], True: []}
    for _ in range(n_turns):
        for smooth, turns in seconds.items():
            model = fit(train, valid, n_rounds, smooth)
            turns.append(np.median(np.diff(model.evals_result_["valid_0"]["clock"])))
            if smooth is not None:
                scores = model.booster_.predict(X_valid)
                if operating_point(model) != best_threshold(y_valid, scores, smooth=smooth):
                    raise AssertionError("The cluster and one machine disagree.")
    idle, *ours = map(np.array, seconds.values())
    added = [(spread(each - idle, milliseconds), times(np.median(each / idle))) for each in ours]
    return [f"{n_rows:,}", spread(idle, milliseconds), *added[0], *added[1]]


def main(quick: bool) -> None:
    sizes, n_rounds, n_turns = ([2000], 4, 1) if quick else ([10_000, 100_000], 20, 3)
    print_machine("lightgbm", "distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=N_WORKERS, **options) as cluster, Client(cluster) as client:
        rows = [measure(client, n_rows, n_rounds, n_turns) for n_rows in sizes]
    header = ["Validation rows", "Idle metric, ms", "Exact adds, ms", "Ratio"]
    header += ["Smooth adds, ms", "Ratio"]
    title = f"The median round on {N_WORKERS} workers, with four times as many training rows"
    print_table(title, header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it works")
    main(parser.parse_args().quick)
