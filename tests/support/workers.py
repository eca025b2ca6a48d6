"""A cluster whose workers are threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from boostmetrics._training.cluster import Cluster


def on_cluster(n_workers, work):
    """What `work(cluster)` returns on each worker, and the bytes that one worker sent."""
    barrier, offered, sent = threading.Barrier(n_workers, timeout=120), {}, []

    def exchange(rank, value):
        offered[rank] = value
        barrier.wait()
        values = [offered[other] for other in range(n_workers)]
        barrier.wait()
        return values

    def run(rank):
        def combine(values, operation):
            sent.append(values.nbytes * (rank == 0))
            return getattr(np, operation)(exchange(rank, values.copy()), axis=0)

        return work(Cluster(rank, combine, lambda text, root: exchange(rank, text)[root]))

    with ThreadPoolExecutor(n_workers) as pool:
        return list(pool.map(run, range(n_workers))), sum(sent)
