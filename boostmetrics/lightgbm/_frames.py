"""What LightGBM shows neither a metric nor a callback, and what it lets neither do.

This is the only file of the adapter that goes beyond LightGBM's public interface. It reads
LightGBM's frames on the call stack, and a few attributes that are not documented. It can take the
place of a training's callbacks, and of one booster's methods. Where it does not find what it
expects, it changes nothing.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import urlparse

import lightgbm as lgb
import numpy as np

from .._training.stack import HostCall, call_from, frames_of
from .._types import Label

NOT_AS_EXPECTED = AttributeError, KeyError, TypeError, ValueError
_LOOPS = "train", "cv"
_MEASURING = {"__inner_eval", "eval_valid", "eval_train"}
METRIC_PARAMS = "metric", "metrics", "metric_types"
STOPPER = type(lgb.early_stopping(1, verbose=False))


class Training(NamedTuple):
    callbacks: list[Any]  # Those that run after each round, in their order.
    names_a_metric: bool  # The user asked for a built-in one.
    classes: list[Label] | None = None  # A classifier's labels.
    has_raw_labels: bool = False  # The evaluation sets' labels are not class numbers.
    raw_rows: dict[int, Any] | None = None  # By the id of the `Dataset`, which has freed them.
    lacks_estimator: bool = False  # An estimator began it, but its `fit` is not on this thread.
    dask_place: str | None = None  # This worker's entry in the parameter `machines`, on Dask.


class Call(NamedTuple):
    """How LightGBM came to call us. The methods raise one of `NOT_AS_EXPECTED` if it differs."""

    stack: HostCall

    @property
    def is_in_training(self) -> bool:
        return not self.stack.frames.keys().isdisjoint(_LOOPS)

    @property
    def is_measuring(self) -> bool:
        """Not so if a callback or an objective of the user's has called the metric."""
        return not self.stack.frames.keys().isdisjoint(_MEASURING)

    def measured(self) -> tuple[lgb.Booster, lgb.Dataset]:
        variables = self.stack.variables("__inner_eval")
        return variables["self"], variables["cur_data"]

    def callbacks(self) -> list[Any]:
        """The very list that the loop runs after each round."""
        return self.stack.variables(*_LOOPS)["callbacks_after_iter"]  # type: ignore[no-any-return]

    def datasets(self) -> list[lgb.Dataset]:
        """The training set of `train`, and its validation sets."""
        loop = self.stack.variables("train")
        return [loop["train_set"], *loop["reduced_valid_sets"]]

    def before_each_round(self, callback: Callable[[Any], None]) -> None:
        self.stack.variables("train")["callbacks_before_iter"].append(callback)

    def dask_place(self) -> str | None:
        part = next(self.stack.callers("_train_part"), None)
        if part is None or part["num_machines"] == 1:
            return None
        from distributed import get_worker

        return _place(get_worker().address, part)

    def training(self) -> Training:
        loop, callbacks = self.stack.variables(*_LOOPS), list(self.callbacks())
        fit = next(self.stack.callers("fit"), None)
        # An estimator wraps its metrics in objects. Code between its `fit` and its `train` may
        # change any argument, or run a training of its own.
        has_estimators_metric = "__call__" in self.stack.frames
        if not (fit and (has_estimators_metric or fit["train_set"] is loop["train_set"])):
            is_named = any(map(loop["params"].get, METRIC_PARAMS))
            # Other tools borrow those objects. Only `fit` also makes `metric` a list.
            is_lost = has_estimators_metric and isinstance(loop["params"].get("metric"), list)
            return Training(callbacks, is_named, lacks_estimator=is_lost)

        model = fit["self"]  # It has filled in the default metric, so ask for its own parameters.
        is_classifier = isinstance(model, lgb.LGBMClassifier)
        pairs = zip(fit["valid_sets"], fit["eval_set"] or (), strict=True)
        return Training(
            callbacks,
            any([*fit["eval_metrics_builtin"], *map(model.get_params().get, METRIC_PARAMS)]),
            classes=_classes_of(model),
            has_raw_labels=is_classifier and fit.get("eval_y") is not None,
            raw_rows={id(dataset): rows for dataset, (rows, _) in pairs},
            dask_place=self.dask_place(),
        )


