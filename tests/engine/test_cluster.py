"""The search over shards, with threads as the workers, so that many splits are quick to try."""

from functools import partial

import numpy as np
import oracle
import pytest
import shapes
from checks import assert_is_cut, counts
from hypothesis import given
from hypothesis import strategies as st
from workers import on_cluster

from boostmetrics import Cost, FBeta, best_threshold
from boostmetrics._core.objectives import read_choice
from boostmetrics._training.cluster import tune_on
from boostmetrics._training.eval_sets import read_evaluation


def on_workers(shards, **options):
    """Each worker's point or error, and the bytes that one worker sent."""

    def work(cluster):
        try:
            read = partial(read_evaluation, *shards[cluster.rank], allow_empty=True)
            return tune_on(cluster, read, read_choice(**options), None).point
        except ValueError as error:
            return error

    return on_cluster(len(shards), work)


def shard(arrays, order, ends):
    return [[None if a is None else a[part] for a in arrays] for part in np.split(order, ends)]


@given(
    st.sampled_from(list(shapes.SHAPES)),
    st.integers(0, 2**32),
    st.sampled_from(["none", "fractional"]),
    st.lists(st.sampled_from([0, 1, 30, 400, 600]), min_size=1, max_size=3).map(sorted),
    st.sampled_from(["as given", "by label", "by score"]),
    st.sampled_from([None, 0.05]),
)
def test_any_split_gives_one_machines_answer(shape, seed, weighting, ends, layout, max_fpr):
    arrays = y, score, _ = shapes.make(shape, 600, seed, weighting=weighting)
    order = np.argsort({"as given": np.arange(len(y)), "by label": y, "by score": score}[layout])
    points, _ = on_workers(shard(arrays, order, ends), max_fpr=max_fpr)
    assert len(set(points)) == 1
    expected = oracle.best(*arrays, **({"max_fpr": max_fpr} if max_fpr else {}))
    if expected:
        assert_is_cut(points[0], expected)
    else:
        assert (points[0].threshold, *counts(points[0])[:2]) == (np.inf, 0, 0)


@given(
    st.sampled_from(list(shapes.SHAPES)),
    st.integers(0, 2**32),
    st.sampled_from(["none", "fractional"]),
    st.lists(st.sampled_from([0, 1, 30, 400, 600]), min_size=1, max_size=3).map(sorted),
    st.sampled_from(["mcc", FBeta(2), "balanced_accuracy", Cost(1, 5), "recall", "precision"]),
    st.booleans(),
    st.sampled_from([None, 0.01]),
)
@pytest.mark.filterwarnings("ignore:y_true has only one class")
def test_every_choice_is_one_machines(shape, seed, weighting, ends, objective, smooth, prevalence):
    arrays = y, score, weights = shapes.make(shape, 600, seed, weighting=weighting)
    limits = {"recall": {"max_fpr": 0.3}, "precision": {"min_recall": 0.3}}.get(objective, {})
    options = {"objective": objective, "smooth": smooth, "prevalence": prevalence, **limits}
    points, _ = on_workers(shard(arrays, np.argsort(y), ends), **options)
    assert all(point.to_dict() == points[0].to_dict() for point in points)
    if limits and points[0].tp == 0:
        with pytest.raises(ValueError, match="No threshold meets"):
            best_threshold(y, score, sample_weight=weights, **options)
    else:
        expected = best_threshold(y, score, sample_weight=weights, **options)
        assert_is_cut(points[0], (expected.threshold, *counts(expected)))
        assert points[0].safe_threshold == expected.safe_threshold


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("shape", ["rare", "noise", "tied", "constant", "nested"])
def test_a_round_sends_far_less_than_the_rows(shape, smooth):
    arrays = y, score, _ = shapes.make(shape, 2_000_000)
    points, n_bytes = on_workers(shard(arrays, np.arange(len(y)), [500_000]), smooth=smooth)
    assert points == [best_threshold(y, score, smooth=smooth)] * 2
    assert n_bytes < 1_000_000


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (([0, 1], [0.5, np.nan], None), "On worker 1: y_score has a missing value"),
        (([2, 2], [0.5, 0.6], None), r"On worker 1: y_true has the labels \[2"),
        (([-1, 1], [0.5, 0.6], None), "some workers hold 0 and others -1"),
        (([0, 1], [0.5, 0.6], [1, -1]), "On worker 1: sample_weight must be"),
    ],
)
def test_one_workers_fault_is_raised_by_all(bad, message):
    errors, _ = on_workers([([0, 1], [0.1, 0.9], None), bad, ([], [], None)])
    for error in errors:
        with pytest.raises(ValueError, match=message):
            raise error


def test_weights_may_be_zero_on_one_worker_but_not_on_all():
    idle = [0, 1], [0.9, 0.1], [0, 0]
    points, _ = on_workers([idle, ([0, 1], [0.2, 0.8], [1, 2])])
    assert counts(points[0]) == (2, 0, 0, 1)
    assert all("zero for all rows" in str(error) for error in on_workers([idle, idle])[0])
    assert all("no rows" in str(error) for error in on_workers([([], [], None)] * 2)[0])
