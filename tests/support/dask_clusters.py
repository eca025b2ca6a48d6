"""Real Dask clusters of worker processes on 127.0.0.1, and rows that lie where a test wants."""

from contextlib import contextmanager

import numpy as np
from hosts import Part


@contextmanager
def local_client(n_workers, **options):
    from dask.distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=n_workers, threads_per_worker=1, **local, **options)
    with cluster, Client(cluster) as client:
        yield client


def spread(client, part, ends=None):
    """`part` as Dask arrays whose rows up to each of `ends` lie on the next worker."""
    import dask.array as da

    workers = sorted(client.nthreads())
    ends = len(workers) if ends is None else ends

    def place(array):
        pieces = zip(np.array_split(array, ends), workers, strict=False)
        return da.concatenate(
            [
                da.from_delayed(
                    client.scatter(piece, workers=[worker], hash=False), piece.shape, piece.dtype
                )
                for piece, worker in pieces
            ]
        )

    return Part(*(None if array is None else place(array) for array in part))
