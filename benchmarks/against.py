"""The warm search against that of another commit, in one process: `against.py COMMIT`."""

import argparse
import importlib
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import workloads
from report import interleaved, print_machine, print_table, spread, times

import boostmetrics

ROOT = Path(__file__).parent.parent


def _import_commit(commit: str, folder: str):
    """The package imports itself relatively, so it works under another name."""
    archive = ["git", "archive", "--prefix=other/", f"{commit}:boostmetrics"]
    packed = subprocess.check_output(archive, cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)
    sys.path.insert(0, folder)
    return importlib.import_module("other")


def _lead(other, y: np.ndarray, score: np.ndarray) -> np.ndarray:
    calls = {
        each: partial(each.best_threshold, y, score, n_jobs=1) for each in (other, boostmetrics)
    }
    if len({call().threshold for call in calls.values()}) > 1:
        raise AssertionError("The two commits disagree.")
    theirs, ours = interleaved(calls, n_turns=9 if len(y) <= 10**6 else 3).values()
    return theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--rows", nargs="+", type=int, default=[10**5, 10**6, 10**7])
    options = parser.parse_args()
    print_machine("numpy", "numba")
    with tempfile.TemporaryDirectory() as folder:
        other = _import_commit(options.commit, folder)
        for package in other, boostmetrics:
            getattr(package, "warm_up", int)()
        leads = {
            name: [_lead(other, *sample) for sample in workloads.at_sizes(name, options.rows)]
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
