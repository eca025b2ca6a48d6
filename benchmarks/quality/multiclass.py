"""Thresholds for several classes, on real sets: python -m benchmarks.quality.multiclass [--quick]

LightGBM stops on the validation rows' logloss, each method chooses its decisions on those rows, and
the test rows score them. ± is the standard error over the sets.
"""

import argparse
import time
import tracemalloc
import warnings
from functools import partial

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from optimal_cutoffs import optimize_thresholds
from sklearn.metrics import balanced_accuracy_score, f1_score, matthews_corrcoef
from sklearn.model_selection import train_test_split
from sklearn.utils.class_weight import compute_sample_weight
from tqdm import tqdm

import boostmetrics.lightgbm as ours
import boostmetrics.xgboost
from benchmarks.data import multiclass_sets as sets
from benchmarks.report import interleaved, milliseconds, print_machine, print_table, spread, times
from boostmetrics import CostMatrix, best_class_thresholds

MEASURES = {
    "mcc": matthews_corrcoef,
    "f1": partial(f1_score, average="macro"),
    "balanced_accuracy": balanced_accuracy_score,
}
ARGMAX, PEER, SMOOTH = "argmax", "`optimal-classification-cutoffs`", "`smooth=True`"
EQUAL, WEIGHTED = "tuned and tested on equal classes", "trained with balanced class weights"
N_SPLITS, PATIENCE, LEAST_EQUAL_ROWS = 5, 20, 30


def split(name: str, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """49% of the rows to train, 21% to validate and 30% to test."""
    X, y = sets.load(name)
    rest, test = train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=seed)
    train, valid = train_test_split(rest, test_size=0.3, stratify=y[rest], random_state=seed)
    return [(X[rows], y[rows]) for rows in (train, valid, test)]


def train(
    train: tuple, valid: tuple, balanced: bool = False, objective: str | CostMatrix = ""
) -> lgb.Booster:
    params = {"objective": "multiclass", "num_class": train[1].max() + 1, "num_leaves": 15}
    weighed = [
        lgb.Dataset(X, y, weight=compute_sample_weight("balanced", y) if balanced else None)
        for X, y in (train, valid)
    ]
    options = {"callbacks": [lgb.early_stopping(PATIENCE, verbose=False)]}
    if objective:
        weighed[1] = lgb.Dataset(*valid)  # Class weights are no part of what the objective counts.
        log = ours.ThresholdLogger(early_stopping_rounds=PATIENCE, period=0)
        options = {"feval": ours.ThresholdMetric(objective, smooth=True), "callbacks": [log]}
    params |= {"num_threads": 1, "verbose": -1}
    return lgb.train(params, weighed[0], 300, valid_sets=weighed[1:], **options)


def equal_classes(y: np.ndarray) -> np.ndarray:
    """As many rows of each class as the rarest has. A tiny class just gives all of its own."""
    size = max(np.bincount(y).min(), LEAST_EQUAL_ROWS)
    return np.concatenate([np.flatnonzero(y == label)[:size] for label in np.unique(y)])


def measure(name: str, seed: int) -> list[dict]:
    training, (X_valid, y_valid), (X_test, y_test) = parts = split(name, seed)
    model = train(training, parts[1])
    seen, unseen = model.predict(X_valid), model.predict(X_test)
    weighted = train(training, parts[1], balanced=True)
    seen_weighted, unseen_weighted = weighted.predict(X_valid), weighted.predict(X_test)
    equal, even_weights = equal_classes(y_valid), compute_sample_weight("balanced", y_test)
    records = []
    for objective, score in MEASURES.items():
        tune = partial(best_class_thresholds, y_valid, seen, objective=objective)
        tuners = {"`smooth=False`": tune, SMOOTH: partial(tune, smooth=True)}
        if objective == "f1":  # The only one of the three that it tunes for several classes.
            tuners[PEER] = partial(optimize_thresholds, y_valid, seen, metric="f1")
        decisions = {
            ARGMAX: unseen.argmax(axis=1),
            "balanced class weights": unseen_weighted.argmax(axis=1),
        }
        seconds = {}
        for method, tuner in tuners.items():
            start = time.process_time()
            point = tuner()
            seconds[method], decisions[method] = time.process_time() - start, point.predict(unseen)
        logged = train(training, parts[1], objective=objective)
        decisions["the smooth metric and the logger"] = ours.predict(logged, X_test)
        smoothly = partial(best_class_thresholds, objective=objective, smooth=True)
        decisions[WEIGHTED] = smoothly(y_valid, seen_weighted).predict(unseen_weighted)
        decisions[EQUAL] = smoothly(y_valid[equal], seen[equal]).predict(unseen)
        for method, decided in decisions.items():
            judge = partial(score, y_test, sample_weight=even_weights if method == EQUAL else None)
            record = {"objective": objective, "set": name, "split": seed, "method": method}
            gain = judge(decided) - judge(decisions[ARGMAX])
            records.append(record | {"gain": gain, "seconds": seconds.get(method)})
    return records


def with_error(values: pd.Series) -> str:
    return "" if values.isna().all() else f"{values.mean():+.3f} ± {values.sem():.3f}"


