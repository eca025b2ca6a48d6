"""What one worker hands to XGBoost's collective in one call of the metric, and what it finds."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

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
NAMES = "0.6% positives", "pure noise"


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


def _work(arguments: dict, sizes: list[int]) -> list[list[str]]:
    with collective.CommunicatorContext(**arguments):
        return [
            [name + ", smooth" * smooth, *(c for n in sizes for c in _measure(name, n, smooth))]
            for smooth in (False, True)
            for name in NAMES
        ]


def main(quick: bool) -> None:
    sizes = [10_000] if quick else [100_000, 10_000_000]
    tracker = RabitTracker(n_workers=N_WORKERS, host_ip="127.0.0.1")
    tracker.start()
    with ProcessPoolExecutor(N_WORKERS, get_context("spawn")) as pool:
        jobs = [pool.submit(_work, tracker.worker_args(), sizes) for _ in range(N_WORKERS)]
        rows, *_ = [job.result(timeout=900) for job in jobs]
    tracker.wait_for(timeout=30)
    header = ["Workload", *(f"{unit} at {n:,} rows" for n in sizes for unit in ("Calls", "kB"))]
    print_table(f"Collective calls and bytes of each of {N_WORKERS} workers, a round", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it works")
    main(parser.parse_args().quick)
