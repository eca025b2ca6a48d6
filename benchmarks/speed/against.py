"""The warm search against that of another commit: python -m benchmarks.speed.against COMMIT.

Each commit has a process of its own, and they take turns. In one process, numba would mistake one
copy's named tuples for the other's, and slow every kernel call of the copy that came second.
"""

import argparse
import importlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.report import interleaved, print_machine, print_table, spread, times
from benchmarks.speed import workloads

ROOT = Path(__file__).parents[2]
_held = {}  # A racer's package and call, kept between its turns.


def _unpack(commit: str, folder: str) -> None:
    packed = subprocess.check_output(["git", "archive", commit, "boostmetrics"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)


def _load(folder: str) -> None:
    if sys.platform == "linux":  # Shared cores differ in speed, so both racers take the same one.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sys.path.insert(0, folder)
    _held["package"] = package = importlib.import_module("boostmetrics")
    if not Path(package.__file__).is_relative_to(folder):
        raise AssertionError(f"Imported {package.__file__}, which is not in {folder}.")
    getattr(package, "warm_up", int)()  # Older commits compile on their first call.


def _hold(y: np.ndarray, score: np.ndarray) -> float:
    _held["call"] = partial(_held["package"].best_threshold, y, score, n_jobs=1)
    return _held["call"]().threshold


def _take_turn() -> float:
    return interleaved({"call": _held["call"]}, n_turns=1)["call"].item()


def _racer(folder: str) -> Executor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _load, (folder,))


def _lead(theirs: Executor, ours: Executor, y: np.ndarray, score: np.ndarray) -> list[float]:
    if theirs.submit(_hold, y, score).result() != ours.submit(_hold, y, score).result():
        raise AssertionError("The two commits disagree.")
    return [
        theirs.submit(_take_turn).result() / ours.submit(_take_turn).result()
        for _ in range(9 if len(y) <= 10**6 else 3)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--rows", nargs="+", type=int, default=[10**5, 10**6])
    options = parser.parse_args()
    print_machine("numpy", "numba")
    with tempfile.TemporaryDirectory() as folder:
        _unpack(options.commit, folder)
        with _racer(folder) as theirs, _racer(str(ROOT)) as ours:
            leads = {
                name: [
                    _lead(theirs, ours, *sample)
                    for sample in workloads.at_sizes(name, options.rows)
                ]
                for name in workloads.ALL
            }
    rows = [[name, *(spread(turns, times) for turns in row)] for name, row in leads.items()]
    logs = {name: np.log([np.median(turns) for turns in row]) for name, row in leads.items()}
    usual = [row for name, row in logs.items() if name not in workloads.HOSTILE]
    for label, chosen in ("without the hostile", usual), ("of all", list(logs.values())):
        rows.append([f"Geometric mean {label}", *map(times, np.exp(np.mean(chosen, axis=0)))])
    header = ["Workload", *(f"{n:,}" for n in options.rows)]
    print_table(f"Lead over {options.commit}, one thread", header, rows)


if __name__ == "__main__":
    main()
