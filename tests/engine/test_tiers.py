"""When kernels are compiled, and what happens if their disk cache is not to be had."""

import os
import shutil
from itertools import product
from pathlib import Path

import pytest
import shapes
from checks import run_python
from hosts import both_hosts, logger
from routes import spy_on

import boostmetrics
from boostmetrics import best_threshold
from boostmetrics._engine import jit, search, tiers

CALL = (
    "import boostmetrics as b; b._engine.tiers.move_to_kernels();"
    "print(b.best_threshold([0, 1, 1], [1, 2, 3]).threshold, b.__file__)"
)


def test_a_later_process_loads_the_kernels_from_disk():
    run_python("-c", CALL)
    printed = run_python("-c", CALL, env={**os.environ, "NUMBA_DEBUG_CACHE": "1"})
    assert "data loaded" in printed
    assert "data saved" not in printed


def test_runs_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "boostmetrics"
    shutil.copytree(
        Path(boostmetrics.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in the folder's place stops root too, which permissions would not.
    blocked = package / "_engine" / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "no"))
    printed = run_python("-c", CALL, cwd=tmp_path, env={**os.environ, **folders})
    assert printed.startswith(f"2.0 {package}")
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_damaged_cache_is_replaced(tmp_path):
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    run_python("-c", CALL, env=env)
    for kind in "*.nbi", "*.nbc":
        for path in tmp_path.rglob(kind):
            path.write_bytes(path.read_bytes()[:100])
        assert "\n2.0 " in run_python("-c", CALL, env=env)
    assert "data loaded" in run_python("-c", CALL, env=env)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_runs_on_a_full_disk(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)); "
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert run_python("-c", no_room + CALL, env=env).startswith("2.0 ")
    assert not list(tmp_path.rglob("*.nb?"))


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_write_that_fails_halfway_leaves_no_wrong_kernel(tmp_path):
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    run_python(
        "-c", "import numpy as np;" + CALL.replace("[1, 2, 3]", "np.float32([1, 2, 3])"), env=env
    )
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    # The small index fits, and the kernel does not.
    little_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)); "
    for code in little_room + CALL, CALL:
        assert run_python("-c", code, env=env).startswith("2.0 ")


SEARCHES = """
import sys, numpy as np, boostmetrics
from boostmetrics._engine import tiers
tiers._COMPILING, tiers._LOADING = tiers._COMPILING / 100, tiers._LOADING / 100
y, score, weights = np.random.default_rng(0).random((3, 5000), np.float32)
points = []
while "numba" not in sys.modules:
    points.append(boostmetrics.best_threshold(y < 0.5, score, sample_weight=weights))
points.append(boostmetrics.best_threshold(y < 0.5, score, sample_weight=weights))
print(len(points), len({point.threshold for point in points}))
"""


def test_a_process_moves_to_the_kernels_when_that_pays_and_sooner_with_a_cache(tmp_path):
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    first, second, third = (run_python("-c", SEARCHES, env=env).split() for _ in range(3))
    assert (40 < int(first[0]) < 100, first[1]) == (True, "1")
    assert (10 < int(second[0]) < 30, second[1]) == (True, "1")
    assert third == second


def test_a_long_training_with_rare_positives_stays_in_numpy(monkeypatch):
    monkeypatch.setattr(jit, "has_cache", lambda: False)
    best_threshold(*shapes.make("rare", 1_000_000)[:2])
    assert 0 < 1000 * tiers._forgone < tiers._COMPILING


@both_hosts
@pytest.mark.parametrize("smooth", [False, True])
def test_a_move_in_the_middle_of_a_training_changes_no_result(host, monkeypatch, smooth):
    def train():
        log = logger(host, 5)
        host.train(log, metric=host.ours.MCCMetric(smooth=smooth))
        return log.history["valid"], log.best_n_rounds

    narrowed, in_numpy = spy_on(monkeypatch, search, "narrow"), train()
    assert not narrowed
    monkeypatch.setattr(tiers, "_COMPILING", 1.5 * tiers._forgone)
    assert train() == in_numpy
    assert 0 < len(narrowed) < len(in_numpy[0])


def test_short_programs_do_not_import_numba():
    code = """
import sys, numpy as np, boostmetrics as b
y, score = np.arange(5000) % 9 == 0, np.arange(5000) % 9 / -8 + np.random.rand(5000)
b.best_threshold(y, score, sample_weight=np.random.rand(5000), smooth=True, max_fpr=0.1)
b.threshold_curve(y, score), b.assess_threshold(y, score)
print("numba" in sys.modules)
"""
    assert run_python("-c", code).strip() == "False"


def test_a_huge_sort_is_left_to_the_kernels(monkeypatch):
    monkeypatch.setattr(tiers, "_MAX_SORTED", 50_000)
    narrowed = spy_on(monkeypatch, search, "narrow")
    best_threshold(*shapes.make("rare", 200_000)[:2])  # Its tail is short.
    assert not narrowed
    for n_rows in 49_999, 50_000, 100:
        best_threshold(*shapes.make("even", n_rows)[:2])
    assert len(narrowed) == 2


def test_after_warm_up_the_hosts_types_compile_nothing(monkeypatch):
    boostmetrics.warm_up()
    compiled, narrowed = spy_on(monkeypatch, jit, "_compile"), spy_on(monkeypatch, search, "narrow")
    kinds = ["rare", "noise", "tied"], ["f4", "f8"], ["none", "whole"], [900, 100_000]
    for shape, dtype, weighting, n_rows in product(*kinds):
        y, score, weights = shapes.make(shape, n_rows, 0, dtype, weighting)
        for options in {}, {"max_fpr": 0.9}, {"smooth": True}:
            best_threshold(y, score, sample_weight=weights, **options)
    assert (compiled, len(narrowed)) == ([], 72)


# Stops the first search that compiles, as some module is imported. Then it searches again.
INTERRUPTED = """
import signal, sys, boostmetrics
module, how = sys.argv[1:]

class Interrupter:
    def find_spec(self, name, *_):
        if name == module:
            sys.meta_path.remove(self)
            if how == "exception":
                raise KeyboardInterrupt
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
boostmetrics._engine.tiers.move_to_kernels()
for _ in range(2):
    try:
        print(boostmetrics.best_threshold([0, 1, 1], [1, 2, 3]).threshold)
    except KeyboardInterrupt:
        print("stopped")
print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


@pytest.mark.parametrize(
    ("module", "how"),
    [
        ("numba.core.types.misc", "exception"),
        ("numba.np.ufunc.dufunc", "exception"),
        ("numba.core.cpu", "signal"),
        ("numba.cpython.hashing", "signal"),  # The first compiling imports this one.
    ],
)
def test_ctrl_c_stops_a_search_that_compiles_and_the_next_one_works(module, how):
    assert run_python("-c", INTERRUPTED, module, how).split() == ["stopped", "2.0", "True"]
