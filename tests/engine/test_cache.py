"""When kernels are compiled, and what happens if their disk cache is not to be had."""

import os
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import shapes
from checks import run_python
from routes import spy_on

import boostmetrics
from boostmetrics import best_threshold
from boostmetrics._engine import jit, pruned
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


def test_options_that_numba_no_longer_knows_are_left_out(monkeypatch):
    def double(values):
        return 2 * values[0]

    monkeypatch.setattr(jit, "OPTIONS", {"an_option_of_the_past": True})
    compiled = spy_on(monkeypatch, jit, "_compile")
    assert jit.kernel()(double)(np.array([4.0])) == 8
    assert len(compiled[0].signatures) == 1


LARGE_CALL = """
import sys, numpy as np, boostmetrics
y = (np.arange(500_000) % 50 == 0).astype("float32")
score = (np.random.default_rng(0).normal(size=len(y)) + 3 * y).astype("float32")
for smooth in [False, True] * 20:
    point = boostmetrics.best_threshold(y, score, smooth=smooth)
print("boostmetrics._engine.pruned.levels" in sys.modules, point.tp)
"""


def test_a_new_process_never_compiles_the_pruned_search_but_takes_it_from_disk(tmp_path):
    cold = run_python("-c", LARGE_CALL, env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)})
    assert {path.name.split(".")[0] for path in tmp_path.rglob("*.nbc")} == {"bins", "narrow"}
    assert pruned.compile_for((np.dtype("float32"), np.dtype("float32"), None))
    assert [cold.split()[0], run_python("-c", LARGE_CALL)] == [
        "False",
        cold.replace("False", "True"),
    ]


def test_rows_of_middling_number_need_no_numba(tmp_path):
    resisting = "boostmetrics.best_threshold(y, np.zeros(len(y))); print('numba' in sys.modules)"
    code = LARGE_CALL.replace("500_000", "250_000") + resisting
    printed = run_python("-c", code, env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)})
    assert printed.split()[::2] == ["False", "False"]


def test_if_the_pruned_search_fails_the_rows_are_narrowed(monkeypatch):
    def changed_numba(*arguments):
        raise ImportError

    rows = shapes.make("rare", 50_000)[:2]
    expected, forgotten = best_threshold(*rows), []
    monkeypatch.setattr(pruned, "_forget_disk", lambda: forgotten.append(True))
    monkeypatch.setattr(levels, "prune", changed_numba)
    monkeypatch.setattr(pruned, "_is_compiled", dict.fromkeys(pruned._is_compiled, True))
    assert (best_threshold(*rows), len(forgotten)) == (expected, 1)
    monkeypatch.setattr(levels, "run_every_kernel", changed_numba)
    boostmetrics.warm_up()
    assert best_threshold(*rows) == expected


def test_after_warm_up_the_hosts_types_are_pruned_and_compile_nothing(monkeypatch):
    boostmetrics.warm_up()
    compiled, searches = spy_on(monkeypatch, jit, "_compile"), spy_on(monkeypatch, levels, "prune")
    variants = len(levels._descend_alone.signatures)
    for dtype, weighting, n_rows in product(["f4", "f8"], ["none", "whole"], [900, 100_000]):
        y, score, weights = shapes.make("rare", n_rows, 0, dtype, weighting)
        for limits in {}, {"max_fpr": 0.5}:
            best_threshold(y, score, sample_weight=weights, **limits)
    assert (compiled, len(searches), len(levels._descend_alone.signatures)) == ([], 8, variants)
