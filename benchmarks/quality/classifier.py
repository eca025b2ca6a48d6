"""ThresholdClassifier on real sets: python -m benchmarks.quality.classifier [--quick]

It runs beside scikit-learn's tuner, as an ensemble and as a refit, and on sets in time order.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import (
    StratifiedKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from benchmarks.data import datasets, series
from benchmarks.report import print_machine, print_table
from boostmetrics import at_threshold, best_threshold
from boostmetrics.sklearn import ThresholdClassifier

MAX_ROWS, TEST_SHARE, N_SPLITS = 8000, 0.3, 3
# A time series is cut off at these shares of its length, and then sampled.
ENDS, MAX_SERIES_ROWS, BUDGET = (0.5, 0.7, 0.9), 5000, 0.1


def scaled(estimator):
    return make_pipeline(SimpleImputer(), StandardScaler(), estimator)


BASES = {
    "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
    "XGBoost": XGBClassifier(n_jobs=1),
    "Logistic regression": scaled(LogisticRegression(max_iter=1000)),
}
# Their scores are coarse or pile up at 0 and 1, so a mean over models has another distribution.
COARSE = {
    "Decision tree": scaled(DecisionTreeClassifier(random_state=0)),
    "Forest of 20 trees": scaled(RandomForestClassifier(20, random_state=0)),
}
ESTIMATORS = BASES | COARSE
RIVAL, ENSEMBLE, REFIT = "TunedThresholdClassifierCV", "ThresholdClassifier", "ensemble=False"
WRAPPERS = {
    RIVAL: lambda base: TunedThresholdClassifierCV(base, scoring="matthews_corrcoef"),
    # On the tuner's own folds.
    ENSEMBLE: lambda base: ThresholdClassifier(base, cv=StratifiedKFold()),
    REFIT: lambda base: ThresholdClassifier(base, cv=StratifiedKFold(), ensemble=False),
}
MAIN_BASE = "LightGBM"  # The limits are measured on this one only.
RUNS = [
    (base, method) for base in ESTIMATORS for method in WRAPPERS if base in BASES or method != RIVAL
]
# Each limit with an objective that pushes against it, so that the limit decides the cut.
LIMITS = {
    ("max_flagged", 0.05): "recall",
    ("max_fpr", 0.05): "recall",
    ("min_precision", 0.5): "recall",
    ("min_recall", 0.8): "precision",
}

# For each figure and each set, its value in each split.
Figures = defaultdict[tuple, defaultdict[str, list[float]]]


def split(name: str, seed: int) -> list[np.ndarray]:
    X, y = datasets.load(name)
    n_rows = min(len(y), MAX_ROWS)
    n_test = round(TEST_SHARE * n_rows)
    sizes = {"train_size": n_rows - n_test, "test_size": n_test}
    return train_test_split(X, y, stratify=y, random_state=seed, **sizes)


def measure(name: str, seed: int, figures: Figures) -> None:
    X_train, X_test, y_train, y_test = split(name, seed)
    for base, method in RUNS:
        start = time.process_time()
        model = WRAPPERS[method](ESTIMATORS[base]).fit(X_train, y_train)
        figures["seconds", base, method][name].append(time.process_time() - start)
        decided = model.predict(X_test)
        figures["mcc", base, method][name].append(matthews_corrcoef(y_test, decided))
        if method == ENSEMBLE:
            figures["flagged", base][name].append(decided.mean())
            figures["flagged out of fold", base][name].append(model.point_.flagged)
        if base != MAIN_BASE or method == RIVAL:
            continue
        scores = model.predict_proba(X_test)[:, 1]
        for (limit, bound), objective in LIMITS.items():
            choice = {"objective": objective, limit: bound}
            try:
                tuned = best_threshold(y_train, model.oof_scores_, **choice)
            except ValueError:  # Some sets reach that precision at no cut.
                continue
            kind, rate = limit.split("_")
            point = at_threshold(y_test, scores, tuned.threshold)
            if rate == "precision" and not point.flagged:  # There is no precision to judge.
                continue
            tested = getattr(point, rate)
            figures["tuned", limit, method][name].append(getattr(tuned, rate))
            figures["tested", limit, method][name].append(tested)
            is_broken = tested > bound if kind == "max" else tested < bound
            figures["broken", limit, method][name].append(is_broken)


def by_set(figure: dict[str, list[float]]) -> np.ndarray:
    return np.array([np.mean(values) for values in figure.values()])


def with_error(values: np.ndarray, form: str) -> str:
    """The mean over sets, and its standard error. Splits of one set share rows, so they are one."""
    error = values.std(ddof=1) / np.sqrt(len(values))
    return f"{values.mean():{form}} ± {error:{form.lstrip('+')}}"


def gains(figures: Figures, base: str, rival: str) -> np.ndarray:
    return by_set(figures["mcc", base, ENSEMBLE]) - by_set(figures["mcc", base, rival])


def median_and_range(values: np.ndarray, form: str) -> str:
    return f"{np.median(values):{form}} ({values.min():{form}} to {values.max():{form}})"


def print_gains(figures: Figures, names: list[str]) -> None:
    rows, is_fresh = [], np.isin(names, list(datasets.FRESH))
    for base in BASES:
        gain = gains(figures, base, RIVAL)
        ours, theirs = (by_set(figures["seconds", base, m]).sum() for m in (ENSEMBLE, RIVAL))
        row = [base, median_and_range(gain, "+.3f"), with_error(gain, "+.3f")]
        row += [f"{(gain > 0).sum()} of {len(gain)}", with_error(gain[is_fresh], "+.3f")]
        rows.append([*row, f"{ours / theirs:.2f}x"])
    header = ["Estimator", "Median (range)", "Mean", "Sets ahead", "Mean, fresh sets", "CPU time"]
    print_table(f"Gain in test MCC over `{RIVAL}`", header, rows)


def print_ensembles(figures: Figures, names: list[str]) -> None:
    rows = []
    for base in ESTIMATORS:
        gain = gains(figures, base, REFIT)
        ratio = by_set(figures["flagged", base]) / by_set(figures["flagged out of fold", base])
        worst = f"{gain.min():+.3f} ({names[gain.argmin()]})"
        rows.append([base, with_error(gain, "+.3f"), worst, median_and_range(ratio, ".2f")])
    header = ["Estimator", "Gain in test MCC", "Worst set", "Flagged, test over out of fold"]
    print_table(f"The ensemble against `{REFIT}`", header, rows)


def print_limits(figures: Figures) -> None:
    rows = []
    for limit, bound in LIMITS:
        tuned = by_set(figures["tuned", limit, ENSEMBLE])
        row = [f"`{limit}={bound}`", len(tuned), f"{tuned.mean():.3f}"]
        for method in ENSEMBLE, REFIT:
            row.append(with_error(by_set(figures["tested", limit, method]), ".3f"))
            row.append(with_error(by_set(figures["broken", limit, method]), ".0%"))
        rows.append(row)
    header = ["Limit", "Sets", "Out of fold", "Test, ensemble", "Broken", "Test, refit", "Broken"]
    print_table("A limit that is met on the out-of-fold scores, on the test rows", header, rows)


def cut_off(name: str, end: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to fit on, unseen rows from the last tenth of their time, and rows from the next."""
    X, y = series.load(name)
    n_past, rng = int(end * len(y)), np.random.default_rng(0)
    fitted, unseen = np.split(rng.permutation(n_past), [min(MAX_SERIES_ROWS, n_past * 2 // 3)])
    following = rng.permutation(np.arange(n_past, int(1.1 * n_past)))
    parts = np.sort(fitted), unseen[unseen >= 0.9 * n_past], following
    return [(X[rows[:MAX_SERIES_ROWS]], y[rows[:MAX_SERIES_ROWS]]) for rows in parts]


def measure_series(name: str, end: float, base: str, ensemble: bool) -> list[dict]:
    fitted, (X_latest, _), (X_next, y_next) = cut_off(name, end)
    limit = {"max_flagged": BUDGET} if name in series.BINARY else {}
    model = ThresholdClassifier(ESTIMATORS[base], cv=TimeSeriesSplit(), ensemble=ensemble, **limit)
    try:
        point = model.fit(*fitted).point_
    except ValueError:  # A lone tree may have no cut within the budget.
        return []
    shares = point.confusion.sum(axis=0) / point.confusion.sum()
    # Of several classes, the one that is decided least, but for 2% of the rows or more.
    watched = 1 if limit else np.where(shares >= 0.02, shares, 2).argmin()

    def by_point(X: np.ndarray) -> np.ndarray:
        scores = model.predict_proba(X)
        return point.predict(scores[:, 1] if limit else scores)

    return [
        {
            "set": name,
            "kind": "two classes" if limit else "three classes",
            "base": base,
            "ensemble": ensemble,
            "carried": decide is not by_point,
            "latest": np.mean(decide(X_latest) == watched) / shares[watched],
            "next": np.mean(decide(X_next) == watched) / shares[watched],
            "mcc": matthews_corrcoef(y_next, decide(X_next)),
        }
        for decide in (model.predict, by_point)
    ]


def print_series(runs: pd.DataFrame) -> None:
    def summary(title: str, own: pd.DataFrame) -> list[str]:
        carried, plain = own[own.carried], own[~own.carried]
        held = [
            f"{carried[rows].between(0.5, 2).mean():.0%} ({plain[rows].between(0.5, 2).mean():.0%})"
            for rows in ("latest", "next")
        ]
        gain = carried.groupby("set").mcc.mean() - plain.groupby("set").mcc.mean()
        ratios = median_and_range(carried.latest.to_numpy(), ".2f")
        return [title, len(carried), held[0], ratios, held[1], with_error(gain.to_numpy(), "+.3f")]

    rows = []
    for ensemble, fits in runs.groupby("ensemble", sort=False):
        kind, binary = "ensemble" if ensemble else "refit", fits[fits.kind == "two classes"]
        groups = dict(list(binary.groupby("base", sort=False)))
        groups["All, on the confirming sets"] = binary[~binary.set.isin(series.CHOOSING)]
        groups["All, with three classes"] = fits[fits.kind != "two classes"]
        rows += [summary(f"{name}, {kind}", own) for name, own in groups.items() if len(own)]
    header = ["Estimator", "Fits", "Held, latest rows", "Ratio", "Held, next rows", "Gain in MCC"]
    title = "Fits that flag 0.5 to 2 times their out-of-fold share (with the point's own threshold)"
    print_table(title, header, rows)


def run_shuffled(quick: bool) -> None:
    names = ["applicants", "attrition"] if quick else [*datasets.NAMES, *datasets.FRESH]
    if quick:  # Scoring its 100 thresholds takes most of the time.
        WRAPPERS[RIVAL] = partial(TunedThresholdClassifierCV, thresholds=3)
    for base in BASES.values():  # Importing and compiling are not part of the times.
        ThresholdClassifier(base).fit(*split("applicants", 0)[::2])
    figures: Figures = defaultdict(lambda: defaultdict(list))
    for name in names:
        for seed in range(1 if quick else N_SPLITS):
            measure(name, seed, figures)
    print_gains(figures, names)
    print_ensembles(figures, names)
    print_limits(figures)


def run_series(quick: bool) -> None:
    names = ["email", "rain"] if quick else [*series.BINARY, *series.GRADED]
    bases, ends = (["Logistic regression"], ENDS[:1]) if quick else (ESTIMATORS, ENDS)
    jobs = product(names, ends, bases, (True, False))
    print_series(pd.DataFrame([run for job in jobs for run in measure_series(*job)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two sets, to see that it works")
    parser.add_argument("--only", choices=["shuffled", "series"])
    options = parser.parse_args()
    print_machine("scikit-learn", "lightgbm", "xgboost")
    if options.only != "series":
        run_shuffled(options.quick)
    if options.only != "shuffled":
        run_series(options.quick)


if __name__ == "__main__":
    main()
