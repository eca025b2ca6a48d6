"""Three grades of a disease, of which the worst is rare: tuned thresholds against the argmax.

The rows are the 442 diabetes patients of Efron, Hastie, Johnstone and Tibshirani (2004), which come
with scikit-learn. Each patient is predicted by models that were trained and tuned on the others.
"""

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import load_diabetes
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from boostmetrics import compare, evaluate
from boostmetrics.sklearn import ThresholdClassifier

X, progression = load_diabetes(return_X_y=True)
grades = ["mild", "moderate", "severe"]
y = np.array(grades)[np.digitize(progression, [190, 270])]

booster = LGBMClassifier(num_leaves=4, learning_rate=0.05, n_jobs=1, verbose=-1)
classifier = ThresholdClassifier(booster, cv=3, objective="balanced_accuracy")
folds = StratifiedKFold(shuffle=True, random_state=0)
argmax, tuned = (cross_val_predict(model, X, y, cv=folds) for model in (booster, classifier))

for name, decisions in ("The argmax", argmax), ("Tuned thresholds", tuned):
    table = evaluate(y, decisions, labels=grades).confusion
    print(f"{name} found {table[2, 2]} of {table[2].sum()} severe cases.")
print(compare(y, tuned, argmax, objective="balanced_accuracy"))
