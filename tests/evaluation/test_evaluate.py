"""evaluate and compare: their figures, their inputs and their segments."""

import datetime
import pickle

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from boostmetrics import Cost, FBeta, at_threshold, compare, evaluate

pytestmark = pytest.mark.filterwarnings("error::UserWarning:test_evaluate")


def sample(rng, n_rows):
    y = rng.random(n_rows) < 0.05
    score = rng.normal(size=n_rows) + 2.5 * y
    return y, score > 1.9, score + rng.normal(0, 0.5, n_rows) > 2.2


Y, NEW, OLD = sample(np.random.default_rng(0), 2000)
AMOUNTS = np.random.default_rng(1).lognormal(3, 1, 2000)


@pytest.mark.parametrize(
    "objective",
    ["mcc", "f1", FBeta(2), "balanced_accuracy", "recall", Cost(2, 9), Cost(2, AMOUNTS)],
)
@pytest.mark.parametrize("options", [{}, {"sample_weight": AMOUNTS[::-1]}, {"prevalence": 0.01}])
def test_the_figures_are_those_of_at_threshold(objective, options):
    result = evaluate(Y, NEW, objective=objective, **options)
    point = at_threshold(Y, NEW, 1, objective=objective, **options)
    np.testing.assert_allclose(result.confusion, [[point.tn, point.fp], [point.fn, point.tp]])
    for name in "value", "mcc", "precision", "recall", "fpr", "f1", "flagged":
        assert result.values[name] == pytest.approx(getattr(point, name))
    for name, (low, high) in result.intervals.items():
        assert low < result.values[name] < high
    assert ("cost" in result.values) == isinstance(objective, Cost)


def test_the_total_cost():
    expected = 2 * (NEW & ~Y).sum() + AMOUNTS[Y & ~NEW].sum()
    assert evaluate(Y, NEW, objective=Cost(2, AMOUNTS)).values["cost"] == pytest.approx(expected)
    _, fp, fn, _ = oracle.confusion(Y, NEW)
    assert evaluate(Y, NEW, objective=Cost(2, 9)).values["cost"] == pytest.approx(2 * fp + 9 * fn)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=40)
@given(
    st.integers(0, 2**32), st.sampled_from([3, 7, 30]), st.sampled_from([20, 400]), st.booleans()
)
def test_several_classes_agree_with_scikit_learn(seed, n_classes, n_rows, weighted):
    rng = np.random.default_rng(seed)
    y, other = rng.integers(0, n_classes, (2, n_rows))
    decided, weights = (
        np.where(rng.random(n_rows) < 0.6, y, other),
        rng.random(n_rows) if weighted else None,
    )
    result = evaluate(y, decided, labels=range(n_classes), sample_weight=weights)
    rows = {"y_true": y, "y_pred": decided, "sample_weight": weights}
    np.testing.assert_allclose(
        result.confusion, oracle.table(y, decided, range(n_classes), weights)
    )
    assert result.values == pytest.approx(
        {
            "value": metrics.matthews_corrcoef(**rows),
            "mcc": metrics.matthews_corrcoef(**rows),
            "f1": metrics.f1_score(**rows, average="macro"),
            "balanced_accuracy": metrics.balanced_accuracy_score(**rows),
            "accuracy": metrics.accuracy_score(**rows),
        }
    )


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_labels_and_containers(wrap):
    words, decided = (wrap(np.where(each, "fraud", "ok").tolist()) for each in (Y, NEW))
    for y_pred in decided, NEW, NEW.astype(int), NEW.astype(float):
        assert evaluate(words, y_pred, pos_label="fraud") == evaluate(Y, NEW)
    assert evaluate(2 * Y - 1, wrap((2 * NEW - 1).tolist())) == evaluate(Y, NEW)


@pytest.mark.parametrize(
    ("y_true", "y_pred", "pos_label"),
    [(1 - Y, 1 - NEW, 0), (1 - Y, 1.0 - NEW, 0), (~Y, ~NEW, False), (Y + 1, 0 * Y + 1, 2)],
)
def test_decisions_that_may_be_labels_or_flags_are_refused(y_true, y_pred, pos_label):
    with pytest.raises(ValueError, match=rf"y_pred == {pos_label}.*astype\(bool\)"):
        evaluate(y_true, y_pred, pos_label=pos_label)


