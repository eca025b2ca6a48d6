import math

import numpy as np
import oracle
import pytest
import shapes
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from boostmetrics import best_threshold, eval_mcc, threshold_curve


@pytest.mark.filterwarnings("ignore::boostmetrics.ThresholdWarning")
@given(
    st.sampled_from(list(shapes.SHAPES)),
    st.integers(1, 200),
    st.integers(0, 2**32),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from(list(shapes.WEIGHTS)),
)
def test_agrees_with_the_oracle(shape, n_rows, seed, dtype, weighting):
    y, score, weights = shapes.make(shape, n_rows, seed, dtype, weighting)
    curve = threshold_curve(y, score, sample_weight=weights)
    expected = np.array(list(oracle.cuts(y, score, weights)), dtype=float)
    assert curve.thresholds.tolist() == expected[:, 0].tolist()
    np.testing.assert_allclose(
        np.c_[curve.tp, curve.fp, curve.fn, curve.tn], expected[:, 1:], 1e-15
    )
    assert curve.tp.dtype == (np.int64 if weights is None else np.float64)
    assert curve.best == best_threshold(y, score, sample_weight=weights)
    assert curve.mcc.max() == pytest.approx(curve.best.mcc, abs=1e-15)


@pytest.mark.parametrize("shape", ["rare", "tied", "inverted", "constant"])
@pytest.mark.parametrize("weighting", ["none", "fractional"])
def test_agrees_with_scikit_learn(shape, weighting):
    y, score, weights = shapes.make(shape, 2000, weighting=weighting)
    curve, weighted = threshold_curve(y, score, sample_weight=weights), {"sample_weight": weights}
    theirs = metrics.roc_curve(y, score, drop_intermediate=False, **weighted)
    np.testing.assert_allclose([curve.fpr, curve.tpr, curve.thresholds], np.array(theirs)[:, 1:])
    assert curve.roc_auc == pytest.approx(metrics.roc_auc_score(y, score, **weighted))
    assert curve.average_precision == pytest.approx(
        metrics.average_precision_score(y, score, **weighted)
    )
    for at in range(0, len(curve), 400):
        flagged = score >= curve.thresholds[at]
        assert curve.mcc[at] == pytest.approx(metrics.matthews_corrcoef(y, flagged, **weighted))
        assert curve.f1[at] == pytest.approx(metrics.f1_score(y, flagged, **weighted))
        assert curve.precision[at] == pytest.approx(metrics.precision_score(y, flagged, **weighted))


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_scale_of_the_weights_is_irrelevant(scale):
    y, score, weights = shapes.make("tied", 500, weighting="fractional")
    plain, scaled = (threshold_curve(y, score, sample_weight=weights * k) for k in (1, scale))
    np.testing.assert_allclose(scaled.mcc, plain.mcc, atol=1e-15)
    assert scaled.roc_auc == pytest.approx(plain.roc_auc)


@pytest.mark.parametrize("label", [0, 1])
def test_one_class(label):
    with pytest.warns(UserWarning, match="only one class") as caught:
        curve = threshold_curve([label] * 3, [1, 2, 3])
    assert len(caught) == 1
    assert math.isnan(curve.roc_auc)
    assert curve.average_precision == label
    assert (curve.fpr if label else curve.tpr).tolist() == curve.mcc.tolist() == [0, 0, 0]


def test_frame_and_frozen_arrays():
    curve = threshold_curve([0, 1, 1], [1, 2, 2])
    assert curve.to_frame()[["threshold", "tp", "tn", "mcc"]].to_numpy().tolist() == [
        [2, 2, 1, 1],
        [1, 2, 0, 0],
    ]
    for array in curve.thresholds, curve.tp, curve.mcc:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_eval_mcc():
    y, score, _ = shapes.make("rare", 2000)
    assert eval_mcc(y, score) == pytest.approx(oracle.mcc(*oracle.best(y, score)[1:]))
