"""What the metric and the logger add to a round of a real training."""

import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import catboost as cb
import lightgbm as lgb
import numpy as np
import xgboost as xgb

import boostmetrics.catboost
import boostmetrics.lightgbm
import boostmetrics.xgboost
from benchmarks.report import milliseconds, print_table, spread, times
from benchmarks.speed import workloads
from boostmetrics._engine import tiers

IDLE, AUC = "Idle metric, ms", "Built-in AUC"
EXACT, SMOOTH = "`mcc_eval` and the logger", "With `smooth=True`"
OURS = {EXACT: {}, SMOOTH: {"smooth": True}}
VARIANTS = [IDLE, AUC, *OURS]

Run = Callable[[str, int], float]  # Trains a variant for some rounds. Gives the seconds of one.


class _Clock(xgb.callback.TrainingCallback):
    """Any host's callback. It starts after the first round, to leave out a training's set-up."""

    def __init__(self, go_on: bool = False) -> None:
        """`go_on` is what the host wants to hear from a callback that does not stop it."""
        self._go_on, self._ends = go_on, []

    def after_iteration(self, *_: object) -> bool:
        self._ends.append(time.perf_counter())
        return self._go_on

    __call__ = after_iteration

    @property
    def seconds_a_round(self) -> float:
        return (self._ends[-1] - self._ends[0]) / (len(self._ends) - 1)


def _metric_and_callbacks(adapter: ModuleType, variant: str, idle: Any) -> tuple[Any, list[Any]]:
    if variant in OURS:
        log = adapter.ThresholdLogger(early_stopping_rounds=1000, period=0)
        return adapter.MCCMetric(**OURS[variant]), [log]
    return idle if variant == IDLE else None, []


def _xgboost(train: workloads.Sample, valid: workloads.Sample) -> Run:
    dtrain, dvalid = xgb.DMatrix(*train), xgb.DMatrix(*valid)

    def run(variant: str, n_rounds: int) -> float:
        params = {"eval_metric": "auc"} if variant == AUC else {"disable_default_eval_metric": 1}
        metric, callbacks = _metric_and_callbacks(
            boostmetrics.xgboost, variant, lambda *_: ("idle", 0.0)
        )
        clock = _Clock()
        xgb.train(
            {"objective": "binary:logistic", "eta": 0.1, **params},
            dtrain,
            n_rounds,
            evals=[(dvalid, "valid")],
            custom_metric=metric,
            callbacks=[*callbacks, clock],
            verbose_eval=False,
        )
        return clock.seconds_a_round

    return run


def _lightgbm(train: workloads.Sample, valid: workloads.Sample) -> Run:
    dtrain, dvalid = lgb.Dataset(*train), lgb.Dataset(*valid)

    def run(variant: str, n_rounds: int) -> float:
        metric, callbacks = _metric_and_callbacks(
            boostmetrics.lightgbm, variant, lambda *_: ("idle", 0.0, True)
        )
        clock = _Clock()
        lgb.train(
            {"objective": "binary", "verbose": -1, "metric": "auc" if variant == AUC else "None"},
            dtrain,
            n_rounds,
            valid_sets=[dvalid],
            feval=metric,
            callbacks=[*callbacks, clock],
        )
        return clock.seconds_a_round

    return run


class _IdleForCatBoost:
    no_jit = True

    def evaluate(self, *_: object) -> tuple[float, float]:
        return 0.0, 1.0

    def get_final_error(self, error: float, weight: float) -> float:
        return error

    def is_max_optimal(self) -> bool:
        return True


def _catboost(train: workloads.Sample, valid: workloads.Sample) -> Run:
    train_pool, valid_pool = cb.Pool(*train), cb.Pool(*valid)
    train_pool.quantize()  # Once, as the other hosts' datasets are binned once.

    def run(variant: str, n_rounds: int) -> float:
        metric, callbacks = _metric_and_callbacks(
            boostmetrics.catboost, variant, _IdleForCatBoost()
        )
        model = cb.CatBoostClassifier(
            iterations=n_rounds,
            learning_rate=0.1,
            eval_metric="AUC" if variant == AUC else metric,
            use_best_model=False,
            allow_writing_files=False,
            verbose=False,
        )
        clock = _Clock(go_on=True)
        model.fit(train_pool, eval_set=valid_pool, callbacks=[*callbacks, clock])
        return clock.seconds_a_round

    return run


HOSTS = {"XGBoost": _xgboost, "LightGBM": _lightgbm, "CatBoost": _catboost}


def _seconds_a_round(run: Run, n_rounds: int, n_turns: int) -> dict[str, list[float]]:
    """One time for each turn. The variants take turns, so that all meet the same machine."""
    for variant in EXACT, SMOOTH:  # Bins the rows.
        run(variant, 3)
    seconds: dict[str, list[float]] = {variant: [] for variant in VARIANTS}
    for _ in range(n_turns):
        for variant in VARIANTS:
            tiers._forgone = 0.0  # As in a new process, however many turns went before.
            seconds[variant].append(run(variant, 1 + n_rounds))
    return seconds


def main(quick: bool) -> None:
    rng, rows = np.random.default_rng(0), []
    cases = [(2000, 2000, 2, 1)] if quick else [(8000, 2000, 100, 9), (10**6, 10**6, 15, 3)]
    for n_train, n_valid, n_rounds, n_turns in cases:
        train, valid = (workloads.features(rng, n) for n in (n_train, n_valid))
        for name, host in HOSTS.items():
            seconds = _seconds_a_round(host(train, valid), n_rounds, n_turns)
            ratios = [spread(np.divide(seconds[each], seconds[IDLE]), times) for each in VARIANTS]
            idle = milliseconds(np.median(seconds[IDLE]))
            rows.append([name, f"{n_train:,}", f"{n_valid:,}", idle, *ratios[1:]])
    header = ["Host", "Training rows", "Validation rows", *VARIANTS]
    print_table("A round's time over that with an idle metric", header, rows)
