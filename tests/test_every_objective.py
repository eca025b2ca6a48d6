"""Each objective, through each entry point. Its value is always checked against the decisions."""

import pickle
from typing import NamedTuple, get_args

import class_cases
import drop_ins
import hosts
import numpy as np
import oracle
import pytest
from catboost_host import CAT
from cost_cases import COSTS, SHUFFLE, reordered
from hosts import LGB, XGB
from matplotlib import pyplot
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import boostmetrics as bm
from boostmetrics import Cost, CostMatrix, FBeta, plot
from boostmetrics._core.definitions import BY_NAME
from boostmetrics._core.objectives import Objective
from boostmetrics._engine.objective import Goal, value_and_error
from boostmetrics.sklearn import ThresholdClassifier, threshold_scorer

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")


class Case(NamedTuple):
    objective: object
    name: str
    value: object  # From the true classes and the decisions.
    limits: dict = {}  # noqa: RUF012


def of_counts(formula):
    return lambda y, decided: float(formula(*map(int, oracle.confusion(y, decided))))


def macro_f(beta):
    return lambda y, decided: metrics.fbeta_score(y, decided, beta=beta, average="macro")


def ks(y, decided):
    return decided[y == 1].mean() - decided[y == 0].mean()


def matrix_savings(y, decided):
    return oracle.matrix_savings(oracle.table(y, decided, range(4)), COSTS)


FOR_TWO = [
    Case("mcc", "MCC", metrics.matthews_corrcoef),
    Case("f1", "F1", metrics.f1_score),
    Case("balanced_accuracy", "balanced_accuracy", metrics.balanced_accuracy_score),
    Case("ks", "KS", ks),
    Case("recall", "recall", metrics.recall_score, {"max_fpr": 0.1}),
    Case("precision", "precision", metrics.precision_score, {"min_recall": 0.4}),
    Case(FBeta(2), "F2", of_counts(oracle.f_beta(2))),
    Case(Cost(1, 6), "savings", of_counts(oracle.savings(1, 6))),
    Case(CostMatrix([[1, 7], [2, 0]], [1, 0]), "savings", of_counts(oracle.savings(2, 6))),
]
FOR_SEVERAL = [
    Case("mcc", "MCC", metrics.matthews_corrcoef),
    Case("f1", "F1", macro_f(1)),
    Case("balanced_accuracy", "balanced_accuracy", metrics.balanced_accuracy_score),
    Case(FBeta(2), "F2", macro_f(2)),
    Case(CostMatrix(reordered(COSTS, SHUFFLE), SHUFFLE), "savings", matrix_savings),
]


def kind_of(case):
    return case.objective if isinstance(case.objective, str) else type(case.objective).__name__


class Problem:
    def __init__(self, train, valid):
        self.train, self.valid = (part._replace(x=np.nan_to_num(part.x)) for part in (train, valid))
        self.x, self.y = self.valid[:2]
        self.model = LogisticRegression().fit(*self.train[:2])
        self.is_binary = len(self.model.classes_) == 2
        probabilities = self.model.predict_proba(self.x)
        self.scores = probabilities[:, 1] if self.is_binary else probabilities

    def tuned(self, case):
        tune = bm.best_threshold if self.is_binary else bm.best_class_thresholds
        return tune(self.y, self.scores, objective=case.objective, **case.limits)


TWO, SEVERAL = Problem(hosts.TRAIN, hosts.VALID), Problem(class_cases.TRAIN, class_cases.VALID)

# Each entry point returns the name and the value that it reports, and the decisions they are for.


def of_point(point, decisions):
    stored = type(point).from_json(point.to_json())
    return stored.objective, stored.value, decisions


def the_best_point(problem, case):
    point = problem.tuned(case)
    return of_point(point, point.predict(problem.scores))


def at_threshold(problem, case):
    point = bm.at_threshold(problem.y, problem.scores, 0.2, objective=case.objective)
    return of_point(point, problem.scores >= 0.2)


def limit_confidence(problem, case):
    options = {"objective": case.objective, "max_flagged": 0.6, "limit_confidence": 0.9}
    point = bm.best_threshold(problem.y, problem.scores, **options, **case.limits)
    return of_point(point, point.predict(problem.scores))


def threshold_curve(problem, case):
    curve = bm.threshold_curve(problem.y, problem.scores, objective=case.objective)
    curve = pickle.loads(pickle.dumps(curve))
    return curve.objective, curve.value[150], problem.scores >= curve.thresholds[150]


def assess_threshold(problem, case):
    options = {"objective": case.objective, "n_resamples": 20, "random_state": 0}
    result = bm.assess_threshold(problem.y, problem.scores, **options, **case.limits)
    low, high = result.intervals["value"]
    assert low < result.expected["value"] < high
    assert result.expected["value"] == pytest.approx(result.point.value, abs=0.1)
    return of_point(result.point, result.point.predict(problem.scores))


def report(problem, case):
    point = problem.tuned(case)
    figure = plot.report(problem.y, problem.scores, objective=case.objective, **case.limits)
    titles = " ".join(ax.get_title() for ax in figure.axes)
    pyplot.close(figure)
    assert f"{case.name.replace('_', ' ')} {point.value:.3f}" in titles
    return of_point(point, point.predict(problem.scores))


def evaluate(problem, case):
    decisions = problem.tuned(case).predict(problem.scores)
    result = bm.evaluate(problem.y, decisions, objective=case.objective, by=problem.x[:, 4] > 0)
    low, high = result.intervals["value"]
    assert low < result.values["value"] < high
    assert f"{result.values['value']:.3f}" in str(result)
    return result.objective, result.values["value"], decisions


