import io
import pickle
import re

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
import shapes
from catboost_host import CAT
from hosts import LGB, OTHER, VALID, logger
from PIL import Image

from boostmetrics import (
    Cost,
    FBeta,
    OperatingPoint,
    at_threshold,
    best_threshold,
    eval_mcc,
    plot,
    threshold_curve,
)


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    """The calls of `pyplot.show`. No test may change the global style."""
    calls, style = [], dict(mpl.rcParams)
    monkeypatch.setattr(plt, "show", lambda: calls.append(plt.gca().get_ylabel()))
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
    point = OperatingPoint(0.5, tp=1, fp=2, fn=3, tn=4)
    ax = plot.confusion(point)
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
    assert re.split(" {2,}", str(point).splitlines()[1].strip()) == columns


def test_few_rows_get_a_dot_each_in_the_colour_of_its_decision():
    y, score, _ = shapes.make("even", 1000)
    best = best_threshold(y, score)
    ax = plot.scores(y, score, best.threshold)
    (x, height), colours = ax.collections[0].get_offsets().T, ax.collections[0].get_facecolor()
    assert sorted(zip(x, height.round(), strict=True)) == sorted(zip(score, y, strict=True))
    assert ((colours[:, 0] > 0.5) == (x >= best.threshold)).all()
    assert texts(ax) == [f"TP {best.tp:,}", f"FN {best.fn:,}", f"FP {best.fp:,}", f"TN {best.tn:,}"]


def flagged_areas(ax):
    """The flagged share of the negatives' histogram, and of the positives'."""
    heights = [(bars.values - bars.baseline).sum() for bars in (p.get_data() for p in ax.patches)]
    return [flagged / (flagged + rest) for rest, flagged in np.reshape(heights, (2, 2))]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("shape", ["rare", "tied", "infinities", "outliers", "ulps64"])
@pytest.mark.parametrize(("n_rows", "is_weighted"), [(20_000, False), (900, True)])
def test_a_histograms_flagged_area_is_the_rate(shape, n_rows, is_weighted):
    y, score, _ = shapes.make(shape, n_rows)
    weights = np.arange(n_rows) % 5 if is_weighted else None
    best = best_threshold(y, score, sample_weight=weights)
    ax = plot.scores(y, score, best.threshold, sample_weight=weights)
    render(ax.figure)
    assert flagged_areas(ax) == pytest.approx([best.fpr, best.recall])


def test_a_histogram_changes_colour_at_the_threshold():
    y, margins, _ = shapes.make("rare", 50_000)
    ax = plot.report(y, 1 / (1 + np.exp(4 - margins)), threshold=0.3).axes[0]
    assert ax.get_xscale() == "logit"
    for unflagged, flagged in np.reshape(ax.patches, (2, 2)):
        values, edges, baseline = unflagged.get_data()
        assert edges[1:][values > baseline].max() == pytest.approx(0.3)
        values, edges, baseline = flagged.get_data()
        assert edges[:-1][values > baseline].min() == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["no", "yes"], ["no", "yes"]),
        ([2, 1], ["2", "1"]),
        ([1, 0], ["1", "0"]),
        ([False, True], ["negative", "positive"]),
        (["$", "_"], ["$", "_"]),
    ],
)
def test_a_report_calls_both_classes_by_their_labels(labels, names):
    y, score = probabilities()
    figure = plot.report(np.take(labels, y), score, pos_label=labels[1])
    strips, table = ([each.get_text() for each in ax.get_yticklabels()] for ax in figure.axes[:2])
    assert (strips, table) == (names, names[::-1])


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


def smooth_log():
    log = logger(LGB, 30)
    LGB.train(log, metric=LGB.ours.MCCMetric(smooth=True), rounds=120)
    assert max(point.mcc for point in log.history["valid"]) > log.best.mcc
    return log


