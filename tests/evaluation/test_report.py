"""What a reviewer reads: the classes, the printouts and the frames."""

import pickle

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from boostmetrics import Comparison, Evaluation, compare, evaluate

RNG = np.random.default_rng(0)
NAMES = ["<b>crack", "dent\n", "fine"]
Y, OTHER = RNG.choice(NAMES, (2, 600), p=[0.1, 0.2, 0.7])
NEW, OLD = np.where(RNG.random((2, 600)) < [[0.8], [0.6]], Y, OTHER)
SITE = np.where(np.arange(600) < 200, "<i>north", "south")


def line_of(result, start):
    return next(line for line in str(result).splitlines() if line.startswith(start)).split()


@pytest.mark.parametrize(
    "options", [{}, {"sample_weight": RNG.random(600)}, {"groups": np.arange(600) % 50}]
)
def test_a_class_is_that_class_against_the_rest(options):
    both = compare(Y, NEW, OLD, **options)
    assert (both.labels, both.n_rows, list(both.classes)) == (tuple(NAMES), 600, NAMES)
    for label, found in both.classes.items():
        expected = compare(label == Y, label == NEW, label == OLD, **options)
        assert found.differences == pytest.approx(expected.differences)
        for own, alone in (found, expected), (both.new.classes[label], expected.new):
            np.testing.assert_allclose([*own.intervals.values()], [*alone.intervals.values()])
        assert (found.labels[1], found.classes) == (label, {})


def test_the_table_of_classes_has_scikit_learns_figures():
    *figures, rows = (each[2] for each in precision_recall_fscore_support(Y, NEW))
    line = line_of(evaluate(Y, NEW), "fine")
    assert [line[1], *line[2::4]] == [str(rows), *(f"{figure:.3f}" for figure in figures)]


def test_a_segment_shows_its_rows_positives_and_flagged_share():
    y, new, old = (each == "fine" for each in (Y, NEW, OLD))
    both = compare(y, new, old, by=SITE)
    counts, shares = ["400", str(y[200:].sum())], [f"{m[200:].mean():.4f}" for m in (new, old)]
    assert line_of(both.new, "south")[1:4] == [*counts, shares[0]]
    assert line_of(both, "south")[1:6] == [*counts, shares[0], "vs", shares[1]]
    assert line_of(both, "accuracy")[1:3] == [f"{np.mean(m == y):.4f}" for m in (new, old)]


def test_users_text_stays_text():
    both = compare(Y, NEW, OLD, by=SITE)
    for result in both, both.new, both.classes["<b>crack"]:
        page = result._repr_html_()
        assert "&lt;b&gt;crack" in page
        assert "<b>" not in page
        assert "<i>" not in page
    assert "'dent\\n'" in str(both)


def test_a_frame_can_hold_the_whole_and_the_classes():
    result = evaluate(Y, NEW, by=SITE)
    assert result.to_frame().shape == (2 * 5, 5)
    frame = result.to_frame(whole=True, classes=True).set_index(["segment", "class", "figure"])
    assert len(frame) == 3 * (5 + 3 * 9)
    assert frame["value"]["(all)", "(all)", "mcc"] == result.values["mcc"]
    assert frame["value"]["south", "fine", "recall"] == pytest.approx(
        np.mean(NEW[(Y == "fine") & (SITE == "south")] == "fine")
    )


def test_a_pickle_holds_everything():
    both = compare(Y, NEW, OLD, by=SITE)
    twin = pickle.loads(pickle.dumps(both))
    assert (twin, twin.classes) == (both, both.classes)
    assert (str(twin), str(twin.new)) == (str(both), str(both.new))
    assert twin.new.segments["south"].confusion.sum() == 400


def test_results_of_version_1_open_and_print():
    def opened(kind, **fields):
        result, name = kind.__new__(kind), f"boostmetrics.{kind.__name__.lower()}"
        shared = {"intervals": {"value": (0.1, 0.9)}, "confidence": 0.9, "objective": "MCC"}
        result.__setstate__({"format": name, "version": 1, "segments": {}} | shared | fields)
        return result

    table = np.array([[5, 0], [1, 2]])
    evaluation = opened(Evaluation, values={"value": 0.5}, confusion=table)
    assert (evaluation.confusion.tolist(), evaluation.n_rows) == (table.tolist(), 8)
    assert line_of(evaluation, "MCC") == ["MCC", "0.500", "0.100", "to", "0.900"]
    part = opened(Comparison, differences={"value": 0.25})
    comparison = opened(Comparison, differences={"value": 0.5}, segments={"north": part})
    assert line_of(comparison, "north") == ["north", "+0.250", "+0.100", "to", "+0.900"]
    assert comparison.to_frame()["difference"].tolist() == [0.25]
