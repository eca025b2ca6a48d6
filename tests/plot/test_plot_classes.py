"""Pictures of several classes, and of segments."""

import io
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from class_cases import booster
from hosts import LGB, logger

from boostmetrics import MulticlassPoint, compare, evaluate, plot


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