def test_history_draws_the_curve_whose_peak_is_a_smooth_best_round():
    log = smooth_log()
    for each in log, pickle.loads(pickle.dumps(log)):
        (line,) = [line for line in plot.history(each).lines if "rating" in line.get_label()]
        peak = line.get_xydata()[line.get_ydata().argmax()]
        assert peak.tolist() == [log.best_n_rounds, log.best.mcc]


def test_history_says_that_an_older_logger_lacks_that_curve():
    exact = logger(LGB, 30)
    LGB.train(exact)
    for log, is_said in (smooth_log(), True), (exact, False):
        state = log.__getstate__() | {"version": 4}
        del state["ratings"]
        log.__setstate__(state)
        assert ("did not keep" in legend_of(plot.history(log))[-1]) == is_said


def test_history_puts_each_point_at_its_round_when_the_host_skips_some():
    log = CAT.logger()
    CAT.fit(log, iterations=10, metric_period=3, use_best_model=False)
    for ax in plot.history(log).figure.axes:
        assert list(ax.lines[0].get_xdata()) == [1, 4, 7, 10]


def test_history_follows_the_logged_objective():
    log = logger(LGB, 3)
    LGB.train(log, metric=LGB.ours.ThresholdMetric(Cost(fp=1, fn=4)))
    ax = plot.history(log)
    (points,) = log.history.values()
    assert list(ax.lines[0].get_ydata()) == [point.value for point in points]
    assert (ax.get_ylabel(), f"savings {log.best.value:.3f}" in ax.get_title()) == ("savings", True)


def test_the_animation_moves_and_saves(tmp_path):
    animation = plot.animate_roc(
        list("babaa"), [-np.inf, 1, 2, 3, np.inf], pos_label="a", objective="f1"
    )
    left, right = plt.gcf().axes
    animation.save(tmp_path / "roc.gif", writer="pillow", dpi=40)
    with Image.open(tmp_path / "roc.gif") as gif:
        assert gif.n_frames == 5
    assert texts(left) == ["TP 3", "FN 0", "FP 2", "TN 0", "-∞", "+∞"]
    assert right.lines[-1].get_xydata().tolist() == [[1, 1]]
    assert texts(right) == ["recall 1.000\nFPR 1.000\nF1 0.750"]


def test_only_eval_mcc_shows_a_figure(shown):
    y, score = [0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4]
    figure = plot.report(y, score)
    assert not shown
    threshold, best, y_pred = eval_mcc(y, score, show=True)
    assert (threshold, best, y_pred.tolist(), shown) == (0.3, 1, y, ["MCC"])
    assert (score >= threshold).tolist() == y
    assert plt.get_fignums() == [figure.number]


@pytest.mark.parametrize("name", ["mcc", "roc", "precision_recall", "confusion", "history"])
def test_the_wrong_object_is_named(name):
    with pytest.raises(TypeError, match=r"cannot draw a list\. Pass"):
        getattr(plot, name)([0, 1])


def probabilities(shift=0.0, spread=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(400) < 0.2).astype(int)
    return y, 1 / (1 + np.exp(-shift - spread * (2 * y - 1.5 + rng.normal(size=400))))


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def marks(figure):
    return [
        line.get_xydata().tolist()[0]
        for ax in figure.axes[2:]
        for line in ax.lines
        if line.get_marker() == "o"
    ]


def test_a_report_shows_the_given_cut():
    y, score = probabilities()
    options = {"sample_weight": np.arange(400) % 3, "pos_label": "fraud"}
    words = np.where(y, "fraud", "ok")
    figure, point = (
        plot.report(words, score, threshold=0.2, **options),
        at_threshold(words, score, 0.2, **options),
    )
    assert marks(figure) == [
        [0.2, point.mcc],
        [point.fpr, point.recall],
        [point.recall, point.precision],
    ]
    assert texts(figure.axes[0]) == texts(plot.scores(words, score, 0.2, **options))
    assert texts(figure.axes[0])[0] == f"TP {point.tp:.0f}"
    assert legend_of(figure.axes[2]) == [f"cut 0.2: MCC {point.mcc:.3f}"]
    with pytest.raises(ValueError, match="not both"):
        plot.report(y, score, threshold=0.2, max_fpr=0.1)


