"""Draw the README's picture: `plot.report` on held-out flights, at the threshold of the training.

The task is to tell from the schedule which of New York's flights of 2013 came over an hour late.
"""

import argparse
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split

from boostmetrics import plot
from boostmetrics.sklearn import ThresholdClassifier

from ..data.datasets import all_flights, as_floats

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "report.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="train briefly, and save nothing")
    quick = parser.parse_args().quick

    schedule, is_late = all_flights()
    X, y = as_floats(schedule), np.where(is_late, "late", "on time")
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    booster = LGBMClassifier(n_estimators=3 if quick else 1000, num_leaves=127, verbose=-1)
    model = ThresholdClassifier(booster, cv=0.2, pos_label="late").fit(X_train, y_train)

    scores = model.predict_proba(X_test)[:, model.classes_.tolist().index("late")]
    figure = plot.report(y_test, scores, threshold=model.threshold_, pos_label="late")
    if not quick:
        figure.savefig(PICTURE, dpi=110)


if __name__ == "__main__":
    main()
