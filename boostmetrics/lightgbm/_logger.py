"""The logger as a LightGBM callback."""

from typing import Any

import lightgbm as lgb

from .._training.logger import Logger
from ._callbacks import calling_wrapper, prepare_for_logger
from ._run import FoldsRun, SetsRun


class ThresholdLogger(Logger):
    """Log the tuned threshold of each round, leave it on the model, and stop on the metric.

    It needs a `ThresholdMetric`, such as `mcc_eval`. Under `lgb.cv` it pools the folds' held-out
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
    >>> import lightgbm as lgb
    >>> import numpy as np
    >>> from boostmetrics.lightgbm import mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (lgb.Dataset(part, part[:, 0] > 17) for part in (x[:300], x[300:]))
    >>> log = ThresholdLogger(early_stopping_rounds=3, period=0)
    >>> model = lgb.train(
    ...     {"objective": "binary", "verbose": -1}, train, 100, valid_sets=[valid],
    ...     feval=mcc_eval, callbacks=[log],
    ... )
    >>> log.best.mcc, log.best_n_rounds, len(log.history["valid_0"])
    (1.0, 1, 4)
    """

    _HOW_TO_PASS_SETS = "Pass valid_sets=[dvalid], or an evaluation set to an estimator's fit."
    _HOW_TO_PASS_METRIC = "Pass feval=mcc_eval, or eval_metric=mcc_eval to an estimator's fit."

    # After LightGBM's printer (10) and recorder (20), which would miss the round that we stop on,
    # and before its stopper (30), which would hide that round from us. A property, because
    # LightGBM writes a default into the instance's dictionary.
    @property
    def order(self) -> int:
        prepare_for_logger()  # This is the only thing that LightGBM asks before it begins.
        return 29

    def __call__(self, env: Any, *as_metric: Any) -> None:
        if as_metric:
            self._refuse()
        running = self._running.by_model
        run = running.get(env.model)
        if run is None or env.iteration == env.begin_iteration:
            is_cv = isinstance(env.model, lgb.CVBooster)
            run = running[env.model] = (FoldsRun if is_cv else SetsRun)(self, env)
        run.follow(env)

    def _show(self, line: str) -> None:
        wrapper = calling_wrapper()
        if not (wrapper and wrapper.workers) or wrapper.workers.is_first:
            super()._show(line)
