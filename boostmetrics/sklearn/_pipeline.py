"""Fitting a pipeline's last step apart from the steps before it.

A booster must see its held-out rows as the earlier steps transform them, which `Pipeline.fit`
cannot arrange. A lone estimator counts as a pipeline of one step.
"""

import copy
import inspect
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._types import Array
from .._warnings import warn
from ._batch import Batch
from ._hosts import unfitted_copy


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def with_last_step(model: Any, step: Any) -> Any:
    if not isinstance(model, Pipeline):
        return step
    name, inner = model.steps[-1]
    model.steps[-1] = name, with_last_step(inner, step)
    return model


def fresh(model: Any) -> Any:
    """Like `clone`, which fails on a CatBoost model with a list among its parameters."""
    if not isinstance(model, Pipeline):
        return unfitted_copy(model)
    pipeline = copy.copy(model)
    pipeline.steps = [(name, step if _is_idle(step) else fresh(step)) for name, step in model.steps]
    return pipeline


def _is_idle(step: Any) -> bool:
    return step is None or isinstance(step, str)  # "passthrough"


def weight_params(model: Any, sample_weight: Array | None) -> dict[str, Any]:
    """The fit parameter that takes the weights to the last step."""
    if sample_weight is None:
        return {}
    step = last_step(model)
    parameters = inspect.signature(step.fit).parameters.values()
    if any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        return {"sample_weight": sample_weight}
    warn(
        f"{type(step).__name__} takes no sample_weight, so the weights count only in choosing the "
        "threshold."
    )
    return {}


def fit_early_steps(model: Any, batch: Batch, X_held: Any = None) -> tuple[Batch, Any]:
    """Fit all steps but the last, in place. Return `batch` and `X_held` as the last one gets them.

    A parameter named ``step__name`` goes to that step, and any other to the last one.
    """
    if not isinstance(model, Pipeline):
        return batch, X_held
    for name, step in model.steps[:-1]:
        own, others = _split_params(batch.params, name)
        batch = batch._replace(params=others)
        if hasattr(step, "fit_resample"):  # An imbalanced-learn sampler, for training rows only.
            batch = _resample(step, batch, own)
        elif not _is_idle(step):
            batch = batch._replace(X=_fit_transform(step, batch, own))
            X_held = None if X_held is None else step.transform(X_held)
    name, step = model.steps[-1]
    own, others = _split_params(batch.params, name)
    return fit_early_steps(step, batch._replace(params=others | own), X_held)


def _split_params(params: dict[str, Any], step: str) -> tuple[dict[str, Any], dict[str, Any]]:
    prefix = f"{step}__"
    own = {name.removeprefix(prefix): v for name, v in params.items() if name.startswith(prefix)}
    return own, {name: v for name, v in params.items() if not name.startswith(prefix)}


def _fit_transform(step: Any, batch: Batch, params: dict[str, Any]) -> Any:
    # The two differ where a step, like TargetEncoder, keeps a row's label out of its features.
    if hasattr(step, "fit_transform"):
        return step.fit_transform(batch.X, batch.y, **params)
    return step.fit(batch.X, batch.y, **params).transform(batch.X)


def _resample(sampler: Any, batch: Batch, params: dict[str, Any]) -> Batch:
    X, y = sampler.fit_resample(batch.X, batch.y, **params)
    per_row = batch.per_row_names()
    if not per_row:
        return Batch(X, np.asarray(y), batch.params)
    if not hasattr(sampler, "sample_indices_"):
        raise ValueError(
            f"{type(sampler).__name__} does not tell where its rows came from, so {per_row[0]} "
            "cannot follow them. Leave it out, or use a sampler that picks existing rows, such as "
            "RandomOverSampler."
        )
    return Batch(X, np.asarray(y), batch.params_of(sampler.sample_indices_))
