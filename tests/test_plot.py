import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
import shapes
from hosts import LGB, OTHER, VALID, logger
from PIL import Image

from boostmetrics import OperatingPoint, best_threshold, eval_mcc, plot, threshold_curve


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    """The calls of `pyplot.show`. No test may change the global style."""
    calls, style = [], dict(mpl.rcParams)
    monkeypatch.setattr(plt, "show", lambda: calls.append(1))
    yield calls
    plt.close("all")
    assert dict(mpl.rcParams) == style


def render(figure):
    figure.savefig(io.BytesIO(), format="raw", dpi=40)


def texts(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize(
    ("draw", "position"),
    [
        (plot.mcc, lambda best: (best.threshold, best.mcc)),
        (plot.roc, lambda best: (best.fpr, best.recall)),
        (plot.precision_recall, lambda best: (best.recall, best.precision)),
    ],
)
@pytest.mark.parametrize("n_rows", [200, 300_000])
def test_curves_pass_through_their_marked_cut(draw, position, n_rows, shown):
    curve = threshold_curve(*shapes.make("even", n_rows)[:2])
    _, ax = plt.subplots()
    assert draw(curve, ax=ax) is ax
    line, mark = ax.lines[0].get_xydata().tolist(), ax.lines[-1].get_xydata().tolist()
    assert mark == [list(position(curve.best))]
    assert mark[0] in line
    assert len(line) < 5000
    assert all([ax.get_xlabel(), ax.get_ylabel(), not shown])


def test_roc_runs_from_corner_to_corner():
    curve = threshold_curve(*shapes.make("tied", 500)[:2])
    ax = plot.roc(curve)
    assert ax.lines[0].get_xydata()[[0, -1]].tolist() == [[0, 0], [1, 1]]
    assert f"{curve.roc_auc:.3f}" in ax.get_title()


def test_confusion_puts_each_count_under_its_labels():
    ax = plot.confusion(OperatingPoint(0.5, tp=1, fp=2, fn=3, tn=4))
    columns = [label.get_text() for label in ax.get_xticklabels()]
    rows = [label.get_text() for label in ax.get_yticklabels()]
    cells = {
        (rows[text.get_position()[1]], columns[text.get_position()[0]]): text.get_text().split(
            "\n"
        )[1]
        for text in ax.texts
    }
    assert cells == {
        ("positive", "flagged"): "1",
        ("negative", "flagged"): "2",
        ("positive", "not flagged"): "3",
        ("negative", "not flagged"): "4",
    }


def test_scores_are_coloured_by_the_decision_and_keep_the_tails():
    y, score, _ = shapes.make("rare", 300_000)
    best = best_threshold(y, score)
    ax = plot.scores(y, score, best.threshold)
    dots = ax.collections[0]
    x, is_warm = dots.get_offsets()[:, 0], dots.get_facecolor()[:, 0] > 0.5
    assert (is_warm == (x >= best.threshold)).all()
    assert len(x) < 8000
    assert set(np.sort(score[y == 0])[-10:]) <= set(x)
    assert texts(ax) == [f"TP {best.tp:,}", f"FN {best.fn:,}", f"FP {best.fp:,}", f"TN {best.tn:,}"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("shape", ["infinities", "outliers", "constant", "subnormal64", "ulps64"])
def test_awkward_scores_draw(shape):
    figure = plot.report(*shapes.make(shape, 300)[:2])
    render(figure)
    assert np.isfinite(figure.axes[0].collections[0].get_offsets()).all()
    assert len(figure.axes[0].collections[0].get_offsets()) == 300
    assert np.isfinite(figure.axes[2].lines[0].get_xydata()).all()


def test_history_shows_names_as_text():
    log, names = logger(LGB, 3), [r"$\oops$", "_hidden"]
    LGB.train(log, sets=dict(zip(names, [OTHER, VALID], strict=True)))
    ax = plot.history(log)
    render(ax.figure)
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend[:4] == [f"{name}: {what}" for name in names for what in ("MCC", "threshold")]
    points = log.history["_hidden"]
    assert list(ax.lines[1].get_ydata()) == [point.mcc for point in points]
    assert list(ax.figure.axes[1].lines[1].get_ydata()) == [point.threshold for point in points]
    assert [[log.best_n_rounds, log.best.mcc]] in [line.get_xydata().tolist() for line in ax.lines]


def test_the_animation_moves_and_saves(tmp_path):
    animation = plot.animate_roc([0, 1, 0, 1, 1], [-np.inf, 1, 2, 3, np.inf])
    left, right = plt.gcf().axes
    animation.save(tmp_path / "roc.gif", writer="pillow", dpi=40)
    with Image.open(tmp_path / "roc.gif") as gif:
        assert gif.n_frames == 5
    assert texts(left) == ["TP 3", "FN 0", "FP 2", "TN 0"]
    assert right.lines[-1].get_xydata().tolist() == [[1, 1]]


def test_only_eval_mcc_shows_a_figure(shown):
    y, score = [0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4]
    plot.report(y, score)
    assert not shown
    threshold, best, y_pred = eval_mcc(y, score, show=True)
    assert (threshold, best, y_pred.tolist(), shown) == (0.3, 1, y, [1])
    assert plt.gca().get_ylabel() == "MCC"


@pytest.mark.parametrize("name", ["mcc", "roc", "precision_recall", "confusion", "history"])
def test_the_wrong_object_is_named(name):
    with pytest.raises(TypeError, match=r"cannot draw a list\. Pass"):
        getattr(plot, name)([0, 1])
