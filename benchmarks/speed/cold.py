"""What a new container waits for: each figure is a new process, with no kernel on disk."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.report import print_table, spread, times

PACKAGE = Path(__file__).parents[2] / "boostmetrics"


def main(quick: bool) -> None:
    compileall.compile_dir(PACKAGE, quiet=1)  # As installing does.
    if quick:
        return _training(5000, [5000], n_rounds=5, n_turns=1)
    _calls([10**4, 10**5, 10**6])
    _training(100_000, [10**4, 10**5, 10**6], n_rounds=200, n_turns=3)
    _takeover()


def _run(cache: str, *arguments: object) -> Any:
    command = [sys.executable, "-m", "benchmarks.speed.cold_job", *map(str, arguments)]
    environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
    return json.loads(subprocess.check_output(command, env=environment))


def _in_turns(methods: list[str], n_turns: int, *job: object) -> list[np.ndarray]:
    def run(method: str) -> float:
        with tempfile.TemporaryDirectory() as cache:
            return _run(cache, *job, method)

    return list(np.transpose([[run(method) for method in methods] for _ in range(n_turns)]))


def _seconds(turns: np.ndarray) -> str:
    return spread(turns, "{:.2f}".format)


def _calls(sizes: list[int]) -> None:
    rows = []
    for n in sizes:
        jitted, ours = _in_turns(["jitted", "ours"], 3, "call", n)
        with tempfile.TemporaryDirectory() as cache:
            n_calls, longest = _run(cache, "repeat", n)
        rows.append([f"{n:,}", _seconds(ours), _seconds(jitted), f"{n_calls:,}", f"{longest:.2f}"])
    header = ["Rows", "Import and first call", "The same for a jitted argsort"]
    print_table("Seconds", [*header, "Calls before compiling", "Longest call"], rows)
    with tempfile.TemporaryDirectory() as cache:
        seconds = [f"{_run(cache, 'warm_up'):.1f}" for _ in range(2)]
    print_table("Seconds, with the import", ["`warm_up()`", "In a later process"], [seconds])


def _training(n_train: int, sizes: list[int], n_rounds: int, n_turns: int) -> None:
    rows = []
    for n in sizes:
        methods = ["numpy", "auc", "exact", "smooth"]
        plain, *others = _in_turns(methods, n_turns, "train", n_train, n, n_rounds)
        rows.append([f"{n:,}", _seconds(plain), *(spread(each / plain, times) for each in others)])
    header = ["Validation rows", "NumPy metric, s", "Built-in AUC", "`mcc_eval` and the logger"]
    title = f"{n_rounds} rounds of LightGBM on {n_train:,} rows, with the imports"
    print_table(title, [*header, "With `smooth=True`"], rows)


def _takeover() -> None:
    rows = []
    for host in "xgboost", "lightgbm":
        with tempfile.TemporaryDirectory() as cache:
            alone, both = (_run(cache, "flights", host, tier) for tier in ("numpy", "default"))
        if alone["result"] != both["result"] or alone["takeover"] or not both["takeover"]:
            raise AssertionError(f"In NumPy alone: {alone}. By default: {both}.")
        rows.append([host, both["takeover"], *both["result"][:3]])
    header = ["Host", "Compiled from round", "Rounds trained", "Kept round", "Threshold"]
    print_table("Late flights: the same with the kernels as in NumPy alone", header, rows)
