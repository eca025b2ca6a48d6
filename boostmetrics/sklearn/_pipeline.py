"""Fitting a pipeline's last step apart from the steps before it.

A booster needs that, to see its held-out rows as the earlier steps transform them. So do weights
that must follow a sampler. The pipeline's own `fit` still runs, with a stand-in as its last step.
"""

import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from ._batch import Batch
from ._routing import is_routing, last_step, routing_of
from ._trainers import trainer_of


def with_last_step(model: Any, step: Any) -> Any:
    if not isinstance(model, Pipeline):
        return step
    name, inner = model.steps[-1]
    model.steps[-1] = name, with_last_step(inner, step)
    return model


def fresh(model: Any) -> Any:
    """Like `clone`, which fails on a CatBoost model with a list among its parameters."""
    trainer = trainer_of(last_step(model))
    if trainer is None:
        return clone(model)
    if not isinstance(model, Pipeline):
        return trainer.unfitted_copy(model)
    shell, (name, last) = copy.copy(model), model.steps[-1]
    shell.steps = [*model.steps[:-1], (name, "passthrough")]
    return with_last_step(clone(shell), fresh(last))


def must_be_taken_apart(model: Any, batch: Batch) -> bool:
    last = last_step(model)
    if trainer_of(last) or (is_routing() and not hasattr(last, "get_metadata_routing")):
        return True
    return bool(batch.per_row_names()) and _has_sampler(model)


def _has_sampler(model: Any) -> bool:
    if isinstance(model, Pipeline):
        return any(_has_sampler(step) for _, step in model.steps)
    return hasattr(model, "fit_resample")


class _StandIn(BaseEstimator):  # type: ignore[misc]
    """Takes the place of the `rest` of a pipeline, and hands back what that would be given."""

    def __init__(self, rest: Any) -> None:
        self.rest = rest

    def fit(self, X: Any, y: Any, **params: Any) -> "_StandIn":
        self.batch_ = Batch(X, np.asarray(y), params)
        return self

    def predict(self, X: Any) -> Any:
        return X

    def get_metadata_routing(self) -> Any:
        return routing_of(self.rest)


def fit_early_steps(model: Any, batch: Batch, X_held: Any = None) -> tuple[Batch, Any]:
    """Fit all steps but the last, in place. Return `batch` and `X_held` as the last gets them."""
    if not isinstance(model, Pipeline):
        return batch, X_held
    steps, params = model.steps, batch.params
    samplers = [at for at, (_, step) in enumerate(steps[:-1]) if _has_sampler(step)]
    follows_sampler = bool(samplers and batch.per_row_names())
    n_early = samplers[0] + 1 if follows_sampler else len(steps) - 1
    rest = copy.copy(model)
    rest.steps = steps[n_early:]
    name, stand_in = steps[-1][0], _StandIn(rest if len(rest.steps) > 1 else steps[-1][1])
    if stand_in.rest is rest and not is_routing():
        later = tuple(f"{step}__" for step, _ in rest.steps)
        params = {f"{name}__" * key.startswith(later) + key: v for key, v in params.items()}

    model.steps = [*steps[:n_early], (name, stand_in)]
    model.fit(batch.X, batch.y, **params)
    given, X_held = stand_in.batch_, None if X_held is None else model.predict(X_held)
    if follows_sampler:
        given = _follow(model.steps[-2][1], given, batch)
    found = fit_early_steps(stand_in.rest, given, X_held)
    model.steps[-1:] = rest.steps
    return found


def _follow(sampler: Any, sampled: Batch, before: Batch) -> Batch:
    """Give the rows that the sampler picked their own weights, and other parameters by row."""
    unsampled = before._replace(params=sampled.params)
    if not (per_row := unsampled.per_row_names()):
        return sampled
    if not hasattr(sampler, "sample_indices_"):
        raise ValueError(
            f"{type(sampler).__name__} does not tell where its rows came from, so {per_row[0]} "
            "cannot follow them. Leave it out, or use a sampler that picks existing rows, such as "
            "RandomOverSampler."
        )
    return sampled._replace(params=unsampled.params_of(sampler.sample_indices_))
