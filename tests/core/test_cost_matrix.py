"""Reading a CostMatrix, and storing a point that has one."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from cost_cases import COSTS, SHUFFLE, reordered, scored_rows

from boostmetrics import CostMatrix, MulticlassPoint, best_class_thresholds, best_threshold

NAMES = ["a", "b", "c", "d"]
Y, SCORES = scored_rows()
POINT = best_class_thresholds(np.array(NAMES)[Y], SCORES, objective=CostMatrix(COSTS))
FRAME = pd.DataFrame(COSTS, NAMES, NAMES)


@pytest.mark.parametrize(
    ("costs", "labels", "cause"),
    [
        ([[0, 1, 2], [1, 0, 1]], None, r"square.*\(2, 3\)"),
        ([0, 1], None, "square"),
        (5, None, "square"),
        ([[0]], None, "two classes or more"),
        ([[0, 1], [1]], None, "differ in length"),
        ([[0, np.nan], [1, 0]], None, r"costs\[0\]\[1\] is NaN"),
        ([[0, 1], [None, 0]], None, r"costs\[1\]\[0\] is NaN or missing"),
        (pd.DataFrame([[0, 1], [None, 0]], dtype="Int64"), None, "missing"),
        ([[0, np.inf], [1, 0]], None, "infinite"),
        (np.zeros((3, 3)), None, "no decision is better"),
        ([[2, 2], [7, 7]], None, "no decision is better"),
        (np.eye(3), "abc", "one column"),
        (np.eye(3), [*"abc"], "deciding 'b' for a true 'a'.*negate"),
        (COSTS, [*"abc"], "4 rows, but 3 labels"),
        (COSTS, [*"abca"], "twice"),
        (pd.DataFrame(COSTS, NAMES, [*"abcx"]), None, "rows .* but the columns"),
    ],
)
def test_a_bad_matrix_is_refused_with_the_cause(costs, labels, cause):
    with pytest.raises(ValueError, match=cause):
        CostMatrix(costs, labels)


def test_text_is_no_cost():
    with pytest.raises(TypeError, match="real numbers"):
        CostMatrix([["0", "1"], ["1", "0"]])


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (CostMatrix(1 - np.eye(3)), r"shape \(3, 3\), but there are 4 classes"),
        (CostMatrix(1 - np.eye(2)), r"shape \(2, 2\), but there are 4 classes"),
        (CostMatrix(COSTS, NAMES), r"labels \['a'.*the classes are \[0, 1, 2, 3\]"),
        (CostMatrix(COSTS, [1, 2, 3, 4]), "the classes are"),
    ],
)
def test_a_matrix_for_other_classes_is_refused(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        best_class_thresholds(Y, SCORES, objective=matrix)


def test_a_larger_matrix_is_refused_for_two_classes():
    with pytest.raises(ValueError, match="there are 2 classes"):
        best_threshold(Y == 0, SCORES[:, 0], objective=CostMatrix(COSTS))


@pytest.mark.parametrize(
    "matrix",
    [
        CostMatrix(reordered(COSTS, SHUFFLE), np.array(NAMES)[SHUFFLE]),
        CostMatrix(np.array(COSTS) - [[7], [0], [-2], [40]]),
        CostMatrix(np.array(COSTS, np.float32)),
        CostMatrix(pd.DataFrame(COSTS)),
        CostMatrix(FRAME.iloc[SHUFFLE, ::-1]),
        CostMatrix(FRAME.iloc[SHUFFLE], NAMES[::-1]),
        CostMatrix(FRAME.iloc[SHUFFLE, SHUFFLE].reset_index(drop=True)),
        CostMatrix(pd.DataFrame(COSTS, columns=["as a", "as b", "as c", "as d"]), NAMES),
    ],
)
def test_each_way_to_write_the_costs_gives_one_point(matrix):
    point = best_class_thresholds(np.array(NAMES)[Y], SCORES, objective=matrix)
    assert (point, point.value) == (POINT, POINT.value)


def test_a_matrix_is_a_value_that_its_source_cannot_change():
    source = np.array(COSTS)
    matrix = CostMatrix(source, NAMES)
    source[0, 1] = 99
    for twin in pickle.loads(pickle.dumps(matrix)), copy.deepcopy(matrix), eval(repr(matrix)):
        assert {twin} == {CostMatrix(COSTS, NAMES)}
    assert matrix not in (CostMatrix(COSTS), CostMatrix(source, NAMES))
    assert not matrix.costs.flags.writeable


def test_the_point_survives_json_and_pickle():
    for twin in MulticlassPoint.from_json(POINT.to_json()), pickle.loads(pickle.dumps(POINT)):
        assert (twin, twin.value, twin.labels) == (POINT, POINT.value, POINT.labels)
        assert (twin.predict(SCORES) == POINT.predict(SCORES)).all()
    assert "least expected cost" in str(POINT)


def test_a_point_of_version_1_has_no_costs():
    fields = json.loads(POINT.to_json())
    assert fields["version"] == 2
    del fields["costs"]
    old = MulticlassPoint.from_json(json.dumps(fields | {"version": 1}))
    assert old != POINT
    assert old.predict(SCORES).tolist() == [NAMES[at] for at in (SCORES / old.thresholds).argmax(1)]


@pytest.mark.parametrize("costs", [None, [[0, 1], [1, 0]], [[-1] * 4] * 4, [["inf"] * 4] * 4, "x"])
def test_damaged_costs_are_refused(costs):
    with pytest.raises(ValueError, match="damaged"):
        MulticlassPoint.from_json(json.dumps(json.loads(POINT.to_json()) | {"costs": costs}))
