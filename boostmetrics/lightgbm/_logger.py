"""The logger as a LightGBM callback."""

from typing import Any

import lightgbm as lgb

from .._training.logger import Logger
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
        return 29

    def __call__(self, env: Any, *as_metric: Any) -> None:
        if as_metric:
            self._refuse()
        running = self._running.by_model
        if env.iteration == env.begin_iteration:
            is_cv = isinstance(env.model, lgb.CVBooster)
            running[env.model] = (FoldsRun if is_cv else SetsRun)(self, env)
            _refuse_several_machines(env.params)
        running[env.model].follow(env)


def _refuse_several_machines(params: dict[str, Any]) -> None:
    counts = [int(params.get(name) or 1) for name in ("num_machines", "num_machine")]
    for name in "machines", "workers", "nodes":
        machines = params.get(name) or []
        counts.append(len(machines.split(",") if isinstance(machines, str) else machines))
    if max(counts) > 1:
        raise ValueError(
            "ThresholdLogger cannot run in a distributed LightGBM training on several machines. "
            "LightGBM gives Python no way to combine the workers' rows, so each would tune its own "
            "threshold and stop at its own round. Train without the logger, then call "
            "best_threshold on the gathered validation scores."
        )
