"""How often honest models set off a warning: python -m benchmarks.quality.false_alarms [--quick]

Each draw trains small models on simulated rows with unequal classes, and tunes on new rows, with
and without weights. The same scores are then passed with two columns swapped.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.report import print_table
from boostmetrics import ThresholdWarning, best_class_thresholds, best_threshold

MODELS = [
    LogisticRegression(),
    GaussianNB(),
    KNeighborsClassifier(15),
    DecisionTreeClassifier(max_depth=1, random_state=0),
    LGBMClassifier(n_estimators=1, min_child_samples=5, n_jobs=1, verbose=-1),
]
SIGNALS = 0, 0.25, 0.5, 1, 2  # The distance between two classes' means, in standard deviations.
N_DRAWS = 1500


def warns(y: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> bool:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ThresholdWarning)
        if scores.shape[1] == 2:
            best_threshold(y, scores[:, 1], sample_weight=weights)
        else:
            best_class_thresholds(y, scores, sample_weight=weights)
    return any(each.category is ThresholdWarning for each in caught)


def draw(seed: int) -> Iterator[dict]:
    rng, signal = np.random.default_rng(seed), SIGNALS[seed % len(SIGNALS)]
    n_classes = rng.choice([2, 2, 3, 6])
    shares = np.geomspace(1, rng.choice([0.05, 0.3, 1]), n_classes)

    def rows(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
        y = rng.choice(n_classes, n_rows, p=shares / shares.sum())
        y[:n_classes] = range(n_classes)
        return rng.normal(size=(n_rows, 6)) + signal / np.sqrt(2) * np.eye(6)[y], y

    training, (X, y) = rows(rng.choice([200, 2000])), rows(rng.choice([50, 500, 5000]))
    order, swapped = np.arange(n_classes), rng.choice(n_classes, 2, replace=False)
    order[swapped] = swapped[::-1]
    for model in MODELS:
        scores = model.fit(*training).predict_proba(X)
        if (scores == scores[0]).all():  # That warning is true.
            continue
        for weights in None, rng.lognormal(size=len(y)):
            yield {
                "classes": "2" if n_classes == 2 else "3 or 6",
                "signal": signal,
                "honest": warns(y, scores, weights),
                "swapped": warns(y, scores[:, order], weights) if len(y) >= 500 else np.nan,
            }


def main(quick: bool) -> None:
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    calls = pd.DataFrame([call for seed in range(5 if quick else N_DRAWS) for call in draw(seed)])
    rows = [
        [*key, len(own), own.honest.sum(), f"{own.swapped.astype(float).mean():.0%}"]
        for key, own in calls.groupby(["classes", "signal"])
    ]
    header = ["Classes", "Signal", "Calls", "False alarms", "Swaps caught, from 500 rows"]
    print_table("Warnings about honest and swapped scores", header, rows)


if __name__ == "__main__":
    main("--quick" in sys.argv)
