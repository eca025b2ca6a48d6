"""Finding the module that drives a booster, without importing a host that the user has not."""

import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, cast

from sklearn.base import clone

from ..._types import Array
from .._batch import Batch

# Takes the held-out rows' scores after a round, or None without such rows. True means go on.
AfterRound = Callable[[Array | None], bool]
Held = tuple[Any, Array] | None

_HOSTS = {
    "XGBClassifier": "xgboost",
    "LGBMClassifier": "lightgbm",
    "CatBoostClassifier": "catboost",
}


class Host(Protocol):
    """What each module of this package offers."""

    def side_by_side(self) -> AbstractContextManager[object]:
        """What the calling thread must hold while trainings overlap in other threads."""

    def has_rounds(self, model: Any) -> bool:
        """Whether this model trains in rounds that a callback can follow."""

    def train(
        self, model: Any, batch: Batch, held: Held, like: Any, after_round: AfterRound
    ) -> Any:
        """A fitted copy of `model` that holds nothing of ours, with the user's stopping removed.

        The scores for `after_round` rise towards the greater label. `like` is None, or a fitted
        model whose training this one repeats.
        """

    def rounds_in(self, model: Any) -> int:
        """How many rounds a fitted model holds."""

    def cut(self, model: Any, n_rounds: int) -> bool:
        """Keep only the first rounds, in place, if they are still as they were when trained."""


def host_name(model: Any) -> str | None:
    for kind in type(model).__mro__:
        if _HOSTS.get(kind.__name__) == kind.__module__.partition(".")[0]:
            return _HOSTS[kind.__name__]
    return None


def host_of(model: Any) -> Host | None:
    """The host of a model whose rounds can be chosen."""
    name = host_name(model)
    if name is None:
        return None
    host = cast(Host, importlib.import_module(f"._{name}", __name__))
    return host if host.has_rounds(model) else None


def unfitted_copy(model: Any) -> Any:
    # CatBoost's get_params returns copies, which `clone` takes for a faulty constructor.
    return type(model)(**model.get_params()) if host_name(model) == "catboost" else clone(model)


def towards_second_class(scores: Array) -> Array:
    """One score a row, also where a multiclass objective gives one for each of the two classes."""
    return scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]
