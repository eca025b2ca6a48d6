"""The logger as a CatBoost callback."""

from collections.abc import Mapping
from typing import Any

from .._core.storage import read_number, reading
from .._training.logger import Logger
from .._training.slips import explain
from ._metric import FirstScores
from ._run import CatBoostRun, measuring_metric

_NEEDS_BRACKETS = "The logger was passed as a class. Add brackets, as in ThresholdLogger()."


class ThresholdLogger(Logger):
    """Log the tuned threshold of each round, and stop on the metric.

    It needs a `ThresholdMetric`, such as `mcc_eval`, as the model's ``eval_metric``. CatBoost shows
    a callback no model, so call ``attach(model, log)`` after ``fit``. With a smooth metric, the
    logger chooses the round by the mean over recent rounds.

    Parameters
    ----------
    early_stopping_rounds : int, optional
        Stop after this many rounds without a better one. `attach` then cuts the model to the best
        round; train with ``use_best_model=False``, so that its trees are still there. By default
        the logger does not stop, and `attach` keeps the rounds that CatBoost kept.
    min_delta : float
        By how much a round must beat the best one to replace it.
    dataset : str, optional
        The evaluation set to watch, such as ``"validation_0"``. By default the last one.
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

    _first_scores: Mapping[str, FirstScores] = {}  # By set, for the latest training.

    @explain(lambda first, *_, **__: None if isinstance(first, Logger) else _NEEDS_BRACKETS)
    def after_iteration(self, info: Any) -> bool:
        """Return whether the training is to go on."""
        # The training's copy of the metric takes the place of the model, which is not shown.
        running, metric = self._running.by_model, measuring_metric(info.metrics) or self
        if info.iteration == 1 or metric not in running:
            running[metric] = CatBoostRun(self)
        run: CatBoostRun = running[metric]
        run.follow(info, metric)
        self._first_scores = run.first_scores
        return not run.is_out_of_patience

    def __getstate__(self) -> dict[str, Any]:
        first_scores = {name: each._asdict() for name, each in self._first_scores.items()}
        return {**super().__getstate__(), "first_scores": first_scores}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        with reading("logger", state) as fields:
            self._first_scores = {
                name: FirstScores(read_number(each["mean"]), [*map(read_number, each["distinct"])])
                for name, each in fields["first_scores"].items()
            }
