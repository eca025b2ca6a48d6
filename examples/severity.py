"""Three grades of a disease, where too low a grade costs far more than too high a one.

The rows are the 442 diabetes patients of Efron, Hastie, Johnstone and Tibshirani (2004), which come
with scikit-learn. The grades and the costs are made up for this example. Each patient is predicted
by models that were trained and tuned on the others.
"""

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import load_diabetes
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from boostmetrics import CostMatrix, compare, evaluate
from boostmetrics.sklearn import ThresholdClassifier

X, progression = load_diabetes(return_X_y=True)
grades = ["mild", "moderate", "severe"]
y = np.array(grades)[np.digitize(progression, [190, 270])]

costs = CostMatrix(
    [
        [0, 1, 3],  # What a mild case costs if it is graded mild, moderate or severe.
        [4, 0, 1],
        [15, 6, 0],
    ],
    labels=grades,
)

booster = LGBMClassifier(num_leaves=4, learning_rate=0.05, n_jobs=1, verbose=-1)
models = {
    "The argmax": booster,
    "Tuned thresholds": ThresholdClassifier(booster, cv=3, objective="balanced_accuracy"),
    "The cost matrix": ThresholdClassifier(booster, cv=3, objective=costs),
}
folds = StratifiedKFold(shuffle=True, random_state=0)
decisions = {name: cross_val_predict(model, X, y, cv=folds) for name, model in models.items()}

for name, decided in decisions.items():
    result = evaluate(y, decided, labels=grades, objective=costs)
    severe, cost = result.confusion[2], result.values["cost"]
    print(f"{name} found {severe[2]} of {severe.sum()} severe cases, at a cost of {cost:.0f}.")
print(compare(y, decisions["The cost matrix"], decisions["The argmax"], objective=costs))