def current_call() -> Call:
    return Call(call_from("lightgbm", _LOOPS))


def _classes_of(model: Any) -> list[Label] | None:
    """`classes_` raises until `fit` has ended."""
    return np.asarray(model._classes).tolist() if isinstance(model, lgb.LGBMClassifier) else None


class Shard(NamedTuple):
    """One Dask worker's part in a training."""

    address: str
    sets: dict[int, str]  # The name of each evaluation set that it has rows of, by its number.
    classes: list[Label] | None  # Those among its training rows.
    iteration: int  # The round that it is in.


def shards_in_process(machines: str, dask_worker: Any) -> dict[str, Shard]:
    """Run on a Dask worker, it tells the part of that worker in the training among `machines`."""
    shards = {}
    for thread, innermost in sys._current_frames().items():
        if thread not in dask_worker.active_threads:  # Several workers may share a process.
            continue
        frames = frames_of("lightgbm", innermost)
        part = frames["_train_part"].f_locals if "_train_part" in frames else {}
        if part.get("machines") != machines or "model" not in part:
            continue
        numbers = part["eval_component_idx"] if part["n_evals"] else []
        names = part["eval_names"]
        shards[_place(dask_worker.address, part)] = Shard(
            dask_worker.address,
            {number: names[number] if names else f"valid_{number}" for number in numbers},
            _classes_of(part["model"]),
            frames["train"].f_locals.get("i", 0) if "train" in frames else 0,
        )
    return shards


def _place(address: str, part: Any) -> str:
    return f"{urlparse(address).hostname}:{part['local_listen_port']}"


def is_stopper(callback: Any) -> bool:
    """Whether it is LightGBM's early stopping, under any decorators."""
    return isinstance(inspect.unwrap(callback), STOPPER)


def settings_of(stopper: Any) -> tuple[int, float | list[float]]:
    """Its `stopping_rounds` and `min_delta`."""
    stopper = inspect.unwrap(stopper)
    return stopper.stopping_rounds, stopper.min_delta


def renamed(result: Any, dataset: str) -> Any:
    """An entry of `evaluation_result_list`, whose type differs between releases."""
    if type(result) is tuple:
        return dataset, *result[1:]
    return type(result)(dataset, *result[1:])


def validation_sets(booster: lgb.Booster) -> list[tuple[str, lgb.Dataset]]:
    return list(zip(booster.name_valid_sets, booster.valid_sets, strict=True))


def training_set(booster: lgb.Booster) -> lgb.Dataset | None:
    """None once it has been freed. A reload keeps it, though the booster can then train no more."""
    return vars(booster).get("train_set")


def has_network(booster: lgb.Booster) -> bool:
    """Whether `set_network` has joined it to other machines."""
    return bool(vars(booster).get("_network"))


def version_of(booster: lgb.Booster) -> object:
    """An object that `model_from_string` replaces."""
    return vars(booster).get("_handle")


class _Override:
    """Stands in one booster's dictionary, where it is found before the method of its class."""

    def __init__(self, booster: lgb.Booster, name: str, function: Callable[..., Any]) -> None:
        self._original, self._function = getattr(type(booster), name).__get__(booster), function
        self.__doc__ = self._original.__doc__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._function(self._original, *arguments, **keywords)


def override(booster: lgb.Booster, **methods: Callable[..., Any]) -> None:
    """Replace methods of this booster until its next reload. Each gets the original one first.

    A copy or a pickle is a plain booster.
    """

    def reload(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        for name in [*_overridden(booster)]:
            del vars(booster)[name]
        return original(*arguments, **keywords)

    def plain_state(original: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        return {name: v for name, v in original().items() if not isinstance(v, _Override)}

    methods |= {"model_from_string": reload, "__getstate__": plain_state}
    for name, function in methods.items():
        vars(booster)[name] = _Override(booster, name, function)


def has_overrides(booster: lgb.Booster) -> bool:
    return any(_overridden(booster))


def _overridden(booster: lgb.Booster) -> Iterator[str]:
    return (name for name, value in vars(booster).items() if isinstance(value, _Override))
