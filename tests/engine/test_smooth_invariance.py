"""What must not change a smooth cut: the route, the workers, row order and the scale of weights."""

import numpy as np
import pytest
import shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from workers import on_cluster

from boostmetrics import Cost, FBeta, at_threshold, best_threshold
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._engine import search, smooth
from boostmetrics._engine.narrow import narrow
from boostmetrics._engine.sizes import class_sizes
from boostmetrics._engine.sorted_rows import SortedRows
from boostmetrics._thresholds.on_curve import tune_on_curve
from boostmetrics._thresholds.search import search as search_part
from boostmetrics._thresholds.search import tune

CHOICES = [
    {},
    {"objective": "f1"},
    {"objective": FBeta(3), "max_fpr": 0.1},
    {"objective": "balanced_accuracy", "prevalence": 0.01},
    {"objective": Cost(1, 7)},
    {"objective": Cost(5, 1), "max_flagged": 0.02},
    {"objective": "recall", "min_precision": 0.4},
    {"objective": "precision", "min_recall": 0.6},
    {"min_recall": 0.9},
    {"min_precision": 0.7, "max_flagged": 0.3},
]
cases = given(
    shape=st.sampled_from(list(shapes.SHAPES)),
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([12, 300, 2500]),
    weighting=st.sampled_from(["none", "fractional"]),
    options=st.sampled_from(CHOICES),
)


def on_workers(parts, choice):
    def work(cluster):
        return search_part(parts[cluster.rank], choice, 1, cluster.combine)

    return on_cluster(len(parts), work)[0]


def assert_same(tuned, expected):
    assert tuned.point.threshold == expected.point.threshold
    assert tuned.merit == pytest.approx(expected.merit, abs=1e-9)


@cases
def test_every_route_gives_one_cut(route, shape, seed, n_rows, weighting, options):
    rows = read_rows(*shapes.make(shape, n_rows, seed, weighting=weighting), None)[0]
    choice = read_choice(smooth=True, **options)
    assert_same(tune(rows, choice, 3), tune_on_curve(rows, choice))
    route.assert_ran()


@cases
def test_a_cluster_and_the_whole_curve_give_the_sorted_cut(shape, seed, n_rows, weighting, options):
    rows = read_rows(*shapes.make(shape, n_rows, seed, weighting=weighting), None)[0]
    choice = read_choice(smooth=True, **options)
    expected = tune(rows, choice, 1)
    assert_same(tune_on_curve(rows, choice), expected)
    by_score = np.array_split(np.argsort(rows.scores), 2)
    for tuned in on_workers([rows.take(part) for part in by_score], choice):
        assert_same(tuned, expected)


@pytest.mark.parametrize("options", CHOICES, ids=str)
def test_the_groups_that_pruning_drops_change_nothing(options):
    rows = read_rows(*shapes.normal(np.random.default_rng(0), 250_000, 0.02), None, None)[0]
    goal = read_choice(**options).goal
    reach = smooth.reach_for(class_sizes(rows, None))
    routes = narrow(rows, goal, reach, 1), SortedRows(rows)
    few, many = (search.conclude(route, goal, reach) for route in routes)
    assert few.cut == many.cut
    assert few.merit == pytest.approx(many.merit, abs=1e-9)
    assert len(routes[0].scores) < len(routes[1].scores) / 2


@settings(max_examples=100)
@cases
def test_order_and_scale_change_nothing(shape, seed, n_rows, weighting, options):
    y, scores, weights = shapes.make(shape, n_rows, seed, weighting=weighting)
    choice = read_choice(smooth=True, **options)
    expected = tune(read_rows(y, scores, weights, None)[0], choice, 1)
    order = np.random.default_rng(seed).permutation(len(y))
    for scale in 1e-30, 0.1, 3e40:
        scaled = (np.ones(len(y)) if weights is None else weights) * scale
        tuned = tune(read_rows(y[order], scores[order], scaled[order], None)[0], choice, 1)
        assert_same(tuned, expected)


@settings(max_examples=100)
@cases
@pytest.mark.filterwarnings("ignore:y_true has only one class")
def test_the_cut_is_real_and_meets_the_limits(shape, seed, n_rows, weighting, options):
    y, scores, _ = shapes.make(shape, n_rows, seed)
    rows = read_rows(y, scores, None, None)[0]
    exact, tuned = (tune(rows, read_choice(smooth=s, **options), 1) for s in (False, True))
    assert tuned.met_limits == exact.met_limits
    point = tuned.point
    if point.tp + point.fp == 0:
        assert point == exact.point
        return
    measured = {name: options[name] for name in ("objective", "prevalence") if name in options}
    assert point.threshold in scores
    assert point == at_threshold(y, scores, point.threshold, **measured)
    assert point.value <= exact.point.value + 1e-12
    assert point.precision >= options.get("min_precision", 0)
    assert point.recall >= options.get("min_recall", 0)
    assert point.fpr <= options.get("max_fpr", 1)
    assert point.flagged <= options.get("max_flagged", 1)


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_gets_the_exact_cut_and_its_warning(label):
    rows = np.full(30, label), np.linspace(0, 1, 30)
    with pytest.warns(UserWarning, match="only one class"):
        assert best_threshold(*rows, smooth=True) == best_threshold(*rows)
