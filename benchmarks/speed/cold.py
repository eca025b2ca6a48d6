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
from matplotlib.figure import Figure

from benchmarks.report import milliseconds, print_table, spread, times

JOB = Path(__file__).with_name("cold_job.py")
WORKLOADS = {
    "0.6% positives": (0.006, False),
    "40% positives": (0.4, False),
    "3% positives, fractional weights": (0.03, True),
}


def main(quick: bool, chart: Path) -> None:
    compileall.compile_dir(JOB.parents[2] / "boostmetrics", quiet=1)  # As installing does.
    if quick:
        _later_calls(30_000, 0.1, chart)
        return _training(5000, [5000], n_rounds=5, n_turns=1)
    _later_calls(10**6, 12, chart)
    _first_call([5000, 10**6], n_turns=3)
    _training(100_000, [25_000, 250_000, 10**6], n_rounds=200, n_turns=7)
    _warm_up()


def _run(cache: str, *arguments: object) -> Any:
    command = [sys.executable, "-m", "benchmarks.speed.cold_job", *map(str, arguments)]
    environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
    return json.loads(subprocess.check_output(command, env=environment))


def _later_calls(n: int, seconds: float, chart: Path) -> None:
    results = {}
    for name, workload in WORKLOADS.items():
        with tempfile.TemporaryDirectory() as cache:
            results[name] = _run(cache, "repeat", n, *workload, seconds)
    rows = [
        [name, milliseconds(ours), milliseconds(theirs), times(lead), milliseconds(longest)]
        for name, (ours, theirs, lead, longest) in results.items()
    ]
    header = ["Workload", "boostmetrics", "NumPy", "Lead", "Our longest call"]
    print_table(f"{n:,} float32 scores, from the second call on, milliseconds", header, rows)
    _draw(results, n, chart)


def _draw(results: dict[str, list[float]], n: int, path: Path) -> None:
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    ax, places = figure.subplots(), np.arange(len(results))
    for at, (name, colour) in enumerate({"boostmetrics": "#D55E00", "NumPy": "#999999"}.items()):
        seconds = np.array([result[at] for result in results.values()])
        bars = ax.barh(places + 0.4 * at - 0.2, seconds * 1e3, 0.38, color=colour, label=name)
        ax.bar_label(bars, [f"{milliseconds(each)} ms" for each in seconds], padding=4)
    ax.set_yticks(places, [name.replace(", ", ",\n") for name in results])
    ax.set(xlabel="Milliseconds (shorter is better)")
    ax.set(title=f"Best MCC of {n:,} scores, in a new process")
    ax.invert_yaxis()
    ax.margins(x=0.14)
    ax.legend(frameon=False, loc="upper right")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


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


def _training(n_train: int, sizes: list[int], n_rounds: int, n_turns: int) -> None:
    rows = []
    for n in sizes:
        methods = ["numpy", "auc", "exact", "smooth"]
        own_turns = n_turns if n < 10**6 else 3
        plain, auc, *ours = turns = _in_turns(methods, own_turns, "train", n_train, n, n_rounds)
        ratios = [spread(ours[0] / rival, times) for rival in (plain, auc)]
        rows.append([f"{n:,}", *map(_seconds, turns), *ratios])
    header = ["Validation rows", "NumPy metric", "Built-in AUC", "Exact", "Smooth"]
    title = f"{n_rounds} rounds of LightGBM on {n_train:,} rows, with their imports, seconds"
    print_table(title, [*header, "Exact over NumPy", "Exact over AUC"], rows)


def _warm_up() -> None:
    with tempfile.TemporaryDirectory() as cache:
        seconds = [
            _run(cache, *job) for job in (["warm_up"], ["warm_up"], ["call", 10**6, "exact"])
        ]
    header = ["`warm_up()`", "The same in a later process", "A later process's first million rows"]
    print_table("Seconds, with the import", header, [[f"{each:.1f}" for each in seconds]])
