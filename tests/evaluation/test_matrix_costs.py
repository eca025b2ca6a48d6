"""`evaluate` and `compare` under a cost matrix."""

import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from cost_cases import COSTS, SHUFFLE, reordered, scored_rows

from boostmetrics import CostMatrix, compare, evaluate

MATRIX, NAMES = CostMatrix(COSTS), np.array(["a", "b", "c", "d"])


def decided(n_rows=900, seed=0):
    """The true classes, the cheapest decisions, and the argmax."""
    y, scores = scored_rows(n_rows, seed)
    return y, (scores @ COSTS).argmin(axis=1), scores.argmax(axis=1)


Y, NEW, OLD = decided()


@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).uniform(1e3, 3e3, 900)])
def test_savings_and_cost_are_the_oracles(weights):
    result = compare(Y, NEW, OLD, objective=MATRIX, sample_weight=weights)
    for own, decisions in (result.new, NEW), (result.baseline, OLD):
        table = oracle.table(Y, decisions, range(4), weights)
        assert own.values["value"] == pytest.approx(oracle.matrix_savings(table, COSTS))
        assert own.values["cost"] == pytest.approx(oracle.matrix_cost(table, COSTS))
    for name in "value", "cost":
        difference = result.new.values[name] - result.baseline.values[name]
        assert result.differences[name] == pytest.approx(difference)
    assert "clearly better than the baseline in savings" in str(result)
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_other_figures_are_as_without_costs():
    priced, plain = evaluate(Y, NEW, objective=MATRIX), evaluate(Y, NEW)
    for name in "mcc", "f1", "balanced_accuracy", "accuracy":
        assert priced.intervals[name] == plain.intervals[name]
    assert dict(priced.classes) == dict(plain.classes)


def test_a_segment_saves_against_the_wholes_constant_decision():
    constant = int((np.bincount(Y) @ COSTS).argmin())
    by = np.select([constant == Y, Y == 3], ["all right", "one class"], "the rest")
    result = evaluate(Y, NEW, objective=MATRIX, by=by)
    assert np.isnan(result.segments["all right"].values["value"])
    for name in "one class", "the rest":
        own = by == name
        cost, plain = (
            oracle.matrix_cost(oracle.table(Y[own], each[own], range(4)), COSTS)
            for each in (NEW, np.full(900, constant))
        )
        assert result.segments[name].values["value"] == pytest.approx(1 - cost / plain)
    total = sum(part.values["cost"] for part in result.segments.values())
    assert total == pytest.approx(result.values["cost"])
    assert "undefined" in str(result)


def test_copies_of_a_row_in_one_group_tell_no_more_than_the_row():
    copies = [each.repeat(9) for each in (Y, NEW)]
    once, loose, grouped = (
        np.ptp(evaluate(*rows, objective=MATRIX, groups=groups).intervals["value"])
        for rows, groups in [((Y, NEW), None), (copies, None), (copies, np.arange(900).repeat(9))]
    )
    assert grouped == pytest.approx(once, rel=0.2)
    assert loose < once / 2


def test_the_order_is_that_of_the_labels():
    expected, shuffled = evaluate(Y, NEW, objective=MATRIX).values, reordered(COSTS, SHUFFLE)
    ordered = pd.Categorical(NAMES[Y], NAMES[SHUFFLE], ordered=True)
    for result in (
        evaluate(Y, NEW, objective=CostMatrix(shuffled), labels=SHUFFLE),
        evaluate(Y, NEW, objective=CostMatrix(COSTS, range(4)), labels=SHUFFLE),
        evaluate(ordered, NAMES[NEW], objective=CostMatrix(COSTS, NAMES)),
    ):
        assert result.values == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"order of the labels' categories.*a model's classes"):
        evaluate(ordered, NAMES[NEW], objective=MATRIX)


@pytest.mark.parametrize("least", [1, 2])
def test_the_matrixs_labels_supply_classes_that_the_rows_lack(least):
    y, new = Y[least <= Y], NEW[least <= Y]
    result = evaluate(y, new, objective=CostMatrix(COSTS, range(4)))
    savings = oracle.matrix_savings(oracle.table(y, new, range(4)), COSTS)
    assert result.values["value"] == pytest.approx(savings)
    with pytest.raises(ValueError, match="lack a class, pass labels="):
        evaluate(y, new, objective=MATRIX)


def test_intervals_hold_the_populations_savings():
    def savings_of(y, decisions):
        return oracle.matrix_savings(np.bincount(4 * y + decisions).reshape(4, 4), COSTS)

    y, new, old = decided(400_000)
    held, values = [], []
    for rows in np.arange(120 * 300).reshape(120, 300):
        result = compare(y[rows], new[rows], old[rows], objective=MATRIX)
        held.append([result.new.intervals["value"], result.intervals["value"]])
        values.append([result.new.values["value"], result.differences["value"]])
    low, high = np.moveaxis(held, 2, 0)
    truths = savings_of(y, new), savings_of(y, new) - savings_of(y, old)
    assert (((low <= truths) & (truths <= high)).mean(axis=0) >= 0.92).all()
    ideal_widths = 2 * 1.96 * np.std(values, axis=0)
    assert ((high - low).mean(axis=0) < 1.5 * ideal_widths).all()
