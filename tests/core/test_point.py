import copy
import dataclasses
import json
import math
import pickle

import numpy as np
import oracle
import pytest
import shapes
from checks import counts
from hypothesis import given
from hypothesis import strategies as st

from boostmetrics import MulticlassPoint, OperatingPoint, at_threshold, best_threshold

Y = np.repeat([1, 0, 1, 0], [1, 2, 3, 4])
SCORE = np.repeat([0.9, 0.5, 0.4, 0.1], [1, 2, 3, 4])


def test_all_four_cells_and_every_rate():
    point = at_threshold(Y, SCORE, 0.5)
    assert point == OperatingPoint(threshold=0.5, tp=1, fp=2, fn=3, tn=4)
    assert (point.precision, point.recall, point.fpr) == (1 / 3, 1 / 4, 2 / 6)
    assert (point.f1, point.flagged) == (2 / 7, 3 / 10)
    assert point.mcc == pytest.approx(oracle.mcc(1, 2, 3, 4))
    assert [line.split() for line in str(point).splitlines()[1:4]] == [
        ["flagged", "not", "flagged"],
        ["positive", "TP", "1", "FN", "3"],
        ["negative", "FP", "2", "TN", "4"],
    ]
    assert counts(at_threshold(Y, SCORE, 0.5, sample_weight=1 + Y / 2)) == (1.5, 2, 4.5, 4)


def test_cuts_beyond_the_scores():
    nothing = at_threshold(Y, SCORE, math.inf)
    assert (*counts(nothing), nothing.precision, nothing.mcc) == (0, 0, 4, 6, 0, 0)
    assert counts(at_threshold(Y, SCORE, -math.inf)) == (4, 6, 0, 0)


@pytest.mark.parametrize("threshold", [0.7, np.float64(0.7), np.float32(0.7), 1, 1e300])
def test_the_cut_is_numpys(threshold):
    y, score = np.array([1, 0, 1]), np.array([0.7, 0.1, 1], np.float32)
    point = at_threshold(y, score, threshold)
    with np.errstate(over="ignore"):
        expected = score >= threshold
    assert counts(point) == oracle.confusion(y, expected)
    assert (point.predict(score) == expected).all()


@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_the_best_threshold_reproduces_its_counts(shape):
    y, score, _ = shapes.make(shape, 3000, dtype=np.float32)
    best = best_threshold(y, score)
    assert at_threshold(y, score, best.threshold) == best
    assert oracle.confusion(y, best.predict(score)) == counts(best)


@pytest.mark.parametrize("threshold", [math.nan, None, "0.5", [0.5]])
def test_a_bad_threshold(threshold):
    with pytest.raises((ValueError, TypeError), match="threshold"):
        at_threshold(Y, SCORE, threshold)


@pytest.mark.parametrize("scores", [[0.1, math.nan], [[0.9, 0.1], [0.2, 0.8]]])
def test_predict_refuses_what_it_cannot_decide(scores):
    with pytest.raises(ValueError, match="y_score"):
        OperatingPoint(0.5, 1, 2, 3, 4).predict(scores)


def test_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        OperatingPoint(0.5, 1, 2, 3, 4).threshold = 1


a_count = st.integers(0, 2**62) | st.floats(0, 1e300)


@given(st.builds(OperatingPoint, st.floats(allow_nan=False), a_count, a_count, a_count, a_count))
def test_json_is_strict_and_exact(point):
    json.loads(point.to_json(), parse_constant=pytest.fail)
    assert repr(OperatingPoint.from_json(point.to_json())) == repr(point)
    assert -1 <= point.mcc <= 1


def test_json_takes_numpy_numbers():
    point = OperatingPoint(np.float32(0.1), *np.arange(4))
    assert OperatingPoint.from_json(point.to_json()) == point


@pytest.mark.parametrize("threshold", [0.7, np.float64(0.7), np.float32(0.7)], ids=repr)
def test_a_copy_decides_the_same(threshold):
    point = OperatingPoint(threshold, 1, 2, 3, 4)
    copies = copy.copy(point), pickle.loads(pickle.dumps(point)), point.from_json(point.to_json())
    for scores in np.float32([0.7]), np.float64([0.7, 0.69999999]):
        assert all((each.predict(scores) == point.predict(scores)).all() for each in copies)


def test_the_newer_attributes_are_stored_but_change_no_comparison():
    point = best_threshold([0, 1, 0, 1], [1, 3, 4, 5], objective="f1")
    plain = OperatingPoint(3.0, 2, 1, 0, 1)
    assert (point, hash(point), repr(point)) == (plain, hash(plain), repr(plain))
    row = OperatingPoint.from_json(point.to_json()).to_dict()
    assert (row["objective"], row["value"], row["safe_threshold"]) == ("F1", 0.8, 2)
    assert (plain.objective, plain.value, plain.safe_threshold) == ("MCC", plain.mcc, 3)


def test_a_point_knows_its_labels_and_shows_them_as_text():
    labels = np.where(Y, "<b>fraud</b>", "ok")
    point = best_threshold(labels, SCORE, pos_label="<b>fraud</b>")
    for each in point, OperatingPoint.from_json(point.to_json()), pickle.loads(pickle.dumps(point)):
        assert each.pos_label == "<b>fraud</b>"
        assert each.confusion.tolist() == [[point.tn, point.fp], [point.fn, point.tp]]
    assert "&lt;b&gt;fraud" in point._repr_html_()
    assert "<b>" not in point._repr_html_()


def test_the_other_kind_of_point_names_its_reader():
    with pytest.raises(ValueError, match=r"OperatingPoint\.from_json"):
        MulticlassPoint.from_json(best_threshold(Y, SCORE).to_json())
