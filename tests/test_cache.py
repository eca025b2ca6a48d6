"""When the pruned search is compiled, and what happens if its disk cache is not to be had."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapes
from checks import run_python
from routes import spy_on

import boostmetrics
from boostmetrics import best_threshold
from boostmetrics._engine import search, tuning
from boostmetrics._engine.jit import NotCompiledError, may_compile
from boostmetrics._engine.pruned import levels

CALL = (
    "import boostmetrics as b; print(b.best_threshold([0, 1, 1], [1, 2, 3]).threshold, b.__file__)"
)


def test_a_later_process_loads_the_kernels_from_disk():
    best_threshold([0, 1, 1], [1, 2, 3])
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
        (path,) = tmp_path.rglob(kind)
        path.write_bytes(path.read_bytes()[:100])
        assert "\n2.0 " in run_python("-c", CALL, env=env)
    assert "data loaded" in run_python("-c", CALL, env=env)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_runs_on_a_full_disk(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)); "
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert run_python("-c", no_room + CALL, env=env).startswith("2.0 ")
    assert not list(tmp_path.rglob("*.nb?"))


LARGE_CALL = """
import numpy as np, boostmetrics
from boostmetrics._engine import search
y = (np.arange(200_000) % 50 == 0).astype("float32")
score = (np.random.default_rng(0).normal(size=len(y)) + 3 * y).astype("float32")
boostmetrics.best_threshold(y, score)
boostmetrics.best_threshold(y, score, smooth=True)
print("sorted" if search._ledger.seconds else "pruned")
"""


def test_a_first_large_call_compiles_only_the_sweep(tmp_path):
    printed = run_python("-c", LARGE_CALL, env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)})
    assert printed.strip() == "sorted"
    assert [path.name.split(".")[0] for path in tmp_path.rglob("*.nbc")] == ["sweep"]


def test_once_on_disk_the_pruned_search_is_used_at_once(warm):
    best_threshold(*shapes.make("noise", 10_000, dtype=np.float32)[:2])
    assert run_python("-c", LARGE_CALL).strip() == "pruned"


@pytest.fixture
def cold(monkeypatch):
    """A process that has not sorted yet, and finds no pruned search on disk."""

    def prune(*arguments, real=levels.prune):
        if not may_compile.get():
            raise NotCompiledError
        return real(*arguments)

    monkeypatch.setattr(search, "_ledger", search._Ledger())
    monkeypatch.setattr(levels, "prune", prune)
    return spy_on(monkeypatch, search, "sort"), spy_on(monkeypatch, levels, "prune")


def test_it_compiles_once_sorting_has_cost_as_much(cold, monkeypatch):
    y, score, _ = shapes.make("rare", 200_000, dtype=np.float32)
    monkeypatch.setattr(tuning, "COMPILE_SECONDS", 0.05)
    sorts, searches = cold
    points = set()
    while not searches:
        spent = search._ledger.seconds
        points.add(best_threshold(y, score))
        assert bool(searches) == (spent >= 0.05)
    assert sorts
    assert len(points) == 1


def test_small_inputs_never_lead_to_compiling(cold):
    best_threshold(*shapes.make("rare", 2000)[:2])
    assert (len(cold[0]), search._ledger.seconds) == (1, 0)


def test_a_huge_input_is_not_sorted(cold, monkeypatch):
    monkeypatch.setattr(tuning, "MAX_ROWS_TO_SORT", 10_000)
    best_threshold(*shapes.make("rare", 20_000)[:2])
    assert [len(calls) for calls in cold] == [0, 1]


def test_after_warm_up_the_hosts_types_compile_nothing(monkeypatch):
    monkeypatch.setattr(search, "_ledger", search._Ledger())
    boostmetrics.warm_up()
    monkeypatch.setattr(tuning, "ROWS_PER_THREAD", 50_000)
    searches, token = spy_on(monkeypatch, levels, "prune"), may_compile.set(False)
    try:
        for dtype in np.float32, np.float64:
            for weighting in "none", "whole":
                y, score, weights = shapes.make("rare", 100_000, 0, dtype, weighting)
                for n_jobs in 1, 2:
                    best_threshold(y, score, sample_weight=weights, n_jobs=n_jobs)
                best_threshold(y[:900], score[:900], sample_weight=y[:900] + 1)
    finally:
        may_compile.reset(token)
    assert len(searches) == 8
