"""What the metric and the logger add to a round of a real training."""

import statistics
import time
from collections.abc import Callable

import lightgbm as lgb
import numpy as np
import workloads
import xgboost as xgb
from report import milliseconds, print_table

import boostmetrics.lightgbm
import boostmetrics.xgboost

NONE, IDLE, AUC, OURS, ONE_THREAD = (
    "no metric",
    "idle Python metric",
    "built-in AUC",
    "`mcc_eval` + logger",
    "the same with `n_jobs=1`",
)


def _xgboost(train: workloads.Sample, valid: workloads.Sample) -> Callable[[str, int], object]:
    dtrain, dvalid, ours = xgb.DMatrix(*train), xgb.DMatrix(*valid), boostmetrics.xgboost
    metrics = {
        IDLE: lambda *_: ("idle", 0.0),
        OURS: ours.mcc_eval,
        ONE_THREAD: ours.MCCMetric(n_jobs=1),
    }

    def run(variant: str, n_rounds: int) -> object:
        params = {"eval_metric": "auc"} if variant == AUC else {"disable_default_eval_metric": 1}
        return xgb.train(
            {"objective": "binary:logistic", "eta": 0.1, **params},
            dtrain,
            n_rounds,
            evals=[(dvalid, "valid")],
            custom_metric=metrics.get(variant),
            callbacks=[ours.ThresholdLogger(period=0)] if variant in (OURS, ONE_THREAD) else [],
            verbose_eval=False,
        )

    return run


def _lightgbm(train: workloads.Sample, valid: workloads.Sample) -> Callable[[str, int], object]:
    dtrain, dvalid, ours = lgb.Dataset(*train), lgb.Dataset(*valid), boostmetrics.lightgbm
    metrics = {
        IDLE: lambda *_: ("idle", 0.0, True),
        OURS: ours.mcc_eval,
        ONE_THREAD: ours.MCCMetric(n_jobs=1),
    }

    def run(variant: str, n_rounds: int) -> object:
        return lgb.train(
            {"objective": "binary", "verbose": -1, "metric": "auc" if variant == AUC else "None"},
            dtrain,
            n_rounds,
            valid_sets=[dvalid],
            feval=metrics.get(variant),
            callbacks=[ours.ThresholdLogger(period=0)] if variant in (OURS, ONE_THREAD) else [],
        )

    return run


def main(quick: bool) -> None:
    rng, variants = np.random.default_rng(0), [NONE, IDLE, AUC, OURS, ONE_THREAD]
    n_train = 5000 if quick else 1_000_000
    # The second size is large enough for the search's threads to meet the host's.
    plans = [(5000, 3, 1)] if quick else [(10**6, 30, 7), (8 * 10**6, 12, 5)]
    train, rows = workloads.features(rng, n_train), []
    for n_valid, n_rounds, n_turns in plans:
        valid = workloads.features(rng, n_valid)
        for host, prepare in ("XGBoost", _xgboost), ("LightGBM", _lightgbm):
            run, times = prepare(train, valid), {variant: [] for variant in variants}
            run(OURS, n_rounds)
            for _ in range(n_turns):
                for variant in variants:
                    start = time.perf_counter()
                    run(variant, n_rounds)
                    times[variant].append((time.perf_counter() - start) / n_rounds)
            excess = statistics.median(np.divide(times[OURS], times[IDLE])) - 1
            medians = [milliseconds(statistics.median(times[variant])) for variant in variants]
            rows.append([f"{host}, {n_valid:,}", *medians, f"{excess:+.0%}"])
    header = ["Host, validation rows", *variants, "Ours over idle"]
    print_table(f"Milliseconds a round, with {n_train:,} training rows", header, rows)