@pytest.mark.parametrize(
    "choice",
    [
        {"objective": FBeta(2), "smooth": True},
        {"objective": "recall", "min_precision": 0.8},
        {"objective": "balanced_accuracy", "prevalence": 0.01},
        {"objective": Cost(3, np.arange(400) / 100)},
    ],
)
def test_a_report_draws_any_objective(choice):
    y, score = probabilities()
    figure, point = plot.report(y, score, **choice), best_threshold(y, score, **choice)
    ax = figure.axes[2]
    assert marks(figure)[0] == [point.threshold, point.value]
    assert dict(ax.lines[0].get_xydata())[point.threshold] == pytest.approx(point.value)
    assert ax.get_ylabel() == point.objective.replace("_", " ")
    assert figure.axes[1].get_title().endswith(f"{ax.get_ylabel()} {point.value:.3f}")


def test_flagging_nothing_is_marked_beyond_the_scores():
    y, score = probabilities()
    ax = plot.mcc(threshold_curve(y, 1 - score, objective=Cost(5, 1)))
    ((x, value),) = ax.lines[1].get_xydata()
    assert (x > max(1 - score), value, texts(ax)) == (True, 0, ["+∞"])
    assert -1 < ax.get_ylim()[0] < 0


@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("shift", "spread", "ends", "scale"),
    [
        (0, 1, False, "linear"),
        (-14, 4, False, "logit"),
        (12, 3, False, "logit"),
        (-30, 20, True, "logit"),
    ],
)
def test_the_cut_has_room_on_both_sides(shift, spread, ends, scale):
    y, score = probabilities(shift, spread)
    if ends:
        score[:2] = 0, 1
    figure, cut = plot.report(y, score), best_threshold(y, score).threshold
    render(figure)
    for ax in figure.axes[0], figure.axes[2]:
        to_page = ax.transData + ax.transAxes.inverted()
        assert ax.get_xscale() == scale
        assert 0.1 < to_page.transform((cut, 0))[0] < 0.9
    dots = to_page.transform(figure.axes[0].collections[0].get_offsets())[:, 0]
    assert 0 <= dots.min() < dots.max() <= 1


def test_the_scale_can_be_chosen():
    y, score = probabilities()
    assert plot.scores(y, score, 0.5, scale="logit").get_xscale() == "logit"
    assert (
        plot.mcc(threshold_curve(*probabilities(-14, 4)), scale="linear").get_xscale() == "linear"
    )
    with pytest.raises(ValueError, match="between 0 and 1"):
        plot.scores(y, score * 2, 0.5, scale="logit")
    with pytest.raises(ValueError, match="scale must be"):
        plot.report(y, score, scale="log")


@pytest.mark.parametrize("draw", [plot.mcc, plot.roc, plot.precision_recall])
def test_models_on_one_axes_are_told_apart(draw):
    y, score = probabilities()
    curves = [threshold_curve(y, each) for each in (score, score**20, score.round(1))]
    ax = draw(curves[0])
    draw(curves[1], ax, label=r"_$\oops$")
    draw(curves[2], ax)
    render(ax.figure)
    assert legend_of(ax)[:6:2] == ["model 1", r"_$\oops$", "model 3"]
    assert legend_of(ax)[6:] == ([] if draw is plot.mcc else ["chance"])
    colours = [line.get_color() for line in ax.lines if line.get_label() in legend_of(ax)[:6]]
    assert colours[::2] == colours[1::2]
    assert len(set(colours)) == 3
    if draw is plot.roc:
        assert ax.get_title() == f"ROC curve (AUC {', '.join(f'{c.roc_auc:.3f}' for c in curves)})"