def test_decisions_that_can_be_only_labels_or_only_flags():
    expected = evaluate(Y, NEW)
    assert evaluate(1 - Y, NEW, pos_label=0) == expected
    assert evaluate(Y + 1, NEW + 1, pos_label=2) == expected
    assert evaluate(Y + 1, NEW + 0, pos_label=2) == expected
    assert evaluate(2 - Y, 2 - NEW, pos_label=1) == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_pred": AMOUNTS / 1e4}, "point.predict"),
        ({"y_pred": np.ones((2000, 2))}, "point.predict"),
        ({"y_pred": NEW + 1}, r"y_pred has \[2\].*labels="),
        ({"y_pred": NEW[1:]}, "2000 rows but y_pred has 1999"),
        ({"y_pred": [None, *NEW[1:]]}, "missing value"),
        ({"y_true": Y + 1}, "pos_label="),
        ({"y_true": AMOUNTS / 1e4}, "soft labels"),
        ({"y_true": np.arange(2000) % 3, "prevalence": 0.1}, "one class against the rest"),
        ({"pos_label": 7}, "not among the labels"),
        ({"groups": [None] * 2000}, "missing value"),
        ({"by": [1]}, "by has 1"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"sample_weight": 0 * AMOUNTS}, "zero for all rows"),
    ],
)
def test_errors_name_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        evaluate(**{"y_true": Y, "y_pred": NEW} | changes)


def test_fractions_are_classes_if_they_are_listed():
    stars = [0.5, 1.0, 1.5]
    assert evaluate(stars, stars, labels=stars).labels == tuple(stars)


def test_a_difference_is_paired():
    new = OLD | (Y & (np.arange(2000) % 6 == 0))
    one, other, both = evaluate(Y, new), evaluate(Y, OLD), compare(Y, new, OLD)
    assert both.differences == pytest.approx(
        {k: v - other.values[k] for k, v in one.values.items()}
    )
    assert one.intervals["mcc"][0] < other.intervals["mcc"][1]
    assert "clearly better" in str(both)
    assert "clearly worse" in str(compare(Y, OLD, new))
    same = compare(Y, NEW, NEW, sample_weight=AMOUNTS)
    assert set(same.differences.values()) == {0}
    assert (both.new, both.baseline) == (one, other)
    assert "no clear difference" in str(same)


DATES = pd.Series(pd.to_datetime(["2026-10-01", "2025-12-01", None, "2026-02-01"] * 500))


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        (["b", "a", None, "c"] * 500, ["a", "b", "c"]),
        ([2.5, 10, np.nan, 1] * 500, [1, 2.5, 10]),
        (pd.Categorical(["b", "a", None, "c"] * 500, ["c", "unused", "b", "a"]), ["c", "b", "a"]),
        (DATES, sorted(DATES[:4].dropna())),
        (DATES.to_numpy("M8[ns]"), sorted(DATES[:4].dropna())),
        (
            DATES.to_numpy("M8[D]"),
            [datetime.date(*d, 1) for d in [(2025, 12), (2026, 2), (2026, 10)]],
        ),
        (DATES.dt.to_period("M"), [pd.Period(m) for m in ("2025-12", "2026-02", "2026-10")]),
    ],
)
def test_segments_are_sorted_with_the_missing_last(by, keys):
    result = evaluate(Y, NEW, by=by)
    assert list(result.segments) == [*keys, None]
    assert result.segments[None] == evaluate(Y[2::4], NEW[2::4])
    assert compare(Y, NEW, OLD, by=by).segments[None] == compare(Y[2::4], NEW[2::4], OLD[2::4])
    assert "(missing)" in str(result)
    frame = result.to_frame()
    assert frame.columns.tolist() == ["segment", "figure", "value", "low", "high"]
    assert frame.query("figure == 'mcc'")["value"].tolist() == [
        s.values["mcc"] for s in result.segments.values()
    ]
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_segment_without_positives_has_undefined_figures():
    result = evaluate(Y, NEW, by=Y | (np.arange(2000) > 1000))
    empty = result.segments[False]
    undefined = {name for name, value in empty.values.items() if np.isnan(value)}
    assert undefined == {"value", "mcc", "recall", "f1"}
    assert undefined == {name for name, ends in empty.intervals.items() if np.isnan(ends).any()}
    assert "undefined" in str(result)


