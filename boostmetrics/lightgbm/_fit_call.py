"""Reading a call of `LGBMClassifier.fit`, and training for it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import Any

import lightgbm as lgb
import numpy as np

from .._core.options import as_list, entry_of, only, without
from .._drop_in.call import Finish, FitCall, Result, Rounds, Stopping
from .._drop_in.rows import LabelledRows
from .._training.logger import Logger
from .._training.metric import Metric
from . import _host
from ._fit import STOPPING_PARAMS
from ._frames import METRIC_PARAMS, STOPPER, settings_of
from ._logger import ThresholdLogger
from ._metric import MCCMetric

_REPORTERS = type(lgb.log_evaluation()), type(lgb.record_evaluation({}))
_NO_METRIC = "", "None", "none", "na", "null", "custom"


class LightGBMFit(FitCall):
    HOST = _host
    DEFAULT_METRIC = MCCMetric(smooth=True)
    LOGGER = ThresholdLogger

    def __init__(self, estimator: Any, *positional: Any, **keywords: Any) -> None:
        super().__init__(estimator, *positional, **keywords)
        params, given = self.params, self.arguments.get
        if any(isinstance(each, Metric) for each in params.values()):
            raise TypeError(
                "LightGBM takes a metric of ours in fit, as fit(X, y, eval_metric=...)."
            )
        if isinstance(given("eval_set"), Iterator):  # We read it before LightGBM does.
            self.arguments["eval_set"] = list(self.arguments["eval_set"])
        self.training = LabelledRows(*map(given, ("X", "y", "sample_weight", "init_score")))
        self.sets = {
            entry_of(as_list(given("eval_names")), at) or f"valid_{at}": self._evaluation_set(
                at, X, y
            )
            for at, (X, y) in enumerate(self._pairs())
        }
        in_params = [each for name in METRIC_PARAMS for each in as_list(params.get(name))]
        named = in_params + as_list(given("eval_metric"))
        self.metrics = [each for each in named if each not in _NO_METRIC]
        self.callbacks = as_list(given("callbacks"))

        stoppers = [each for each in self.callbacks if isinstance(each, STOPPER)]
        asked: list[tuple[int, Any]] = [*map(settings_of, stoppers)]
        for patience in [*only(params, STOPPING_PARAMS).values()][:1]:  # The first alias counts.
            asked.append((patience, params.get("early_stopping_min_delta")))
        stoppings = [Stopping(n, [*as_list(delta), 0.0][0]) for n, delta in asked if n > 0]
        self.stopping = min(stoppings, default=None)
        self.stops_on_other_metric = bool(self.stopping and self.other_metrics)

    def _pairs(self) -> list[tuple[Any, Any]]:
        eval_set, X, y = map(self.arguments.get, ("eval_set", "eval_X", "eval_y"))
        if eval_set is not None:
            return [eval_set] if isinstance(eval_set, tuple) else list(eval_set)
        if isinstance(X, tuple) and isinstance(y, tuple):
            return list(zip(X, y, strict=False))
        return [] if X is None and y is None else [(X, y)]

    def _evaluation_set(self, at: int, X: Any, y: Any) -> LabelledRows:
        names = "eval_sample_weight", "eval_class_weight", "eval_init_score"
        weights, of_classes, offset = (entry_of(self.arguments.get(name), at) for name in names)
        if of_classes is not None:
            from sklearn.utils.class_weight import compute_sample_weight

            weights = compute_sample_weight(of_classes, y) * (1 if weights is None else weights)
        return LabelledRows(X, y, weights, offset)

    def train_logged(self, metric: Metric, logger: Logger) -> Any:
        metrics = as_list(self.arguments.get("eval_metric")) + (
            [] if self.own_metrics else [metric]
        )
        if self.stops_on_other_metric:
            params, callbacks = self.params, self.callbacks_with(logger)
        else:
            params, callbacks = (
                without(self.params, STOPPING_PARAMS),
                self.callbacks_with(logger, STOPPER),
            )
        return self._fit(params, self.arguments | {"eval_metric": metrics, "callbacks": callbacks})

    def train_as_given(self, finish: Finish) -> Any:
        model = self._fit(self.params, self.arguments)
        finish(model)
        return model

    def train_rounds(self, rounds: Rounds | None, finish: Finish) -> Any:
        callbacks = self.callbacks_but(STOPPER, Logger)
        callbacks += [_StopAfter(rounds.n_rounds)] if rounds else []
        arguments = self.arguments | {"callbacks": callbacks}
        model = self._fit(without(self.params, STOPPING_PARAMS), arguments)
        finish(model)
        return model

    def cross_validate(self, fit: Callable[[Any, Any, dict[str, Any]], Result]) -> Result:
        """The folds get their own thread, as their silence would last for all later trainings."""
        is_abandoned = Event()

        def end_if_abandoned(env: Any) -> None:
            if is_abandoned.is_set():
                raise KeyboardInterrupt

        arguments = only(
            self.arguments, ["feature_name", "categorical_feature", "init_score", "init_model"]
        )
        arguments["callbacks"] = self.callbacks_for_folds(*_REPORTERS, also=[end_if_abandoned])
        estimator = self.plain_type(**without(self.params, ["verbose"]) | {"verbosity": -1})
        with ThreadPoolExecutor(1) as thread:
            try:
                job = thread.submit(copy_context().run, fit, estimator, self.training.X, arguments)
                return job.result()
            finally:
                is_abandoned.set()

    def scorable(self, rows: LabelledRows) -> Any:
        has_offset = rows.offset is not None and np.any(rows.offset)
        return lgb.Dataset(rows.X, init_score=rows.offset) if has_offset else rows.X


class _StopAfter:
    """Unlike `n_estimators`, this also holds where one of its many aliases is set."""

    order = 100  # After the user's callbacks, so that they see the last round too.

    def __init__(self, n_rounds: int) -> None:
        self._n_rounds = n_rounds

    def __call__(self, env: Any) -> None:
        if env.iteration + 1 - env.begin_iteration == self._n_rounds:
            last = env.model.current_iteration() - 1
            raise lgb.callback.EarlyStopException(last, env.evaluation_result_list)
