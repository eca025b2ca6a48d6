"""The logger as a CatBoost callback."""

from typing import Any

from .._training.logger import Logger
from ._run import CatBoostRun, measured_fit


class ThresholdLogger(Logger):
    """Log the tuned threshold of each round, and stop on the metric.

    It needs a `ThresholdMetric`, such as `mcc_eval`, as the model's ``eval_metric``. CatBoost shows
    a callback no model, so call ``attach(model, log)`` after ``fit``. With a smooth metric, the
    logger chooses the round by the mean over recent rounds.

    Parameters
    ----------
    early_stopping_rounds : int, optional
        Stop after this many rounds in which neither the metric nor the probabilities improve.
        `attach` then cuts the model to the metric's best round. By default the logger only records.
    min_delta : float
        By how much a round must beat the best one to replace it.
    dataset : str, optional
        The evaluation set to watch, such as ``"validation_0"``. By default the last validation set.
    period : int
        Print every this many rounds; 0 prints nothing.
    metric : str, optional
        The logged name of the metric to follow. CatBoost takes only one, so it is never needed.
    logger : logging.Logger, optional
        It gets the lines, at level INFO, in place of the screen.

    Examples
    --------
    >>> from catboost import CatBoostClassifier
    >>> from boostmetrics.catboost import mcc_eval
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> log = ThresholdLogger(early_stopping_rounds=3, period=0)
    >>> model = CatBoostClassifier(eval_metric=mcc_eval, verbose=False, allow_writing_files=False)
    >>> model = model.fit(x[:300], y[:300], eval_set=(x[300:], y[300:]), callbacks=[log])
    >>> log.best.mcc, len(log.history["validation"]) - log.best_n_rounds
    (1.0, 3)
    """

    _HOW_TO_PASS_SETS = "Pass eval_set=(X_valid, y_valid) to fit."
    _HOW_TO_PASS_METRIC = "Give the model eval_metric=mcc_eval, from boostmetrics.catboost."

    _OWN_ATTRIBUTES = (*Logger._OWN_ATTRIBUTES, "_run")
    _run: CatBoostRun | None = None  # The latest, which has the validation rows for `attach`.

    def after_iteration(self, info: Any) -> bool:
        """Return whether the training is to go on."""
        # The metric's state for this training takes the place of the model, which is not shown.
        running, fit = self._running.by_model, measured_fit(info.metrics) or self
        if info.iteration == 1 or fit not in running:
            running[fit] = CatBoostRun(self)
        run: CatBoostRun = running[fit]
        self._run = run
        run.follow(info, fit)
        return not run.is_out_of_patience