def test_under_prevalence_the_segments_add_up_to_the_whole():
    result = evaluate(Y, NEW, prevalence=0.01, by=np.arange(2000) % 3)
    np.testing.assert_allclose(sum(s.confusion for s in result.segments.values()), result.confusion)


def test_only_an_ordered_categorical_orders_the_classes():
    order, y = ["low", "mid", "high"], ["low"] * 3 + ["mid"] * 2 + ["high"]
    for column in pd.Categorical(y, order, ordered=True), pl.Series(y, dtype=pl.Enum(order)):
        result = evaluate(column, y, by=column)
        assert list(result.labels) == list(result.classes) == list(result.segments) == order
        assert result.confusion.diagonal().tolist() == [3, 2, 1]
    assert evaluate(pd.Categorical(y, order), y).labels == ("high", "low", "mid")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_segments_by_several_columns(frame):
    by = frame({"site": ["b", "a", None, "b"] * 500, "shift": [2, 1, 1, 1] * 500})
    result = evaluate(Y, NEW, by=by)
    assert list(result.segments) == [("a", 1), ("b", 1), ("b", 2), (None, 1)]
    assert result.segments["b", 2] == evaluate(Y[::4], NEW[::4])
    assert "(missing), 1" in str(result)
    assert list(evaluate(Y, NEW, by=frame({"site": ["b", "a"] * 1000})).segments) == ["a", "b"]


def test_too_many_segments_are_refused():
    rows = np.arange(10_001)
    for by in rows / 2, pd.DataFrame({"a": rows // 100, "b": rows % 100}):
        with pytest.raises(ValueError, match=r"10,001 segments.*bins"):
            evaluate(rows % 2, rows % 2, by=by)


@pytest.mark.parametrize(("fn", "baseline"), [(2, False), (AMOUNTS / 10, False), (99, True)])
def test_a_segment_saves_against_the_wholes_baseline(fn, baseline):
    by = np.where(Y, np.arange(2000) % 8 > 0, np.arange(2000) % 50 == 0)
    prices = np.where(Y, fn, 1)
    for key, part in evaluate(Y, NEW, by=by, objective=Cost(1, fn)).segments.items():
        cost, before = (prices[(by == key) & (flags != Y)].sum() for flags in (NEW, baseline))
        assert part.values["value"] == pytest.approx(1 - cost / before)


def test_segments_keep_large_integers_and_time_zones():
    y, ids = [0, 1, 1], [2**60 + 1, 2**60 + 2, None]
    for by in pd.Series(ids, dtype="Int64"), pl.Series(ids), pa.array(ids):
        assert [*evaluate(y, y, by=by).segments] == ids
    days = pd.Series(pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"))
    for by in days, pl.from_pandas(days), pa.array(days):
        assert [key.day for key in evaluate(y, y, by=by).segments] == [1, 2, 3]


def test_flags_that_may_mean_the_other_class_warn():
    is_ok = np.arange(100) >= 20
    with pytest.warns(UserWarning, match="clearly reversed.*1 stands for 'ok'"):
        evaluate(np.where(is_ok, "ok", "fraud"), is_ok.astype(int), pos_label="fraud")


def test_a_class_has_its_segments_too():
    truth, decided, month = np.random.default_rng(0).integers(0, 3, (3, 600))
    result = compare(truth, decided, truth[::-1], by=month)
    for each in result, pickle.loads(pickle.dumps(result)):
        assert each.classes[2].segments[1] == each.segments[1].classes[2]
        recall = np.mean(decided[(truth == 2) & (month == 1)] == 2)
        assert each.classes[2].new.segments[1].values["recall"] == pytest.approx(recall)
        assert each.new.classes[2].segments[1].values["recall"] == pytest.approx(recall)
