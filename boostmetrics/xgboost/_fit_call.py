"""Reading a call of `XGBClassifier.fit`, and training for it."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import xgboost as xgb

from .._core.options import as_list, entry_of, only
from .._drop_in.call import Finish, FitCall, Result, Rounds, Stopping
from .._drop_in.rows import LabelledRows
from .._training.logger import Logger
from .._training.metric import Metric
from . import _host
from ._booster import RECORD_ATTRIBUTE, matrix_for
from ._frames import min_delta_of
from ._logger import ThresholdLogger
from ._metric import MCCMetric

_STOPPER = xgb.callback.EarlyStopping
_SOFTMAX = "multi:softmax"


class XGBoostFit(FitCall):
    HOST = _host
    DEFAULT_METRIC = MCCMetric(smooth=True)
    LOGGER = ThresholdLogger

    def __init__(self, estimator: Any, *positional: Any, **keywords: Any) -> None:
        super().__init__(estimator, *positional, **keywords)
        params, given = self.params, self.arguments.get
        self.training = LabelledRows(*map(given, ("X", "y", "sample_weight", "base_margin")))
        weights, offsets = given("sample_weight_eval_set"), given("base_margin_eval_set")
        self.sets = {
            f"validation_{at}": LabelledRows(X, y, entry_of(weights, at), entry_of(offsets, at))
            for at, (X, y) in enumerate(given("eval_set") or ())
        }
        self.metrics, self.callbacks = as_list(params["eval_metric"]), as_list(params["callbacks"])
        self.margin = callable(params["objective"]) or params["objective"] == _SOFTMAX or None

        stoppers = [each for each in self.callbacks if isinstance(each, _STOPPER)]
        if params["early_stopping_rounds"]:
            stoppers.append(_STOPPER(rounds=params["early_stopping_rounds"]))
        stoppings = [Stopping(max(s.rounds, 1), min_delta_of(s), s.data) for s in stoppers]
        self.stopping = min(stoppings, key=lambda each: each.patience, default=None)
        self._stoppers = stoppers
        self.stops_on_other_metric = not all(map(self._follows_ours, stoppers))

    def _follows_ours(self, stopper: xgb.callback.EarlyStopping) -> bool:
        """XGBoost follows the last metric in its log, where functions come after built-in ones."""
        if stopper.metric_name is not None:
            names = [*map(_name_of, self.other_metrics)]
            ours = [each.__name__ for each in self.own_metrics or [self.DEFAULT_METRIC]]
            return stopper.metric_name in ours and stopper.metric_name not in names
        logged = sorted(self.metrics, key=callable)
        return not logged or isinstance(logged[-1], Metric)

    def train_logged(self, metric: Metric, logger: Logger) -> Any:
        functions = [each for each in self.metrics if callable(each)]
        functions += [] if self.own_metrics else [metric]
        stoppers = map(self._pinned, self._stoppers) if self.stops_on_other_metric else ()
        params = self.params | {
            "early_stopping_rounds": None,
            "callbacks": [*self.callbacks_with(logger, _STOPPER), *stoppers],
            "eval_metric": functions[0] if len(functions) == 1 else functions,
        }
        # Both objectives grow the same trees, but only this one gives the metric probabilities.
        is_softmax = params["objective"] == _SOFTMAX
        model = self.own_type(**params | ({"objective": "multi:softprob"} if is_softmax else {}))
        if built_in := [each for each in self.metrics if not callable(each)]:
            # Before XGBoost 3.1, the parameter cannot hold both kinds of metric.
            model.kwargs = getattr(model, "kwargs", {}) | {"eval_metric": built_in}
        self.plain_type.fit(model, **self.arguments)
        if is_softmax:
            model.objective = _SOFTMAX
            model.get_booster().set_param("objective", _SOFTMAX)
            model.get_booster().set_attr(**{RECORD_ATTRIBUTE: None})
        return model

    def _pinned(self, stopper: xgb.callback.EarlyStopping) -> xgb.callback.EarlyStopping:
        """A copy that names its metric, since ours is about to come last in the log."""
        pinned = copy.deepcopy(stopper)
        pinned.metric_name = stopper.metric_name or _name_of(sorted(self.metrics, key=callable)[-1])
        return pinned

    def train_as_given(self, finish: Finish) -> Any:
        # A stopper remembers its best score, and would end a second fit at once.
        fresh = [copy.deepcopy(c) if isinstance(c, _STOPPER) else c for c in self.callbacks]
        return self._fit_and_finish(self.params, fresh, finish)

    def train_rounds(self, rounds: Rounds | None, finish: Finish) -> Any:
        params = self.params | {"early_stopping_rounds": None}
        params |= {"n_estimators": rounds.n_rounds} if rounds else {}
        model = self._fit_and_finish(params, self.callbacks_but(_STOPPER, Logger), finish)
        if rounds:  # Programs that stop early go on to read these.
            booster = model.get_booster()
            booster.best_iteration = booster.num_boosted_rounds() - 1
            booster.best_score = model.point_.value
        return model

    def _fit_and_finish(self, params: dict[str, Any], callbacks: list[Any], finish: Finish) -> Any:
        last = _Finishing(self.plain_type(**params), finish)
        return self._fit(params | {"callbacks": [*callbacks, last]}, self.arguments)

    def cross_validate(self, fit: Callable[[Any, Any, dict[str, Any]], Result]) -> Result:
        classes = np.unique(np.asarray(self.training.y))
        if classes.tolist() != [*range(len(classes))]:
            # The folds would recode these labels. XGBoost's own error should not wait for them.
            self.plain_type().fit(self.training.X, self.training.y)
        self.training = self.training._replace(y=np.asarray(self.training.y).astype(int))
        callbacks = list(self.callbacks_for_folds(xgb.callback.EvaluationMonitor))
        quiet = {"verbosity": 0, "callbacks": callbacks}
        arguments = only(self.arguments, ["base_margin", "xgb_model", "feature_weights"])
        return fit(self.plain_type(**self.params | quiet), self.training.X, arguments)

    def scorable(self, rows: LabelledRows) -> Any:
        if rows.offset is None:
            return rows.X  # So that its columns are checked, which a matrix's are not.
        matrix = matrix_for(self.plain_type(**self.params), rows.X)
        matrix.set_base_margin(rows.offset)
        return matrix


def _name_of(metric: Any) -> str:
    return str(getattr(metric, "__name__", metric))


class _Finishing(xgb.callback.TrainingCallback):
    """Stores the threshold before XGBoost's `fit` returns, which is when autologging saves."""

    def __init__(self, estimator: Any, finish: Finish) -> None:
        self._estimator, self._finish = estimator, finish

    def after_training(self, model: Any) -> Any:
        self._estimator.load_model(model.save_raw())
        self._finish(self._estimator)
        model.set_attr(**{RECORD_ATTRIBUTE: _host.load(self._estimator)})
        return model
