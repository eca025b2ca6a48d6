"""The ways to choose a round and a cut, replayed on a training's scores by the library's code."""

import warnings
from functools import cache, partial
from typing import NamedTuple

import numpy as np

import boostmetrics.lightgbm
import boostmetrics.xgboost
from benchmarks.quality.decisions_training import Training, fit, split
from boostmetrics import Cost, assess_threshold, at_threshold, threshold_curve
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._thresholds.tuned import Tuned
from boostmetrics._training.eval_sets import tune_round
from boostmetrics._training.stopping import Stopper

OBJECTIVES = {"MCC": "mcc", "F1": "f1", "savings": Cost(fp=1, fn=10)}
PATIENCES = 20, 50
N_RESAMPLES = 40  # Enough, since only the mean over hundreds of assessments is shown.


class Recipe(NamedTuple):
    label: str
    stop_on: str
    cut: str


RECIPES = {
    "half": Recipe("Logloss, cut at 0.5", "logloss", "half"),
    "logloss": Recipe("Logloss, exact cut", "logloss", "exact"),
    "logloss smooth": Recipe("Logloss, smooth cut", "logloss", "smooth"),
    "precision": Recipe("Average precision, exact cut", "average precision", "exact"),
    "exact": Recipe("Exact", "objective", "exact"),
    "smooth": Recipe("Smooth", "objective", "smooth"),
}


class Outcome(NamedTuple):
    objective: str
    recipe: str
    patience: int
    n_rounds: int
    threshold: float
    test: float
    logged: float
    assessed: float  # NaN where it is not shown.


def replay(training: Training) -> list[Outcome]:
    y_valid, y_test, valid_scores, test_scores = training

    @cache
    def tuned(objective: str, smooth: bool, index: int) -> Tuned:
        rows = read_rows(y_valid, valid_scores[index], None, None)[0]
        return tune_round(rows, read_choice(OBJECTIVES[objective], smooth), n_jobs=1)

    @cache
    def host_merit(metric: str, index: int) -> float:
        scores = valid_scores[index].astype(float)
        if metric == "logloss":
            return np.log(np.where(y_valid, scores, 1 - scores).clip(min=1e-15)).mean()
        return threshold_curve(y_valid, scores).average_precision

    def best_index(objective: str, recipe: Recipe, patience: int) -> int:
        on_objective = recipe.stop_on == "objective"
        smooth = on_objective and recipe.cut == "smooth"
        stopper = Stopper(smooth)
        for index in range(len(valid_scores)):
            this_round = tuned(objective, smooth, index)
            if not on_objective:
                this_round = this_round._replace(merit=host_merit(recipe.stop_on, index))
            stopper.add(this_round)
            if stopper.rounds_without_progress >= patience:
                break
        return stopper.best_index

    @cache
    def assessed(smooth: bool, index: int) -> float:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The estimate is unreliable")  # Few positives.
            return assess_threshold(
                y_valid, valid_scores[index], smooth=smooth, n_resamples=N_RESAMPLES, random_state=0
            ).expected_mcc

    def outcome(objective: str, name: str, patience: int) -> Outcome:
        recipe = RECIPES[name]
        index, smooth = best_index(objective, recipe, patience), recipe.cut == "smooth"
        threshold = 0.5 if recipe.cut == "half" else tuned(objective, smooth, index).point.threshold
        measure = partial(at_threshold, threshold=threshold, objective=OBJECTIVES[objective])
        is_assessed = objective == "MCC" and recipe.stop_on == "objective"
        return Outcome(
            *(objective, name, patience, index + 1, threshold),
            test=measure(y_test, test_scores[index]).value,
            logged=measure(y_valid, valid_scores[index]).value,
            assessed=assessed(smooth, index) if is_assessed else np.nan,
        )

    return [
        outcome(objective, name, patience)
        for objective in OBJECTIVES
        for name in RECIPES
        for patience in PATIENCES
    ]


def check_replay(name: str, setting: str, seed: int, outcome: Outcome) -> None:
    """A real training with the logger must keep the same round and cut."""
    host = boostmetrics.xgboost if setting == "XGBoost" else boostmetrics.lightgbm
    metric = host.ThresholdMetric(OBJECTIVES[outcome.objective], smooth=outcome.recipe == "smooth")
    log = host.ThresholdLogger(early_stopping_rounds=outcome.patience, period=0)
    train, valid, _ = split(name, seed)
    fit(setting, train, valid, metric, [log])
    if (log.best_n_rounds, log.best.threshold) != (outcome.n_rounds, outcome.threshold):
        raise RuntimeError(
            f"{setting} on {name} kept {log.best_n_rounds} rounds and {log.best}, but the replay "
            f"gave {outcome}."
        )
