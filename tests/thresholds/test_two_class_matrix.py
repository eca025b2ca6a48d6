"""With two classes, a cost matrix is the equal `Cost`."""

import numpy as np
import pytest
from catboost_host import CAT
from hosts import LGB, TRAIN, VALID, XGB, fit, logger
from sklearn.linear_model import LogisticRegression

import boostmetrics as bm
from boostmetrics import Cost, CostMatrix
from boostmetrics.sklearn import ThresholdClassifier, threshold_scorer

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
X = np.nan_to_num(VALID.x)
MODEL = LogisticRegression().fit(X, VALID.y)
RISK = MODEL.predict_proba(X)[:, 1]
# The common class's label, and the rare one's. Missing the rare one costs 6, and a false alarm 1.
spellings = pytest.mark.parametrize("labels", [(0, 1), (1, 0), ("ok", "fraud"), ("no", "yes")])


def matrices(labels):
    common_first, rare_first = [[2, 3], [7, 1]], [[1, 7], [3, 2]]
    in_sorted_order = common_first if labels[0] < labels[1] else rare_first
    return (
        CostMatrix(common_first, labels),
        CostMatrix(rare_first, labels[::-1]),
        CostMatrix(in_sorted_order),
    )


def cost_for(positive):
    return Cost(1, 6) if positive else Cost(6, 1)


@spellings
@pytest.mark.parametrize("positive", [0, 1])
def test_the_functions(labels, positive):
    y, scores = np.array(labels)[VALID.y], RISK if positive else -RISK
    decisions = np.array(labels)[(RISK > 0.2) * 1] == labels[positive]

    def results(objective):
        options = {"objective": objective, "pos_label": labels[positive]}
        points = (
            bm.best_threshold(y, scores, **options, smooth=True, max_fpr=0.9),
            bm.at_threshold(y, scores, scores[0], **options),
            bm.threshold_curve(y, scores, **options).best,
            bm.assess_threshold(y, scores, **options, n_resamples=2, random_state=0).point,
        )
        return [each.to_json() for each in points], bm.evaluate(y, decisions, **options)

    for matrix in matrices(labels):
        assert results(matrix) == results(cost_for(positive))


@spellings
@pytest.mark.parametrize("positive", [0, 1, None])
def test_the_classifier_and_the_scorer(labels, positive):
    y, pos_label = np.array(labels)[VALID.y], None if positive is None else labels[positive]
    model, cheapest = (
        LogisticRegression().fit(X, y),
        bm.best_threshold(VALID.y, RISK, objective=Cost(1, 6)),
    )
    for matrix in matrices(labels):
        options = {"objective": matrix, "pos_label": pos_label, "smooth": False}
        decisions = ThresholdClassifier(model, cv="prefit", **options).fit(X, y).predict(X)
        bill = (decisions != y) @ np.where(VALID.y, 6, 1)
        assert bill == cheapest.fp + 6 * cheapest.fn
        assert threshold_scorer(**options)(model, X, y) == pytest.approx(cheapest.value)


@pytest.mark.parametrize("host", [XGB, LGB, CAT], ids=["xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_training(host, positive):
    labels = (1, 0) if host is XGB else ("ok", "fraud")
    train, valid = (part._replace(y=np.array(labels)[part.y]) for part in (TRAIN, VALID))

    def point_of(objective):
        metric = host.ours.ThresholdMetric(objective, pos_label=labels[positive])
        if host is CAT:
            model = CAT.attached(train=train, sets=[valid], eval_metric=metric, iterations=4)
        else:
            model = fit(host, logger(host), train=train, valid=valid, metric=metric, n_estimators=4)
        return host.ours.operating_point(model).to_json()

    assert {*map(point_of, matrices(labels))} == {point_of(cost_for(positive))}


def test_rows_of_one_class():
    def value(y, matrix, **options):
        with pytest.warns(UserWarning, match="only one class"):
            return bm.at_threshold(y, [0.1, 0.9], 0.5, objective=matrix, **options).value

    expected = value([1, 1], Cost(1, 6))
    assert {value([1, 1], matrix) for matrix in matrices((0, 1))} == {expected}
    with_labels, _, without = matrices(("ok", "fraud"))
    assert value(["fraud"] * 2, with_labels, pos_label="fraud") == expected
    with pytest.raises(ValueError, match="does not tell its place"):
        bm.best_threshold(["fraud"] * 2, [0.1, 0.9], objective=without, pos_label="fraud")
