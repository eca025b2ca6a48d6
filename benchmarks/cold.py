"""What a new container waits for: each figure is a new process, with no kernel on disk."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from report import print_table, spread, times

JOB = Path(__file__).with_name("cold_job.py")


def main(quick: bool) -> None:
    n_turns = 1 if quick else 5
    _first_call([5000] if quick else [5000, 10**5, 10**6], n_turns)
    _training([5000] if quick else [5000, 50_000], 5 if quick else 200, n_turns)
    if not quick:
        _warm_up(n_turns=3)


def _run(cache: str, *arguments: object) -> float:
    command = [sys.executable, JOB, *map(str, arguments)]
    return float(subprocess.check_output(command, env={**os.environ, "NUMBA_CACHE_DIR": cache}))


def _in_turns(methods: list[str], n_turns: int, *job: object) -> list[np.ndarray]:
    def run(method: str) -> float:
        with tempfile.TemporaryDirectory() as cache:
            return _run(cache, *job, method)

    return list(np.transpose([[run(method) for method in methods] for _ in range(n_turns)]))


def _seconds(turns: np.ndarray) -> str:
    return spread(turns, "{:.2f}".format)


def _first_call(sizes: list[int], n_turns: int) -> None:
    rows = []
    for n in sizes:
        jitted, *ours = _in_turns(["jitted", "exact", "smooth"], n_turns, "call", n)
        ratios = [spread(turns / jitted, times) for turns in ours]
        rows.append([f"{n:,}", _seconds(jitted), *map(_seconds, ours), *ratios])
    header = ["Rows", "Jitted argsort", "Exact", "Smooth", "Exact over it", "Smooth over it"]
    print_table("Import and first call, seconds", header, rows)


def _training(sizes: list[int], n_rounds: int, n_turns: int) -> None:
    rows = []
    for n in sizes:
        plain, *ours = _in_turns(["numpy", "exact", "smooth"], n_turns, "train", n, n_rounds)
        excess = [f"{np.median(turns - plain):+.2f}" for turns in ours]
        rows.append([f"{n:,}", _seconds(plain), *map(_seconds, ours), *excess])
    header = ["Validation rows", "NumPy metric", "Exact", "Smooth", "Exact adds", "Smooth adds"]
    print_table(f"{n_rounds} rounds of LightGBM with their imports, seconds", header, rows)


def _warm_up(n_turns: int) -> None:
    turns = []
    for _ in range(n_turns):
        with tempfile.TemporaryDirectory() as cache:
            jobs = ["warm_up"], ["warm_up"], ["call", 10**6, "exact"]
            turns.append([_run(cache, *job) for job in jobs])
    header = ["`warm_up()`", "The same in a later process", "A later process's first million rows"]
    print_table("Seconds, with the import", header, [list(map(_seconds, np.transpose(turns)))])
