"""A cost matrix without labels is never read in one of two orders by a guess."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from boostmetrics import (
    CostMatrix,
    assess_threshold,
    best_class_thresholds,
    best_threshold,
    evaluate,
    threshold_curve,
)
from boostmetrics.lightgbm import LGBMClassifier, ThresholdMetric
from boostmetrics.sklearn import ThresholdClassifier, threshold_scorer

GRADES, COSTS = ["low", "mid", "high"], [[0, 1, 2], [3, 0, 1], [20, 10, 0]]
X = np.linspace(0, 3, 150).reshape(-1, 1)
Y = pd.Series(pd.cut(X[:, 0], 3, labels=GRADES))
MODEL = LogisticRegression().fit(X, Y)

ENTRY_POINTS = {
    "thresholds": lambda costs: best_class_thresholds(Y, MODEL.predict_proba(X), objective=costs),
    "classifier": lambda costs: ThresholdClassifier(MODEL, objective=costs).fit(X, Y),
    "scorer": lambda costs: threshold_scorer(objective=costs)(MODEL, X, Y),
    "evaluate": lambda costs: evaluate(Y, MODEL.predict(X), objective=costs),
    "drop-in": lambda costs: LGBMClassifier(n_estimators=3, verbose=-1).fit(
        X, Y, eval_metric=ThresholdMetric(costs)
    ),
}


@pytest.mark.parametrize("call", ENTRY_POINTS.values(), ids=ENTRY_POINTS)
def test_ordered_categories_need_labels_unless_the_order_is_moot(call):
    with pytest.raises(ValueError, match=r"categories.*a model's classes"):
        call(CostMatrix(COSTS))
    call(CostMatrix(COSTS, GRADES))
    call(CostMatrix(1 - np.eye(3)))


@pytest.mark.parametrize("function", [best_threshold, threshold_curve, assess_threshold])
def test_so_do_two_classes(function):
    y = pd.Series(pd.cut(X[:, 0], 2, labels=["ok", "fraud"]))
    with pytest.raises(ValueError, match=r"categories.*a model's classes"):
        function(y, X[:, 0], pos_label="fraud", objective=CostMatrix([[0, 1], [9, 0]]))
