"""The search over shards, with threads as the workers, so that many splits are quick to try."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest
import shapes
from boostmetrics._limits import read_limits
from checks import assert_is_cut, counts
from hypothesis import given
from hypothesis import strategies as st

from boostmetrics import best_threshold
from boostmetrics._training.cluster import Cluster, best_point_on
from boostmetrics._training.metric import read_evaluation


def on_workers(shards, bounds=None):
    """Each worker's point or error, and the bytes that one worker sent."""
    barrier, offered, sent = threading.Barrier(len(shards), timeout=120), {}, []

    def exchange(rank, value):
        offered[rank] = value
        barrier.wait()
        values = [offered[other] for other in range(len(shards))]
        barrier.wait()
        return values

    def work(rank):
        def combine(values, operation):
            sent.append(values.nbytes * (rank == 0))
            return getattr(np, operation)(exchange(rank, values.copy()), axis=0)

        cluster = Cluster(rank, combine, lambda text, root: exchange(rank, text)[root])
        try:
            return best_point_on(
                cluster, lambda: read_evaluation(*shards[rank], allow_empty=True), bounds, None
            )
        except ValueError as error:
            return error

    with ThreadPoolExecutor(len(shards)) as pool:
        return list(pool.map(work, range(len(shards)))), sum(sent)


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
    points, _ = on_workers(shard(arrays, order, ends), read_limits(None, None, max_fpr, None))
    assert len(set(points)) == 1
    expected = oracle.best(*arrays, **({"max_fpr": max_fpr} if max_fpr else {}))
    if expected:
        assert_is_cut(points[0], expected)
    else:
        assert (points[0].threshold, *counts(points[0])[:2]) == (np.inf, 0, 0)


@pytest.mark.parametrize("shape", ["rare", "noise", "tied", "constant", "nested"])
def test_a_round_sends_far_less_than_the_rows(shape):
    arrays = y, score, _ = shapes.make(shape, 2_000_000)
    points, n_bytes = on_workers(shard(arrays, np.arange(len(y)), [500_000]))
    assert points == [best_threshold(y, score)] * 2
    assert n_bytes < 1_000_000


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (([0, 1], [0.5, np.nan], None), "On worker 1: y_score has a missing value"),
        (([2, 2], [0.5, 0.6], None), r"On worker 1: y_true has the labels \[2"),
        (([-1, 1], [0.5, 0.6], None), "some workers hold 0 and others -1"),
        (([0, 1], [0.5, 0.6], [1, -1]), "On worker 1: sample_weight must be"),
        (([0, 1], np.ones((2, 3)), None), "On worker 1: .*multiclass"),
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
