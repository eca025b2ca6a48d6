"""Threads, forks, imports and the kernel cache."""

import multiprocessing
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import shapes
from checks import run_python

import boostmetrics
from boostmetrics import best_threshold
from boostmetrics._engine.rows import threads_for


@pytest.fixture(scope="module")
def large():
    y, score, _ = shapes.make("rare", 6_000_000, dtype=np.float32)
    assert threads_for(len(y), n_jobs=2) == 2
    return y, score, best_threshold(y, score, n_jobs=1)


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


def test_the_core_imports_no_optional_package():
    loaded = run_python("-c", "import sys, boostmetrics; print(*sys.modules)").split()
    assert not {"xgboost", "lightgbm", "matplotlib", "pandas", "sklearn", "tqdm"} & set(loaded)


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


def test_runs_with_the_compiler_off():
    printed = run_python("-c", CALL, env={**os.environ, "NUMBA_DISABLE_JIT": "1"})
    assert printed.startswith("2.0 ")


def test_no_kernel_reads_memory_that_it_has_freed(tmp_path):
    y, score, _ = shapes.make("flat", 20_000, dtype=np.float32)
    np.save(tmp_path / "rows.npy", [y, score])
    code = "import numpy as n, boostmetrics as b; print([b.best_threshold(*n.load('rows.npy'))])"
    # With these, glibc unmaps or overwrites what is freed. Bounds checks do not see such reads.
    hostile = {"MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_PERTURB_": "85"}
    printed = run_python("-c", code, cwd=tmp_path, env={**os.environ, **hostile})
    assert printed.strip() == repr([best_threshold(y, score)])


# Python can raise KeyboardInterrupt after a Condition has taken its lock and before the `with`
# block begins, and then nothing releases the lock. This raises it at each such moment in turn.
AT_EACH_LOCK = """
import faulthandler, itertools, sys, threading
import numpy as np
from boostmetrics import assess_threshold

rng = np.random.default_rng(0)
y_true = rng.random(60_000) < 0.1
y_score = rng.normal(size=60_000) + y_true

def assess():
    return assess_threshold(y_true, y_score, n_resamples=6, random_state=0, n_jobs=2)

def interrupt_at(moment):
    moments = itertools.count()
    def watch(frame, event, _):
        if event == "return" and frame.f_code is threading.Condition.__enter__.__code__:
            if next(moments) == moment:
                raise KeyboardInterrupt
    return watch

expected = assess()
faulthandler.dump_traceback_later(60, exit=True)  # Only now, as the first call may compile.
for moment in itertools.count():
    sys.setprofile(interrupt_at(moment))
    try:
        result = assess()
        break
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
assert result == expected
print(moment)
"""


def test_ctrl_c_inside_a_lock_hangs_neither_the_assessment_nor_the_exit():
    n_interrupts = int(run_python("-c", AT_EACH_LOCK))
    assert n_interrupts > 0
