"""What a new container waits for: each figure is a new process, with no kernel on disk."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.report import print_table, spread, times

PACKAGE = Path(__file__).parents[2] / "boostmetrics"


def whole_trainings(quick: bool) -> None:
    if quick:
        _training(2000, {2000: 1}, n_rounds=3)
    else:
        _training(100_000, {10**5: 3, 10**6: 2}, n_rounds=200)


def _run(cache: str, *arguments: object) -> Any:
    compileall.compile_dir(PACKAGE, quiet=1)  # As installing does.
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


def first_calls(quick: bool) -> None:
    if quick:  # Compiling never is.
        return
    n = 1_000_000
    jitted, ours = _in_turns(["jitted", "ours"], 3, "call", n)
    with tempfile.TemporaryDirectory() as cache:
        n_calls, longest = _run(cache, "repeat", n)
    with tempfile.TemporaryDirectory() as cache:
        first, later = (_run(cache, "warm_up") for _ in range(2))
    rows = [
        ["Import and first call", f"{_seconds(ours)} s"],
        ["The same for a jitted argsort", f"{_seconds(jitted)} s"],
        ["Calls before compiling, with 40% positives", f"{n_calls:,}"],
        ["The longest call", f"{longest:.1f} s"],
        ["`warm_up()`", f"{first:.1f} s"],
        ["`warm_up()` in a later process", f"{later:.1f} s"],
    ]
    print_table("The first calls", ["In a new process", f"{n:,} rows"], rows)


def _training(n_train: int, turns_by_size: dict[int, int], n_rounds: int) -> None:
    rows = []
    for host, (n, n_turns) in product(("LightGBM", "XGBoost"), turns_by_size.items()):
        job = "train", host, n_train, n, n_rounds
        methods = ["numpy", "exact", "smooth", "class", "drop-in"]
        plain, exact, smooth, plain_class, drop_in = _in_turns(methods, n_turns, *job)
        (jitted,) = _in_turns(["jitted"], 1, *job)  # Once, since it is far behind and takes long.
        ours = [
            spread(each, times) for each in (exact / plain, smooth / plain, drop_in / plain_class)
        ]
        rows.append([host, f"{n:,}", _seconds(plain), times(jitted[0] / plain[-1]), *ours])
    header = ["Host", "Validation rows", "NumPy metric, s", "Jitted argsort"]
    header += ["`mcc_eval` and the logger", "With `smooth=True`", "The drop-in"]
    print_table(f"{n_rounds} rounds on {n_train:,} rows, with the imports", header, rows)
