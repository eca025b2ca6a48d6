"""The logger as an XGBoost callback."""

from typing import Any

import xgboost as xgb
from xgboost import collective

from .._training.logger import Logger
from .._training.slips import for_own_host
from ._frames import calling_training
from ._metric import begin_round
from ._run import FoldsRun, SetsRun, XGBoostRun


class ThresholdLogger(Logger, xgb.callback.TrainingCallback):
    """Log the tuned threshold of each round, leave it on the model, and stop on the metric.

    It needs a `ThresholdMetric`, such as `mcc_eval`. Under `xgb.cv` it pools the folds' held-out
    scores. With a smooth metric, it chooses the round by the mean over recent rounds.

    Parameters
    ----------
    early_stopping_rounds : int, optional
        Stop after this many rounds in which neither the metric nor the probabilities improve.
        The model is cut to the metric's best round. By default the logger only records.
    min_delta : float
        By how much a round must beat the best one to replace it.
    dataset : str, optional
        The evaluation set to watch. By default the last validation set.
    period : int
        Print every this many rounds; 0 prints nothing.
    metric : str, optional
        The logged name of the metric to follow, such as ``"F1"``, if there are several.
    logger : logging.Logger, optional
        It gets the lines, at level INFO, in place of the screen.

    Examples
    --------
    >>> import xgboost as xgb
    >>> import numpy as np
    >>> from boostmetrics.xgboost import mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (xgb.DMatrix(part, part > 17) for part in (x[:300], x[300:]))
    >>> log = ThresholdLogger(early_stopping_rounds=3, period=0)
    >>> model = xgb.train(
    ...     {"objective": "binary:logistic"}, train, 100, evals=[(valid, "valid")],
    ...     custom_metric=mcc_eval, callbacks=[log], verbose_eval=False,
    ... )
    >>> log.best.mcc, log.best_n_rounds, len(log.history["valid"])
    (1.0, 1, 4)
    """

    _HOW_TO_PASS_SETS = 'Pass evals=[(dvalid, "valid")], or eval_set= to an estimator\'s fit.'
    _HOW_TO_PASS_METRIC = "Pass custom_metric=mcc_eval, or eval_metric=mcc_eval to an estimator."

    def before_training(self, model: Any) -> Any:
        run = SetsRun(self) if isinstance(model, xgb.Booster) else FoldsRun(self)
        self._running.by_model[model] = run
        # A continued model brings its old best round along, and an estimator would stop there.
        model.set_attr(best_iteration=None, best_score=None)
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        run: XGBoostRun = self._running.by_model[model]
        run.evals_log = evals_log
        if epoch == 0 and (training := calling_training()):
            run.training = training._replace(booster=None)  # The run must not keep its model alive.
        begin_round(evals_log)
        return False

    @for_own_host
    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        run: XGBoostRun = self._running.by_model[model]
        run.read_round(model)
        return run.is_out_of_patience

    def after_training(self, model: Any) -> Any:
        running = self._running.by_model
        # An earlier callback may hand us a slice. The model that grew is then the latest begun.
        grown = model if model in running else list(running)[-1]
        return running.pop(grown).end(grown, model)

    def _show(self, line: str) -> None:
        if collective.get_rank() == 0:
            super()._show(line)

    def _print(self, line: str) -> None:
        collective.communicator_print(line)
