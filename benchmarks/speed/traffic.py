"""What one worker hands to XGBoost's collective in one call of the metric, and what it finds."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from xgboost import collective
from xgboost.tracker import RabitTracker

from benchmarks.report import print_table
from benchmarks.speed import workloads
from boostmetrics import best_threshold
from boostmetrics._core.objectives import read_choice
from boostmetrics._training.cluster import tune_on
from boostmetrics._training.eval_sets import read_evaluation
from boostmetrics.xgboost._collective import current_cluster

N_WORKERS = 2
NAMES = "0.58% positives", "even classes", "uniform, rounded", "pure noise"


def _measure(name: str, n: int, smooth: bool) -> list[str]:
    y, score = workloads.make(name, n)
    cluster, sent = current_cluster(), []

    def counting(values, operation):
        sent.append(values.nbytes)
        return cluster.combine(values, operation)

    own = slice(cluster.rank, None, N_WORKERS)
    tuned = tune_on(
        cluster._replace(combine=counting),
        lambda: read_evaluation(y[own], score[own], None),
        read_choice(smooth=smooth),
        1,
    )
    if tuned.point != best_threshold(y, score, smooth=smooth):
        raise AssertionError(f"The cluster and one machine disagree on {name}.")
    return [str(len(sent)), f"{sum(sent) / 1000:,.0f}"]


def _closeness(weighted: bool, n_samples: int) -> list[str]:
    """Smooth cuts of random samples, split unevenly, beside those of one machine."""
    cluster, n_same, worst = current_cluster(), 0, 0.0
    for seed in range(n_samples):
        rng = np.random.default_rng(seed)
        n = int(10 ** rng.uniform(3, 5))
        y = rng.random(n) < 10 ** rng.uniform(-1.7, -0.5)
        score = (rng.normal(size=n) + rng.uniform(0, 3) * y).astype(np.float32)
        weights = rng.lognormal(size=n) if weighted else None
        own = np.split(np.arange(n), np.sort(rng.integers(0, n, N_WORKERS - 1)))[cluster.rank]
        read = partial(
            read_evaluation,
            y[own],
            score[own],
            weights if weights is None else weights[own],
            allow_empty=True,
        )
        point = tune_on(cluster, read, read_choice(smooth=True), 1).point
        alone = best_threshold(y, score, sample_weight=weights, smooth=True)
        n_same += point.threshold == alone.threshold
        worst = max(worst, abs(point.mcc - alone.mcc))
    return ["fractional" if weighted else "none", f"{n_same} of {n_samples}", f"{worst:.1g}"]


def _work(arguments: dict, sizes: list[int], n_samples: int) -> tuple[list[list[str]], ...]:
    with collective.CommunicatorContext(**arguments):
        traffic = [
            [
                name + ", smooth" * smooth,
                *(cell for n in sizes for cell in _measure(name, n, smooth)),
            ]
            for smooth in (False, True)
            for name in NAMES
        ]
        return traffic, [_closeness(weighted, n_samples) for weighted in (False, True)]


def main(quick: bool) -> None:
    sizes, n_samples = ([10_000], 3) if quick else ([100_000, 10_000_000], 300)
    tracker = RabitTracker(n_workers=N_WORKERS, host_ip="127.0.0.1")
    tracker.start()
    with ProcessPoolExecutor(N_WORKERS, get_context("spawn")) as pool:
        jobs = [
            pool.submit(_work, tracker.worker_args(), sizes, n_samples) for _ in range(N_WORKERS)
        ]
        (rows, closeness), *_ = [job.result(timeout=900) for job in jobs]
    tracker.wait_for(timeout=30)
    header = ["Workload", *(f"{unit} at {n:,} rows" for n in sizes for unit in ("Calls", "kB"))]
    print_table(f"Collective calls and bytes of each of {N_WORKERS} workers, a round", header, rows)
    header = ["Weights", "Same threshold", "Largest difference in MCC"]
    print_table("A cluster's smooth cut beside one machine's", header, closeness)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it works")
    main(parser.parse_args().quick)
