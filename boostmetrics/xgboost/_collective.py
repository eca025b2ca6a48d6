"""The workers of a distributed XGBoost training, as a `Cluster`."""

from xgboost import collective

from .._training.cluster import Cluster
from .._types import Array

_OPERATIONS = {"sum": collective.Op.SUM, "max": collective.Op.MAX}


def current_cluster() -> Cluster | None:
    if collective.get_world_size() == 1:
        return None
    return Cluster(collective.get_rank(), _combine, collective.broadcast)


def _combine(values: Array, operation: str) -> Array:
    # Older releases reduce in place and return a flat array.
    return collective.allreduce(values.flatten(), _OPERATIONS[operation]).reshape(values.shape)