def compare(problem, case):
    new, old = problem.tuned(case).predict(problem.scores), problem.model.predict(problem.x)
    result = bm.compare(problem.y, new, old, objective=case.objective)
    return result.objective, result.differences["value"] + case.value(problem.y, old), new


def classifier(problem, case):
    clf = ThresholdClassifier(problem.model, cv="prefit", objective=case.objective, **case.limits)
    clf = pickle.loads(pickle.dumps(clf.fit(problem.x, problem.y)))
    return of_point(clf.point_, clf.predict(problem.x))


def scorer(problem, case):
    score = pickle.loads(pickle.dumps(threshold_scorer(objective=case.objective, **case.limits)))
    value = score(problem.model, problem.x, problem.y)
    return case.name, value, problem.tuned(case).predict(problem.scores)


def metric_of(host, case):
    metric = host.ours.ThresholdMetric(case.objective, smooth=True, **case.limits)
    return pickle.loads(pickle.dumps(metric))


def training(host):
    def train(problem, case):
        metric, train, valid = metric_of(host, case), problem.train, problem.valid
        if not problem.is_binary:
            model = class_cases.booster(host, None, valid, train, metric, rounds=5)
        elif host is CAT:
            model = CAT.attached(train=train, sets=[valid], eval_metric=metric, iterations=5)
        else:
            log, sets = hosts.logger(host, 3), {"valid": valid}
            model = host.train(log, train=train, sets=sets, metric=metric, rounds=5)
        return of_point(host.ours.operating_point(model), host.ours.predict(model, problem.x))

    train.__name__ = f"{type(host).__name__}_training"
    return train


def drop_in(library):
    def fit(problem, case):
        rows = drop_ins.Split(*problem.train[:2], problem.x, problem.y)
        model = library.fit(rows, metric=metric_of(library, case), rounds=5, patience=3)
        return of_point(model.point_, model.predict(problem.x).ravel())

    fit.__name__ = repr(library)
    return fit


def drop_in_on_folds(library):
    def fit(problem, case):
        rows = drop_ins.Split(problem.x, problem.y, None, None)
        point = library.fit(rows, valid=False, metric=metric_of(library, case), rounds=4).point_
        # The folds' own decisions are gone, but any with the same counts have the same value.
        decisions = np.empty_like(problem.y)
        for true, counts in enumerate(point.confusion):
            decisions[problem.y == true] = np.arange(len(counts)).repeat(counts)
        return of_point(point, decisions)

    fit.__name__ = f"{library}_on_folds"
    return fit


LIBRARIES = drop_ins.XGB, drop_ins.LGB, drop_ins.CAT
FOR_ANY = [
    *(the_best_point, evaluate, compare, classifier, scorer),
    *map(training, (XGB, LGB, CAT)),
    *map(drop_in, LIBRARIES),
    *map(drop_in_on_folds, LIBRARIES),
]
ONLY_FOR_TWO = [at_threshold, limit_confidence, threshold_curve, assess_threshold, report]
WALK = [
    pytest.param(problem, case, enter, id=f"{n_classes}-{kind_of(case)}-{enter.__name__}")
    for n_classes, problem, cases, entries in [
        (2, TWO, FOR_TWO, FOR_ANY + ONLY_FOR_TWO),
        (4, SEVERAL, FOR_SEVERAL, FOR_ANY),
    ]
    for case in cases
    for enter in entries
]


@pytest.mark.parametrize(("problem", "case", "enter"), WALK)
def test_the_reported_value_is_that_of_the_decisions(problem, case, enter):
    name, value, decisions = enter(problem, case)
    assert len(set(decisions)) > 1
    assert (name, value) == (case.name, pytest.approx(case.value(problem.y, decisions * 1)))


ONLY_BINARY = [case for case in FOR_TWO if kind_of(case) not in map(kind_of, FOR_SEVERAL)]


@pytest.mark.parametrize("case", ONLY_BINARY, ids=kind_of)
@pytest.mark.parametrize("enter", [classifier, scorer, training(LGB)])
def test_any_other_objective_is_refused_for_several_classes(case, enter):
    refusal = rf"{kind_of(case)}'? can only serve a binary problem"
    with pytest.raises(ValueError, match=refusal):
        enter(SEVERAL, case)
    with pytest.raises(ValueError, match=refusal):
        bm.best_class_thresholds(SEVERAL.y, SEVERAL.scores, objective=case.objective)
    with pytest.raises(ValueError, match=refusal):
        bm.evaluate(SEVERAL.y, SEVERAL.y, objective=case.objective)


def test_the_walk_leaves_out_no_objective():
    classes = {kind.__name__ for kind in get_args(Objective) if kind is not str}
    assert {*map(kind_of, FOR_TWO)} == {*BY_NAME, *classes}


@pytest.mark.parametrize("enter", FOR_ANY + ONLY_FOR_TWO)
@pytest.mark.parametrize(("unknown", "error"), [("auc", ValueError), ([[0, 1], [1, 0]], TypeError)])
def test_an_unknown_objective_is_refused(enter, unknown, error):
    with pytest.raises(error, match=r"must be one of .*'ks'.*CostMatrix"):
        enter(TWO, Case(unknown, "", None))


def test_the_engine_refuses_a_kind_that_it_has_no_formula_for():
    with pytest.raises(ValueError, match="no formula"):
        value_and_error(Goal(kind=99), 1.0, 2.0, 3.0, 4.0)
