"""Threads, forks, imports and Ctrl-C."""

import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import shapes
from checks import run_python
from routes import spy_on

from boostmetrics import best_threshold
from boostmetrics._engine import bins, constants
from boostmetrics._engine.threads import map_in_threads


@pytest.fixture
def large(warm, monkeypatch):
    y, score, _ = shapes.make("rare", 400_000, dtype=np.float32)
    monkeypatch.setattr(constants, "ROWS_PER_THREAD", 100_000)
    threaded = spy_on(monkeypatch, bins, "count_threads")
    yield y, score, best_threshold(y, score, n_jobs=1)
    assert max(threaded) > 1


def test_concurrent_callers(large):
    inputs = [shapes.make(shape, 50_000)[:2] for shape in shapes.SHAPES] + [large[:2]] * 4
    expected = [best_threshold(*pair, n_jobs=1) for pair in inputs]
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda pair: best_threshold(*pair, n_jobs=2), inputs * 3))
    assert found == expected * 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_forked_child_after_its_parent_used_threads(large):
    y, score, expected = large
    assert best_threshold(y, score, n_jobs=2) == expected
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(best_threshold(y, score, n_jobs=2)))
    child.start()
    assert results.get(timeout=60) == expected
    child.join()


def test_the_core_and_a_stored_point_import_no_other_package():
    code = "import sys, boostmetrics as b; b.OperatingPoint.from_json(sys.argv[1]).predict([1])"
    stored = best_threshold([0, 1], [1, 2]).to_json()
    loaded = set(run_python("-c", f"{code}; print(*sys.modules)", stored).split())
    heavy = {"numba", "xgboost", "lightgbm", "catboost", "matplotlib", "pandas", "scipy", "sklearn"}
    assert not heavy & loaded


def test_predicting_with_stored_models_does_not_import_numba():
    code = """
import pickle, sys, numpy, xgboost, boostmetrics.xgboost as bx, boostmetrics.lightgbm as bl
first = xgboost.Booster(model_file="xgboost.json")
second = pickle.load(open("lightgbm.pickle", "rb"))
bx.predict(first, numpy.zeros((1, first.num_features())))
bl.predict(second, numpy.zeros((1, second.num_feature())))
print("numba" in sys.modules)
"""
    assert (
        run_python("-c", code, cwd=Path(__file__).parents[1] / "stored" / "v1").strip() == "False"
    )


# Prints the point of the saved rows on each route.
ON_EACH_ROUTE = """
import numpy, boostmetrics
from boostmetrics._engine import constants, tiers

tiers.move_to_kernels()
for constants.MIN_ROWS_TO_NARROW in numpy.inf, 0:
    print([boostmetrics.best_threshold(*numpy.load("rows.npy"))])
"""


def test_runs_with_the_compiler_off(tmp_path):
    y, score, _ = shapes.make("even", 20_000, dtype=np.float32)
    np.save(tmp_path / "rows.npy", [y, score])
    env = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    printed = run_python("-c", ON_EACH_ROUTE, cwd=tmp_path, env=env)
    assert printed.splitlines() == [repr([best_threshold(y, score)])] * 2


def test_no_kernel_reads_memory_that_it_has_freed(tmp_path):
    y, score, _ = shapes.make("rare", 200_000, dtype=np.float32)
    np.save(tmp_path / "rows.npy", [y, score])
    # With these, glibc unmaps or overwrites what is freed. Bounds checks do not see such reads.
    hostile = {"MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_PERTURB_": "85"}
    printed = run_python("-c", ON_EACH_ROUTE, cwd=tmp_path, env={**os.environ, **hostile})
    assert printed.splitlines() == [repr([best_threshold(y, score)])] * 2


def test_closing_drops_the_tasks_that_have_not_started():
    started = []
    results = map_in_threads(lambda item: started.append(item) or time.sleep(0.01), range(500), 2)
    next(results)
    results.close()
    assert len(started) < 250


def test_training_and_serving_a_booster_import_no_more_than_xgboost_does():
    code = """
import sys, numpy, xgboost
rows = [xgboost.DMatrix(x, x > 0.5) for x in numpy.random.default_rng(0).random((2, 99, 1))]
xgboost.train({}, rows[0], 1)
before = set(sys.modules)
import boostmetrics.xgboost as bx
options = {"custom_metric": bx.mcc_eval, "callbacks": [bx.ThresholdLogger(period=0)]}
model = xgboost.train({}, rows[0], 2, evals=[(rows[1], "valid")], verbose_eval=False, **options)
bx.predict(model, numpy.zeros((1, 1)))
print(*{"sklearn", "pandas", "numba"} & (set(sys.modules) - before), "XGBClassifier" in dir(bx))
"""
    assert run_python("-c", code).split() == ["True"]
