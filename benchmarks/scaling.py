"""The search against itself: growth, threads, memory, limits and start-up."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import workloads
from report import interleaved, milliseconds, print_table

from boostmetrics import best_threshold

LIMITS = {
    "`min_precision=0.9`": {"min_precision": 0.9},
    "`min_recall=0.5`": {"min_recall": 0.5},
    "`min_recall=0.95`": {"min_recall": 0.95},
    "`max_fpr=0.001`": {"max_fpr": 0.001},
    "`max_flagged=0.002`": {"max_flagged": 0.002},
}

FIRST_CALL = """
import time
start = time.perf_counter()
import numpy as np, boostmetrics
imported = time.perf_counter()
rng = np.random.default_rng(0)
y = (rng.random({n}) < 0.01).astype("f4")
score = (rng.normal(size={n}) + 2.5 * y).astype("f4")
ready = time.perf_counter()
boostmetrics.best_threshold(y, score)
print(imported - start, time.perf_counter() - ready)
"""


def main(quick: bool) -> None:
    _growth([10**4, 10**5] if quick else [10**6, 10**7, 10**8])
    _limits(10**5 if quick else 10**6)
    _start_up([1000] if quick else [1000, 10**6], n_runs=1 if quick else 3)


def _growth(sizes: list[int]) -> None:
    rows = []
    for name in [name for name in workloads.SYNTHETIC if name != "sorted"]:
        y, score = workloads.make(name, sizes[-1])
        calls = {
            (n, n_jobs): partial(best_threshold, y[:n], score[:n], n_jobs=n_jobs)
            for n in sizes
            for n_jobs in (1, None)
        }
        for call in calls.values():
            call()
        times = interleaved(calls, n_turns=9)
        tracemalloc.start()
        calls[sizes[1], None]()
        share = tracemalloc.get_traced_memory()[1] / (sizes[1] * (y.itemsize + score.itemsize))
        tracemalloc.stop()
        gains = [f"{times[n, 1] / times[n, None]:.2f}x" for n in sizes[1:]]
        rows.append([name, *(milliseconds(times[n, 1]) for n in sizes), *gains, f"{share:.0%}"])
    header = ["Workload", *(f"ms at {n:,}" for n in sizes)]
    header += [*(f"Threads' gain at {n:,}" for n in sizes[1:]), f"Extra memory at {sizes[1]:,}"]
    print_table("One thread, all cores, and memory as a share of the inputs", header, rows)


def _limits(n: int) -> None:
    rows = []
    for name in "0.58% positives", "even classes":
        search = partial(best_threshold, *workloads.make(name, n), n_jobs=1)
        search()
        calls = {label: partial(search, **limits) for label, limits in LIMITS.items()}
        times = interleaved({"none": search, **calls}, n_turns=9)
        rows.append([name, *(f"{times[label] / times['none']:.2f}" for label in LIMITS)])
    print_table(f"Time with a limit over time without, at {n:,} rows", ["Workload", *LIMITS], rows)


def _start_up(sizes: list[int], n_runs: int) -> None:
    def run(n: int, cache: str) -> list[float]:
        command = [sys.executable, "-c", FIRST_CALL.format(n=n)]
        printed = subprocess.check_output(command, env={**os.environ, "NUMBA_CACHE_DIR": cache})
        return [float(seconds) for seconds in printed.split()]

    rows = []
    for n in sizes:
        first, later = [], []
        for _ in range(n_runs):
            with tempfile.TemporaryDirectory() as cache:
                first.append(run(n, cache)[1])
                later.append(sum(run(n, cache)))
        rows.append([f"{n:,}", *(f"{sorted(runs)[n_runs // 2]:.2f}" for runs in (first, later))])
    header = ["Rows", "First call ever", "Import and first call in a later process"]
    print_table("Start-up, seconds", header, rows)
