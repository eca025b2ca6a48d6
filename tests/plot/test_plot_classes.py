"""Pictures of several classes, and of segments."""

import io
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from class_cases import booster
from hosts import LGB, logger

from boostmetrics import Cost, MulticlassPoint, compare, evaluate, plot


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def assert_legible(ax, texts):
    """No two texts overlap, and they and the title lie within the figure."""
    ax.figure.savefig(io.BytesIO(), format="raw")  # It raises if a name is read as a formula.
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    assert boxes
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    for box in *boxes, ax.title.get_window_extent():
        assert 0 <= box.x0 <= box.x1 <= ax.figure.bbox.x1


@pytest.mark.parametrize("n_classes", [3, 20])
def test_confusion(n_classes):
    labels = [rf"fault $\kind{{{i}$" for i in range(n_classes)]
    table = np.arange(1, n_classes**2 + 1).reshape(n_classes, -1) * 37
    ax = plot.confusion(MulticlassPoint(labels, np.ones(n_classes) / n_classes, table, "MCC", 0.1))
    assert [label.get_text() for label in ax.get_yticklabels()] == labels
    second = next(text for text in ax.texts if text.get_position() == (1, 0))
    assert second.get_text().split()[0] == "74"
    assert_legible(ax, [*ax.texts[: 3 * n_classes], *ax.get_yticklabels()])


def test_history_has_a_line_for_each_class():
    log = logger(LGB)
    booster(LGB, log)
    drawn = [list(line.get_ydata()) for ax in plot.history(log).figure.axes for line in ax.lines]
    for thresholds in np.transpose([point.thresholds for point in log.history["valid"]]):
        assert thresholds.tolist() in drawn


def test_forty_months_run_downwards_and_an_undefined_one_says_so():
    rng = np.random.default_rng(0)
    months = rng.choice(np.arange("2024-01", "2027-05", dtype="datetime64[M]"), 8000)
    y = (rng.random(8000) < 0.1) & (months != months.min())
    result = evaluate(y, y ^ (rng.random(8000) < 0.05), by=months)
    ax = plot.segments(result, name="recall")
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert (len(names), names, ax.yaxis_inverted()) == (40, sorted(names), True)
    assert [text.get_text() for text in ax.texts] == ["undefined"]
    recalls = [segment.values["recall"] for segment in result.segments.values()]
    assert any(np.array_equal(line.get_xdata(), recalls, equal_nan=True) for line in ax.lines)
    assert_legible(ax, ax.get_yticklabels())


def test_a_comparisons_segments_stay_text():
    y, names = np.arange(200) % 5 == 0, [r"$\frac$", "_hidden"] * 100
    ax = plot.segments(compare(y, y, np.roll(y, 1), by=names))
    assert [label.get_text() for label in ax.get_yticklabels()] == names[:2]
    assert_legible(ax, ax.get_yticklabels())
    with pytest.raises(ValueError, match="by"):
        plot.segments(evaluate(y, y))


def test_an_evaluations_confusion_names_its_classes():
    result = evaluate(["b", "a", "$c", "a"], ["b", "a", "a", "a"])
    ax = plot.confusion(result)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$c", "a", "b"]
    ax = plot.confusion(result.classes["a"])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "not a"]
    assert [text.get_text().splitlines()[1] for text in ax.texts] == ["2", "0", "1", "1"]


def test_the_costs_are_not_drawn_beside_their_sum():
    y = np.arange(600) % 10 == 0
    result = evaluate(y, np.roll(y, 1), by=np.arange(600) // 100, objective=Cost(1, 10))
    assert plot.segments(result, name="cost").get_xlim()[1] < result.values["cost"] / 2


def test_of_very_many_segments_the_extremes_are_drawn_and_named():
    segment, y = np.arange(1100) // 10, np.arange(1100) % 2
    is_wrong = np.arange(1100) % 10 < np.select([segment < 50, segment < 60], [0, 3], 6)
    ax = plot.segments(evaluate(y, y ^ is_wrong, by=segment), name="accuracy")
    names = [int(label.get_text()) for label in ax.get_yticklabels()]
    assert names == [*range(50), *range(60, 110)]
    assert "of 110 segments" in ax.get_xlabel()
