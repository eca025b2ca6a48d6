"""Data as users hold it gives the clean array's result, or an error that names the cause."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import shapes

from boostmetrics import (
    OperatingPoint,
    assess_threshold,
    at_threshold,
    best_threshold,
    threshold_curve,
)

pytestmark = pytest.mark.filterwarnings("ignore:The estimate is unreliable")

Y = np.array([0, 1, 0, 1, 1, 0, 0])
SCORE = np.array([1, 4, 5, 6, 7, 2, 3])
WEIGHTS = np.array([1, 3, 1, 1, 2, 1, 1])
EXPECTED = OperatingPoint(4.0, 6.0, 1.0, 0.0, 3.0)

FUNCTIONS = {
    "best_threshold": best_threshold,
    "at_threshold": lambda y, score, **options: at_threshold(y, score, 4, **options),
    "threshold_curve": lambda *arrays, **options: threshold_curve(*arrays, **options).best,
    "assess_threshold": lambda *arrays, **options: (
        assess_threshold(*arrays, n_resamples=2, **options).point
    ),
}
every_function = pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)

HOLDERS = {
    "list": np.ndarray.tolist,
    "tuple": lambda a: tuple(a.tolist()),
    "strided": lambda a: np.repeat(a, 2)[::2],
    "reversed view": lambda a: a[::-1].copy()[::-1],
    "column": lambda a: a[:, None],
    "read-only": lambda a: np.frombuffer(a.tobytes(), a.dtype),
    "unaligned": lambda a: np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1),
    "nothing masked": lambda a: np.ma.array(a, mask=False),
    "decimals": lambda a: [Decimal(value) for value in a.tolist()],
    **{
        dtype: lambda a, dtype=dtype: a.astype(dtype)
        for dtype in ["float16", ">f4", "longdouble", "int16", "uint64", "object"]
    },
    **{
        f"pandas {dtype}": lambda a, dtype=dtype: pd.Series(a, index=-a).astype(dtype)
        for dtype in ["int64", "Int64", "Float64", "category", "int64[pyarrow]"]
    },
    "pandas frame": pd.DataFrame,
    "polars": pl.Series,
    "polars frame": pl.DataFrame,
    "pyarrow": pa.array,
    "pyarrow chunks": lambda a: pa.chunked_array([a[:3], a[3:]]),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
@every_function
def test_containers(function, hold):
    assert function(hold(Y), hold(SCORE), sample_weight=hold(WEIGHTS)) == EXPECTED


NAMES = np.where(Y, "fraud", "fine")


@pytest.mark.parametrize(
    ("labels", "pos_label"),
    [
        (Y == 1, None),
        (2 * Y - 1, None),
        (pd.Series(Y == 1, dtype="boolean"), None),
        (pl.Series(Y == 1), None),
        (Y + 1, 2),
        (1 - Y, 0),
        (Y == 0, False),
        (Y + 2**60, 2**60 + 1),
        (NAMES, "fraud"),
        (NAMES.astype("S"), b"fraud"),
        (pd.Series(NAMES, dtype="category"), "fraud"),
        (pd.Series(NAMES, dtype="string"), "fraud"),
        (pl.Series(NAMES), "fraud"),
        (pa.array(NAMES).dictionary_encode(), "fraud"),
    ],
)
@every_function
def test_label_spellings(function, labels, pos_label):
    assert function(labels, SCORE, sample_weight=WEIGHTS, pos_label=pos_label) == EXPECTED


@pytest.mark.parametrize("base", [np.int64(2**62), np.int64(-(2**62)), np.uint64(2**63)])
def test_integers_that_float64_would_merge(base):
    score = SCORE.astype(base.dtype) + base
    point = best_threshold(Y, score, sample_weight=WEIGHTS)
    assert threshold_curve(Y, score).thresholds.tolist() == sorted(score.tolist(), reverse=True)
    assert set(assess_threshold(Y, score, random_state=0).threshold_interval) <= set(score.tolist())
    assert point == OperatingPoint(int(base) + 4, 6, 1, 0, 3)
    assert OperatingPoint.from_json(point.to_json()).predict(score).tolist() == [
        0,
        1,
        1,
        1,
        1,
        0,
        0,
    ]


BAD_VALUES = [
    ("score", np.nan, "y_score has a missing value .NaN. in row {last}"),
    ("y", np.nan, "y_true has a missing value .NaN. in row {last}"),
    ("y", 2, "y_true has more than two labels"),
    ("y", -1, "y_true has more than two labels"),
    ("y", 0.5, "y_true has soft labels"),
    ("weights", -1, "sample_weight must be finite and not negative, but row {last} is -1"),
    ("weights", np.inf, "sample_weight must be finite and not negative, but row {last} is inf"),
    ("weights", np.nan, "sample_weight has a missing value .NaN. in row {last}"),
]


@pytest.mark.parametrize("n_rows", [1000, 40_001, 300_001])
@pytest.mark.parametrize(("column", "value", "message"), BAD_VALUES)
@every_function
def test_a_bad_value_in_the_last_row(function, column, value, message, n_rows):
    y, score, weights = shapes.make("rare", n_rows, weighting="fractional")
    {"y": y, "score": score, "weights": weights}[column][-1] = value
    with pytest.raises(ValueError, match=message.format(last=n_rows - 1)):
        function(y, score, sample_weight=weights if column == "weights" else None)


def test_zeros_and_minus_ones_in_different_pieces_are_three_labels():
    y, score, _ = shapes.make("rare", 100_000)
    y[50_000:] = 2 * y[50_000:] - 1
    with pytest.raises(ValueError, match="more than two labels"):
        best_threshold(y, score.astype(np.float16))


@pytest.mark.parametrize(
    ("y", "score", "options", "message"),
    [
        ([], [], {}, "no rows"),
        (Y, SCORE[1:], {}, "y_true has 7 rows but y_score has 6"),
        (Y, SCORE, {"sample_weight": [1]}, "y_true has 7 rows but sample_weight has 1"),
        (Y, SCORE, {"sample_weight": 2}, "sample_weight must be one column, but got a single int"),
        (Y, SCORE, {"sample_weight": 0 * Y}, "sample_weight is zero for all rows"),
        (Y, SCORE, {"sample_weight": [1e308] * 7}, "sample_weight sums to more"),
        (Y, np.ones((7, 2)), {}, r"shape \(7, 2\).*predict_proba.*\[:, 1\]"),
        (np.ones((7, 2)), SCORE, {}, r"y_true must be one column, but got shape \(7, 2\)"),
        (Y, iter(SCORE), {}, "y_score must be one column"),
        ([0, 1], [[1], [2, 3]], {}, "y_score must hold one value for each row"),
        (Y, np.ma.array(SCORE, mask=Y), {}, "y_score has masked entries"),
        ([0, 1], [0.5, None], {}, "y_score has a missing value"),
        ([0, 1], pd.Series([0.5, None], dtype="Float64"), {}, "y_score has a missing value"),
        ([0, 1], pl.Series([1, None]), {}, "y_score has a missing value"),
        ([0, 1], pa.array([1, None]), {}, "y_score has a missing value"),
        (pd.Series([True, None], dtype="boolean"), [1, 2], {}, "y_true has a missing value"),
        (pd.Categorical(["a", None]), [1, 2], {"pos_label": "a"}, "y_true has a missing value"),
        (["a", np.nan], [1, 2], {"pos_label": "a"}, "y_true has a missing value"),
        ([2, np.nan], [1, 2], {"pos_label": 2}, "y_true has a missing value"),
        (["a", "b", "c"], [1, 2, 3], {"pos_label": "a"}, "more than two labels"),
        (Y + 1, SCORE, {}, r"labels \[1, 2\].*pos_label"),
        (Y - 1, SCORE, {}, r"labels \[-1, 0\].*pos_label"),
        (np.array([255, 1], np.uint8), [1, 2], {}, r"labels \[1, 255\].*pos_label"),
        (NAMES, SCORE, {}, "'fine', 'fraud'.*pos_label"),
        (NAMES, SCORE, {"pos_label": "Fraud"}, "pos_label='Fraud' is not among"),
        (Y, SCORE, {"pos_label": "1"}, "pos_label='1' is not among"),
        ([0.2, 0.8], [0, 1], {}, "soft labels"),
        ([0, 1], ["0.1", "0.2"], {}, "y_score must hold real numbers"),
        ([0, 1], [1j, 2j], {}, "y_score must hold real numbers"),
        ([0, 1], [2**70, 2**70 + 1], {}, "float64 cannot hold"),
    ],
)
@every_function
def test_bad_input(function, y, score, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(y, score, **options)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_bad_n_jobs(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        best_threshold(Y, SCORE, n_jobs=n_jobs)


@every_function
def test_the_callers_arrays_are_untouched(function):
    arrays = shapes.make("signed zeros", 5000, weighting="whole")
    before = [array.tobytes() for array in arrays]
    function(*arrays[:2], sample_weight=arrays[2])
    assert [array.tobytes() for array in arrays] == before
    assert all(array.flags.writeable for array in arrays)


def peak_memory(call):
    call()  # Compiling allocates too.
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@every_function
def test_too_many_rows_are_refused_before_any_allocation(function):
    huge = np.broadcast_to(np.float32(1), 2**31)

    def call():
        with pytest.raises(ValueError, match="at most 2,147,483,647"):
            function(huge, huge)

    assert peak_memory(call) < 100_000


@pytest.mark.parametrize("shape", ["rare", "even"])
@pytest.mark.parametrize("interleaved", [False, True])
def test_a_memory_map_is_copied_only_if_strided(warm, tmp_path, shape, interleaved):
    y, score, _ = shapes.make(shape, 4_000_000, dtype=np.float32)
    table = np.stack([y, score])
    np.save(tmp_path / "table.npy", np.asfortranarray(table) if interleaved else table)
    mapped = np.load(tmp_path / "table.npy", mmap_mode="r")
    assert best_threshold(*mapped) == best_threshold(y, score)
    assert peak_memory(lambda: best_threshold(*mapped)) < 4 * len(y) + score.nbytes * interleaved


def test_booleans_whose_true_is_any_byte():
    flags = np.uint8([0, 254, 1, 0]).view(bool)
    assert best_threshold(flags, [1, 3, 4, 2]) == best_threshold([0, 1, 1, 0], [1, 3, 4, 2])


@pytest.mark.parametrize("low", [1, -5])
def test_wide_integers_in_a_list_stay_apart(low):
    top = 2**63 if low > 0 else 2**62
    point = best_threshold([0, 0, 1], [low, top, top + 1])
    assert (point.threshold, point.mcc) == (top + 1, 1)


WORDS_WITH_NULL = ["ok", "fraud", None, "ok"]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(WORDS_WITH_NULL),
        pa.array(WORDS_WITH_NULL).dictionary_encode(),
        pa.chunked_array([pa.array(WORDS_WITH_NULL).dictionary_encode()]),
        pl.Series(WORDS_WITH_NULL),
        pl.Series(WORDS_WITH_NULL, dtype=pl.Categorical),
        pd.Series(WORDS_WITH_NULL, dtype="string"),
        pd.Series(WORDS_WITH_NULL, dtype="category"),
        pd.Series(WORDS_WITH_NULL, dtype=pd.ArrowDtype(pa.string())),
    ],
    ids=lambda column: type(column).__name__,
)
def test_a_null_among_text_labels_is_missing(column):
    with pytest.raises(ValueError, match="missing"):
        best_threshold(column, [1, 4, 3, 2], pos_label="fraud")
