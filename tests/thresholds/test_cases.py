"""Small cases whose answers can be worked out on paper."""

import numpy as np
import pytest
from checks import counts

from boostmetrics import best_threshold, mcc

# labels, scores, weights, dtype; then MCC, threshold and (tp, fp, fn, tn)
CASES = {
    "one score for all rows": (
        ([0, 1, 0], [0.3, 0.3, 0.3], None, "float64"),
        (0.0, 0.3, (1, 2, 0, 0)),
    ),
    "ties stay together": (
        ([1, 0, 1, 0], [0.9, 0.9, 0.5, 0.5], None, "float64"),
        (0.0, 0.9, (1, 1, 1, 1)),
    ),
    "scores near zero": (
        ([0, 1, 0, 1, 1], [1e-08, 3e-08, 2e-08, 4e-08, 5e-08], None, "float64"),
        (1.0, 3e-08, (3, 0, 0, 2)),
    ),
    "float32 neighbours": (
        ([0, 1], [0.5, 0.5000000596046448], None, "float32"),
        (1.0, 0.5000000596046448, (1, 0, 0, 1)),
    ),
    "between grid points": (
        ([0, 0, 0, 1, 1, 0], [0.001, 0.002, 0.003, 0.004, 0.005, 0.9], None, "float64"),
        (0.707106781187, 0.004, (2, 1, 0, 3)),
    ),
    "higher of two equal cuts": (
        ([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4], None, "float64"),
        (0.57735026919, 0.4, (1, 0, 1, 2)),
    ),
    "weights choose the lower cut": (
        ([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4], [1, 3, 1, 1], "float64"),
        (0.632455532034, 0.2, (4, 1, 0, 1)),
    ),
    "float32 weights need a float64 sum": (
        ([1, 1, 1, 0], [0.9, 0.8, 0.7, 0.1], [16777216, 1, 1, 5], "float32"),
        (1.0, 0.7, (16777218, 0, 0, 5)),
    ),
    "weight zero": (
        ([1, 1, 0, 0], [0.9, 0.5, 0.2, 0.1], [1, 0, 1, 1], "float64"),
        (1.0, 0.9, (1, 0, 0, 2)),
    ),
    "margins": (([0, 0, 1, 1], [-2, -1, 0.2, 0.4], None, "float64"), (1.0, 0.2, (2, 0, 0, 2))),
    "score of minus one": (([0, 1], [-1.0, 2.0], None, "float64"), (1.0, 2.0, (1, 0, 0, 1))),
    "labels of minus one": (
        ([-1, -1, 1, 1], [0.1, 0.2, 0.8, 0.9], None, "float64"),
        (1.0, 0.8, (2, 0, 0, 2)),
    ),
    "zeros of both signs": (
        ([0, 1, 0, 1], [-0.0, 0.0, -1.0, 1.0], None, "float64"),
        (0.57735026919, 1.0, (1, 0, 1, 2)),
    ),
    "inverted model": (
        ([1, 1, 0, 0], [0.1, 0.2, 0.3, 0.4], None, "float64"),
        (0.0, 0.1, (2, 2, 0, 0)),
    ),
    "one class": (([0, 0, 0], [0.1, 0.2, 0.3], None, "float64"), (0.0, 0.3, (0, 1, 0, 2))),
    "separable halves, pooled": (
        ([0, 1, 0, 1], [0.1, 0.2, 0.8, 0.9], None, "float64"),
        (0.57735026919, 0.9, (1, 0, 1, 2)),
    ),
}


@pytest.mark.filterwarnings("ignore:y_true has only one class")
@pytest.mark.parametrize(("given", "expected"), CASES.values(), ids=CASES)
def test_best_threshold(given, expected):
    labels, scores, weights, dtype = given
    weights = weights and np.array(weights, dtype)
    point = best_threshold(labels, np.array(scores, dtype), sample_weight=weights)
    assert point.mcc == pytest.approx(expected[0], abs=1e-12)
    assert point.threshold == float(np.array(expected[1], dtype))
    assert counts(point) == expected[2]
    assert {type(count) for count in counts(point)} == {int if weights is None else float}


@pytest.mark.parametrize("label", [0, 1, -1])
def test_one_class_warns_once_at_the_callers_line(label):
    with pytest.warns(UserWarning, match="only one class") as caught:
        point = best_threshold([label] * 3, [0.1, 0.3, 0.2])
    assert [warning.filename for warning in caught] == [__file__]
    assert (point.mcc, point.threshold) == (0, 0.3)


@pytest.mark.parametrize(
    ("tp", "tn", "fp", "fn", "expected"),
    [
        (60_000, 60_000, 20_000, 20_000, 0.5),
        (0, 0, 7, 3 * 10**15, -1.0),
        (412, 235_253, 121, 964, pytest.approx(0.4794041, abs=5e-8)),
        (3, 10**30, 0, 0, 1.0),
        (5, 0, 3, 0, 0.0),
        (0, 0, 0, 0, 0.0),
        (6 * 2.0**1020, 6 * 2.0**1020, 2.0**1021, 2.0**1021, 0.5),
        (3 * 5e-324, 3 * 5e-324, 5e-324, 5e-324, 0.5),
        (1e-200, 1.0, 0, 1e-200, pytest.approx(0.5**0.5)),
    ],
)
def test_mcc(tp, tn, fp, fn, expected):
    assert mcc(tp, tn, fp, fn) == expected
    assert type(mcc(tp, tn, fp, fn)) is float


def test_mcc_broadcasts_and_does_not_overflow_narrow_integers():
    tp = np.array([60_000, 0], np.int32)
    assert mcc(tp, tp, 20_000, np.int16(20_000)).tolist() == [0.5, -1.0]


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf, [1, -1], np.ma.array([1, 2], mask=[0, 1])])
def test_mcc_refuses_impossible_counts(bad):
    with pytest.raises(ValueError, match="fp must be"):
        mcc(1, 1, bad, 1)
