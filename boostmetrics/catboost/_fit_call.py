"""Reading a call of `CatBoostClassifier.fit`, and training for it."""

import copy
import json
import os
from collections.abc import Callable
from typing import Any

import catboost as cb
import numpy as np

from .._core.options import as_list, only, without
from .._drop_in.call import Finish, FitCall, Result, Rounds, Stopping
from .._drop_in.rows import LabelledRows
from .._training.logger import Logger
from .._training.metric import Metric
from .._types import Array, Label
from . import _host
from ._fit import FEATURE_KINDS, STOPPING_PARAMS, class_order
from ._frames import restate_stopping
from ._logged import attach_logged_round
from ._logger import ThresholdLogger
from ._metric import MCCMetric

_DEFAULT_WAIT = 20
_NEVER = 2**30


class CatBoostFit(FitCall):
    HOST = _host
    DEFAULT_METRIC = MCCMetric(smooth=True)
    LOGGER = ThresholdLogger

    def __init__(self, estimator: Any, *positional: Any, **keywords: Any) -> None:
        super().__init__(estimator, *positional, **keywords)
        if self.params.get("eval_fraction") and self.arguments.get("eval_set") is None:
            self._hold_out_fraction()
        given = self.arguments.get
        X = self._opened(given("X"))
        rows = LabelledRows(X, *map(given, ("y", "sample_weight", "baseline")))
        self.training = self._with_classes(_rows_of(X) if isinstance(X, cb.Pool) else rows)

        eval_set = given("eval_set")
        sets = [
            each
            for each in (eval_set if isinstance(eval_set, list) else [eval_set])
            if each is not None
        ]
        names = [f"validation_{at}" for at in range(len(sets))] if len(sets) > 1 else ["validation"]
        self.sets = {
            name: self._with_classes(_rows_of(self._opened(each)))
            for name, each in zip(names, sets, strict=False)
        }
        self.metrics = as_list(self.params.get("eval_metric"))
        self.callbacks = as_list(given("callbacks"))
        self.takes_logger = not self.other_metrics and self._can_run_our_metric()

        self._options = self.params | only(self.arguments, self.arguments)
        self._keeps_best = self._options.get("use_best_model", bool(sets))
        self._patience = _patience_in(self._options)
        patience = self._patience or (self._keeps_best and _NEVER)
        self.stopping = Stopping(patience) if patience else None
        self.stops_on_other_metric = bool(self.stopping and self.other_metrics)

    def _can_run_our_metric(self) -> bool:
        """Not on a GPU, nor where two classes have a score each."""
        loss = str(self.params.get("loss_function", self.params.get("objective")))
        has_two_scores = loss.startswith("MultiClass") and len(np.unique(self.training.y)) == 2
        return self.params.get("task_type") != "GPU" and not has_two_scores

    def _opened(self, rows: Any) -> Any:
        if not isinstance(rows, str | os.PathLike):
            return rows
        return cb.Pool(rows, column_description=self.arguments.get("column_description"))

    def _hold_out_fraction(self) -> None:
        """Make CatBoost's own split here, where its validation rows can be reached."""
        given, pool = self.arguments.get, self._opened(self.arguments["X"])
        if not isinstance(pool, cb.Pool):
            kinds = only(self.params, FEATURE_KINDS) | only(self.arguments, FEATURE_KINDS)
            per_row = {"weight": given("sample_weight"), "baseline": given("baseline")}
            pool = cb.Pool(pool, given("y"), **per_row, **kinds)
        is_in_time, share = self.params.get("has_time", False), self.params["eval_fraction"]
        train, held_out = pool.train_eval_split(is_in_time, True, share, True)
        others = without(self.arguments, ["y", "sample_weight", "baseline", *FEATURE_KINDS])
        self.arguments = others | {"X": train, "eval_set": held_out}
        self.params = without(self.params, ["eval_fraction"])

    def _with_classes(self, rows: LabelledRows) -> LabelledRows:
        if (border := self.params.get("target_border")) is None:
            return rows
        return rows._replace(y=(np.asarray(rows.y, np.float32) > border).astype(int))

    def train_logged(self, metric: Metric, logger: Logger) -> Any:
        params, arguments = self._without_stopping()
        if self._patience and self._options.get("metric_period", 1) > 1:
            params["early_stopping_rounds"] = _NEVER  # So that CatBoost still measures each round.
        ours: dict[str, Any] = {"callbacks": self.callbacks_with(logger)}
        model = self._fit({"eval_metric": metric} | params, arguments | ours)
        if not logger.history and self._options.get("save_snapshot"):
            # The snapshot was complete, so no round ran. It does not hold the round to keep.
            ours["save_snapshot"] = False
            model = self._fit({"eval_metric": metric} | params, arguments | ours)
        attach_logged_round(model, logger)  # type: ignore[arg-type]
        self._restate_stopping(model)
        if logger.early_stopping_rounds is None:
            return model
        # Users read `best_iteration_` as the round that was kept. A copy reads the log anew.
        history, log = logger._latest, json.loads(model.get_metadata()["training"])
        log["metrics"]["best_iteration"] = history.best_n_rounds - history.rounds_before - 1
        model.get_metadata()["training"] = json.dumps(log)
        return model.copy()

    def train_as_given(self, finish: Finish) -> Any:
        params = self.params if self.other_metrics else without(self.params, ["eval_metric"])
        model = self._fit(params, self.arguments)
        finish(model)
        return model

    def train_rounds(self, rounds: Rounds | None, finish: Finish) -> Any:
        params, arguments = self._without_stopping()
        callbacks = self.callbacks_but(Logger)
        if rounds:  # The automatic rate depends on the rows, so the folds' rounds need the folds'.
            params = without(params, ["eta"]) | {"learning_rate": rounds.like.learning_rate_}
            params["use_best_model"] = False
            callbacks.append(_StopAfter(rounds.n_rounds))
        params = params if self.other_metrics else without(params, ["eval_metric"])
        model = self._fit(params, arguments | {"callbacks": callbacks or None})
        self._restate_stopping(model)
        finish(model)
        return model

    def _restate_stopping(self, model: Any) -> None:
        p_value = self._options.get("od_pval", 0)
        restate_stopping(model, self._patience, p_value, keeps_metric=bool(self.other_metrics))

    def _without_stopping(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`use_best_model=False` stays, since the automatic learning rate depends on it."""
        names = [*STOPPING_PARAMS, *(["use_best_model"] if self._keeps_best else [])]
        return without(self.params, names), without(self.arguments, names)

    def cross_validate(self, fit: Callable[[Any, Any, dict[str, Any]], Result]) -> Result:
        labels = np.asarray(self.training.y)
        if labels.dtype.kind == "f" and ((labels > 0) & (labels < 1)).any():
            raise ValueError(
                "y has soft or continuous labels, and a threshold is tuned on classes. Pass an "
                "eval_set whose labels are 0 and 1."
            )
        if isinstance(self.training.X, cb.Pool) and np.any(self.training.offset):
            raise ValueError(
                "The held-out rows of a Pool keep its baseline, which new rows may not have. Pass "
                "an eval_set, or pass the rows as arrays with baseline=."
            )
        if isinstance(self.training.X, cb.Pool) and self.training.X.get_group_id_hash() is not None:
            raise ValueError(
                "Shuffled folds would split the groups of this Pool. Pass an eval_set."
            )
        estimator, X = self.plain_type(**without(self.params, ["target_border"])), self.training.X
        arguments = only(self.arguments, [*FEATURE_KINDS, "baseline", "init_model"])
        arguments["callbacks"] = self.callbacks_for_folds()
        # CatBoost can resume a live model's own training once, which is for the last model to do.
        if "init_model" in arguments:
            arguments["init_model"] = copy.copy(arguments["init_model"])
        return fit(estimator, _Sliceable(X) if isinstance(X, cb.Pool) else X, arguments)

    def table_of(self, X: Any) -> Any:
        try:
            return X.get_features() if isinstance(X, cb.Pool) else X
        except cb.CatBoostError:  # It shows only plain numbers.
            return None

    def classes_in(self, y: Array) -> list[Label]:
        return class_order(self.params, y)

    def scorable(self, rows: LabelledRows) -> Any:
        return rows.X  # Only a Pool can have a baseline.


def _rows_of(given: Any) -> LabelledRows:
    if isinstance(given, tuple) and len(given) == 2:
        return LabelledRows(*given)
    if not isinstance(given, cb.Pool):
        raise cb.CatBoostError(
            f"An eval_set must be (X, y), a Pool or a path, but got {type(given).__name__}."
        )
    weights, baseline = np.asarray(given.get_weight()), given.get_baseline()
    return LabelledRows(
        given,
        given.get_label(),
        None if (weights == 1).all() else weights,
        baseline if np.size(baseline) else None,
    )


def _patience_in(options: dict[str, Any]) -> int | None:
    """Under `od_pval`, CatBoost waits `od_wait` rounds too, after a test that we do not make."""
    if options.get("early_stopping_rounds") is not None:
        return max(int(options["early_stopping_rounds"]), 1)
    is_counting = options.get("od_type", "Iter" if "od_wait" in options else None) == "Iter"
    is_asked = is_counting or options.get("od_pval", 0) > 0
    return max(int(options.get("od_wait", _DEFAULT_WAIT)), 1) if is_asked else None


class _StopAfter:
    """A lower `iterations` would change other automatic parameters."""

    def __init__(self, n_rounds: int) -> None:
        self._n_rounds = n_rounds

    def after_iteration(self, info: Any) -> bool:
        return bool(info.iteration < self._n_rounds)


class _Sliceable:
    """A Pool that scikit-learn can split into folds."""

    def __init__(self, pool: cb.Pool) -> None:
        self._pool, self.shape = pool, pool.shape

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, rows: Array | tuple[Array, Any]) -> cb.Pool:
        return self._pool.slice(rows[0] if isinstance(rows, tuple) else rows)


class SelectionFit(CatBoostFit):
    """For the model that `select_features` has trained already, and that needs only its cut."""

    def __init__(self, model: Any, arguments: dict[str, Any], eliminated: list[int]) -> None:
        super().__init__(model, **only(arguments, ["X", "y", "eval_set"]))
        self._model, self.takes_logger = model, False
        self.params["ignored_features"] = [*self.params.get("ignored_features", ()), *eliminated]
        self.stopping = None

    def train_as_given(self, finish: Finish) -> Any:
        finish(self._model)
        return self._model

    def train_rounds(self, rounds: Rounds | None, finish: Finish) -> Any:
        return self.train_as_given(finish)