def print_gains(results: pd.DataFrame) -> None:
    gains = results.pivot_table("gain", "set", ["method", "objective"], dropna=False)
    methods = {name: gains[name] for name in results.method.unique() if name != ARGMAX}
    methods[f"{SMOOTH}, confirming half"] = gains[SMOOTH].filter(sets.CONFIRMING, axis=0)
    rows = [
        [name, *(with_error(gain[each]) for each in MEASURES), f"{gain.min(axis=None):+.3f}"]
        for name, gain in methods.items()
    ]
    print_table("Gain over the argmax on test rows", ["Method", *MEASURES, "Worst set"], rows)
    lead = (gains[SMOOTH] - gains[PEER])["f1"]
    seconds = results.query("objective == 'f1'").pivot_table("seconds", ["set", "split"], "method")
    speed = seconds[PEER] / seconds[SMOOTH]
    print(f"\nF1 over the peer: {with_error(lead)}. Its time over ours: median", end=" ")
    print(f"{times(speed.median())}, least {times(speed.min())}.")


def simulated(n_rows: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    rng, shares = np.random.default_rng(0), np.geomspace(1, 0.02, n_classes)
    y = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    odds = rng.standard_normal((n_rows, n_classes), np.float32)
    odds[np.arange(n_rows), y] += 1.5
    odds = np.exp(1.5 * odds) * shares.astype(np.float32)
    return y, odds / odds.sum(axis=1, keepdims=True)


def print_speed(n_rows: int) -> None:
    rows = []
    for n, n_classes in (n_rows, 5), (n_rows // 10, 100):
        y, scores = simulated(n, n_classes)
        options = {"labels": range(n_classes), "smooth": True, "n_jobs": 1}
        calls = {
            "ours": partial(best_class_thresholds, y, scores, **options),
            "plain": lambda y=y, s=scores: np.bincount(y * s.shape[1] + s.argmax(axis=1)),
        }
        calls["ours"]()
        seconds = interleaved(calls, n_turns=7)
        tracemalloc.start()
        calls["ours"]()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        ratio = spread(seconds["ours"] / seconds["plain"], times)
        rows.append(
            [f"{n:,}", n_classes, spread(seconds["ours"], milliseconds), ratio, f"{megabytes:.0f}"]
        )
    header = ["Rows", "Classes", "ms", "Over `argmax` and `bincount`", "Extra MB"]
    print_table("`best_class_thresholds(smooth=True)`, one thread", header, rows)

    sample = simulated(n_rows // 10, 5)
    calls = {
        "ours": partial(best_class_thresholds, *sample, objective="f1", smooth=True, n_jobs=1),
        "peer": partial(optimize_thresholds, *sample, metric="f1"),
    }
    seconds = interleaved(calls, n_turns=5)
    lead = spread(seconds["peer"] / seconds["ours"], times)
    print(f"\nThe peer's time over ours, on {n_rows // 10:,} rows of five classes: {lead}")


def print_rounds(n_rows: int) -> None:
    y, scores = simulated(n_rows, 5)
    X = np.column_stack([np.log(scores), np.random.default_rng(1).normal(size=(n_rows, 5))])
    parts = [(X[rows], y[rows]) for rows in np.split(np.arange(n_rows), [n_rows * 4 // 5])]
    matrices = [xgb.DMatrix(*part) for part in parts]
    datasets = [lgb.Dataset(*part) for part in parts]

    def xgboost(metric: object, callbacks: list) -> None:
        params = {"objective": "multi:softprob", "num_class": 5}
        params |= {"disable_default_eval_metric": bool(metric)}
        options = {"custom_metric": metric, "callbacks": callbacks, "verbose_eval": False}
        xgb.train(params, matrices[0], 10, evals=[(matrices[1], "valid")], **options)

    def lightgbm(metric: object, callbacks: list) -> None:
        params = {"objective": "multiclass", "num_class": 5, "verbose": -1}
        params |= {"metric": "None" if metric else "multi_logloss"}
        lgb.train(
            params, datasets[0], 10, valid_sets=datasets[1:], feval=metric, callbacks=callbacks
        )

    rows = []
    for name, host, run in ("XGBoost", boostmetrics.xgboost, xgboost), ("LightGBM", ours, lightgbm):
        calls = {"logloss": partial(run, None, [])}
        for smooth in False, True:
            calls[smooth] = partial(
                run, host.MCCMetric(smooth=smooth), [host.ThresholdLogger(period=0)]
            )
        interleaved(calls, n_turns=1)
        seconds = interleaved(calls, n_turns=3)
        rows.append(
            [name, *(spread(seconds[each] / seconds["logloss"], times) for each in (False, True))]
        )
    title = f"Ten rounds of five classes over those with the built-in logloss, {n_rows:,} rows"
    print_table(title, ["Host", "The metric and the logger", "With `smooth=True`"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two sets, to see that it works")
    parser.add_argument("--only", choices=["gains", "speed"])
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "y_pred contains classes")
    print_machine("boostmetrics", "lightgbm", "xgboost", "optimal-classification-cutoffs")
    if options.only != "speed":
        names, n_splits = (sets.NAMES[:2], 1) if options.quick else (sets.NAMES, N_SPLITS)
        if not options.quick:
            measure("contraception", 0)  # So that compiling is not timed.
        jobs = [(name, seed) for name in names for seed in range(n_splits)]
        print_gains(pd.DataFrame([r for job in tqdm(jobs, disable=None) for r in measure(*job)]))
    if options.only != "gains":
        print_speed(5000 if options.quick else 10**6)
        print_rounds(2000 if options.quick else 10**6)


if __name__ == "__main__":
    main()
