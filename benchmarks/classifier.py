"""ThresholdClassifier beside scikit-learn's tuner on real sets, and how its limits carry over."""

import sys
import time
from collections import defaultdict

import datasets
import numpy as np
from lightgbm import LGBMClassifier
from report import print_machine, print_table
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedKFold, TunedThresholdClassifierCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from boostmetrics import at_threshold, best_threshold
from boostmetrics.sklearn import ThresholdClassifier

MAX_ROWS, TEST_SHARE, N_SPLITS = 12_000, 0.3, 8
BASES = {
    "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
    "XGBoost": XGBClassifier(n_jobs=1),
    "Logistic regression": make_pipeline(
        SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=1000)
    ),
}
RIVAL, ENSEMBLE, REFIT = "TunedThresholdClassifierCV", "ThresholdClassifier", "ensemble=False"
WRAPPERS = {
    RIVAL: lambda base: TunedThresholdClassifierCV(base, scoring="matthews_corrcoef"),
    # On the tuner's own folds.
    ENSEMBLE: lambda base: ThresholdClassifier(base, cv=StratifiedKFold()),
    REFIT: lambda base: ThresholdClassifier(base, cv=StratifiedKFold(), ensemble=False),
}
MAIN_BASE = "LightGBM"  # The refit and the limits are measured on this one only.
RUNS = [
    (base, method) for base in BASES for method in WRAPPERS if base == MAIN_BASE or method != REFIT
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
        model = WRAPPERS[method](BASES[base]).fit(X_train, y_train)
        figures["seconds", base, method][name].append(time.process_time() - start)
        figures["mcc", base, method][name].append(matthews_corrcoef(y_test, model.predict(X_test)))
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


def gains(figures: Figures, base: str, method: str) -> np.ndarray:
    return by_set(figures["mcc", base, method]) - by_set(figures["mcc", base, RIVAL])


def print_gains(figures: Figures) -> None:
    rows = []
    for base, method in RUNS:
        mcc, seconds = (by_set(figures[what, base, method]).mean() for what in ("mcc", "seconds"))
        gain = gains(figures, base, method)
        lead = [with_error(gain, "+.3f"), f"{(gain > 0).sum()} of {len(gain)}"]
        lead = ["", ""] if method == RIVAL else lead
        rows.append([base, f"`{method}`", f"{mcc:.3f}", *lead, f"{seconds:.2f}"])
    header = ["Estimator", "Tuner", "Test MCC", "Gain", "Sets ahead", "CPU seconds a fit"]
    print_table("Test MCC with the same estimator", header, rows)


def print_sets(figures: Figures, names: list[str]) -> None:
    columns = [[f"{gain:+.3f}" for gain in gains(figures, base, ENSEMBLE)] for base in BASES]
    print_table("The gain by set", ["Set", *BASES], list(zip(names, *columns, strict=True)))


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


def main(quick: bool) -> None:
    names = ["mortgages", "tumours"] if quick else datasets.NAMES
    for base in BASES.values():  # Importing and compiling are not part of the times.
        ThresholdClassifier(base).fit(*split("tumours", 0)[::2])
    figures: Figures = defaultdict(lambda: defaultdict(list))
    for name in names:
        for seed in range(1 if quick else N_SPLITS):
            measure(name, seed, figures)
    print_gains(figures)
    print_sets(figures, names)
    print_limits(figures)


if __name__ == "__main__":
    print_machine("scikit-learn", "lightgbm", "xgboost")
    main("--quick" in sys.argv)
