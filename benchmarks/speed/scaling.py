"""The search against itself: growth, threads, memory, and each way of choosing."""

import tracemalloc
from functools import partial

import numpy as np

from benchmarks.report import interleaved, milliseconds, print_table, spread, times
from benchmarks.speed import workloads
from boostmetrics import Cost, FBeta, best_threshold, warm_up

CHOICES = [
    {"smooth": True},
    {"objective": "f1"},
    {"objective": FBeta(2)},
    {"objective": "balanced_accuracy"},
    {"objective": Cost(1, 20)},
    {"objective": "recall", "min_precision": 0.6},
    {"objective": "precision", "min_recall": 0.5},
    {"prevalence": 0.002},
    {"min_precision": 0.9},
    {"min_recall": 0.95},
    {"max_flagged": 0.002},
]


def main(quick: bool) -> None:
    warm_up()
    _choices(10**5 if quick else 10**6)
    _growth([10**4, 10**5] if quick else [10**6, 10**7])


def _choices(n: int) -> None:
    names, columns = ["0.58% positives", "even classes", "LightGBM, round 200"], []
    labels = [", ".join(f"{key}={value!r}" for key, value in each.items()) for each in CHOICES]
    priced = {"objective": Cost(1, np.random.default_rng(0).lognormal(2, 1, n))}
    choices = {**dict(zip(labels, CHOICES, strict=True)), "objective=Cost(1, amounts)": priced}
    for name in names:
        search = partial(best_threshold, *workloads.make(name, n), n_jobs=1)
        calls = {label: partial(search, **choice) for label, choice in choices.items()}
        seconds = interleaved({"MCC": search, **calls}, n_turns=9)
        columns.append([spread(seconds[label] / seconds["MCC"], times) for label in choices])
    rows = [[f"`{label}`", *cells] for label, *cells in zip(choices, *columns, strict=True)]
    print_table(f"Time over that of the exact MCC, at {n:,} rows", ["Keywords", *names], rows)


def _growth(sizes: list[int]) -> None:
    rows = []
    for name in "0.58% positives", "even classes", "uniform, rounded", "pure noise":
        y, score = workloads.make(name, sizes[-1])
        calls = {
            (n, n_jobs): partial(best_threshold, y[:n], score[:n], n_jobs=n_jobs)
            for n in sizes
            for n_jobs in (1, None)
        }
        seconds = interleaved(calls, n_turns=9)
        tracemalloc.start()
        calls[sizes[1], None]()
        share = tracemalloc.get_traced_memory()[1] / (sizes[1] * (y.itemsize + score.itemsize))
        tracemalloc.stop()
        cells = [spread(seconds[n, 1], milliseconds) for n in sizes]
        cells += [spread(seconds[n, 1] / seconds[n, None], times) for n in sizes[1:]]
        rows.append([name, *cells, f"{share:.0%}"])
    header = ["Workload", *(f"ms at {n:,}" for n in sizes)]
    header += [*(f"Threads' gain at {n:,}" for n in sizes[1:]), f"Extra memory at {sizes[1]:,}"]
    print_table("One thread, all cores, and memory as a share of the inputs", header, rows)
