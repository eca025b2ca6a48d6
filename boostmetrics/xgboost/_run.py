"""What a training under `xgb.train` or `xgb.cv` adds to the shared `Run`."""

import re
from typing import Any, NamedTuple

import numpy as np
import xgboost as xgb

from .._core.scores import sample_of
from .._core.warnings import warn
from .._serving.lookup import find_rule
from .._serving.record import Record
from .._training import mailbox, matching
from .._training.logger import Logger
from .._training.mailbox import Reading
from .._training.matching import Entry, Log
from .._training.metric import altered_scores_error
from .._training.offsets import varies_by_row
from .._training.run import MissingMetricError, Run
from . import _host
from ._bins import is_binned, warn_if_binned
from ._booster import (
    Kind,
    Snapshot,
    copy_of,
    first,
    first_rounds,
    has_categories,
    is_training_set,
    kind_of,
    margins_of,
    matrix_for,
    missing_of,
    probe_rows,
    restore_categories,
    softmax_error,
)
from ._collective import current_cluster
from ._frames import Training, folds_of
from ._metric import eval_set_of, size_of

_HELD_OUT = "test"  # What xgb.cv calls each fold's held-out rows.


class Scale(NamedTuple):
    """Which scores the metric gets."""

    margin: bool = False
    offset: bool = False


class XGBoostRun(Run):
    def __init__(self, logger: Logger) -> None:
        super().__init__(logger)
        self.evals_log: Any = {}
        self.training: Training | None = None
        self._size_read = 0

    def read_round(self, model: Any) -> None:
        self._size_read = size_of(self.evals_log)
        log = {
            name: [
                # A name that was logged twice has two values. `cv` logs (mean, spread).
                Entry(metric, value[0] if isinstance(value, tuple) else value)
                for metric, values in metrics.items()
                for value in values[len(self.history) :]
            ]
            for name, metrics in self.evals_log.items()
        }
        self._read(model, log, mailbox.collect(self.evals_log, self.seen))

    def end(self, grown: Any, model: Any) -> Any:
        """The model to return. `model` is `grown`, unless another callback has sliced it."""
        # A callback that stops the training hides that round from those after it.
        if size_of(self.evals_log) > self._size_read:
            self.read_round(grown)
        if not self.history:
            return model
        self._warn_if_minimised(grown)
        kept = self.history.best_index if self.keeps_best else self._chosen_by_host(model)
        model = self._hand_over(grown, model)
        self.finish(kept)
        return model

    def _read(self, model: Any, log: Log, readings: list[Reading]) -> None:
        raise NotImplementedError

    def _hand_over(self, grown: Any, model: Any) -> Any:
        return model

    def _begin(self, booster: xgb.Booster, reading: Reading, rows: xgb.DMatrix | None) -> None:
        self.kind, self.probe = kind_of(booster), probe_rows(booster.num_features())
        if self.kind.n_classes > len(reading.tuned.point.labels):  # The metric got class numbers.
            raise softmax_error()
        self.history.rounds_before = booster.num_boosted_rounds() - 1
        try:
            if rows is not None and self.training and self.training.sets:
                _refuse_unlike_rows(rows, self.training.dtrain)
            scale, fault = _scale_of(booster, reading, rows, self.kind), None
        except ValueError as error:
            scale, fault = Scale(), error
        self.scale = _agree(scale, fault)
        self.on_margins = self.scale.margin

    def _mark_best(self, model: Any) -> None:
        best_iteration, best_score = self.history.best_n_rounds - 1, self.history.best.value
        model.set_attr(best_iteration=str(best_iteration), best_score=str(best_score))

    def _chosen_by_host(self, model: Any) -> int:
        """The index of the round that another stopper chose, if there was one, or else the last."""
        chosen = model.attr("best_iteration")
        return len(self.history) - 1 if chosen is None else int(chosen) - self.history.rounds_before

    def _warn_if_minimised(self, model: Any) -> None:
        """As under maximize=False, or in a release whose frames cannot be read."""
        # Under `cv`, XGBoost 2 stores the text of a tuple that starts with the score.
        score = re.search(r"(?<![\w.])-?\d[\d.e-]*", model.attr("best_score") or "")
        watched_by_host = [*self.evals_log.values()][-1]
        ours = {reading.name for reading in mailbox.collect(self.evals_log)}
        for metric in (ours | {self.history.metric}) & watched_by_host.keys():
            values = [v[0] if isinstance(v, tuple) else v for v in watched_by_host[metric]]
            if score and float(score[0]) == min(values) < max(values):
                warn(
                    f"XGBoost's own early stopping took the round with the lowest {metric} for the "
                    "best. Remove its early_stopping_rounds and pass "
                    "ThresholdLogger(early_stopping_rounds=...), or pass maximize=True."
                )


class SetsRun(XGBoostRun):
    """Under `xgb.train`, which the estimators call too."""

    _best: Snapshot | None = None

    def _read(self, model: xgb.Booster, log: Log, readings: list[Reading]) -> None:
        try:
            matched = self.match(log, matching.deal(readings, log))
        except MissingMetricError:
            if not readings and kind_of(model).objective.startswith("rank:"):
                raise _ranker_error() from None
            raise
        history, watched = self.history, matched[self.history.watched]
        is_estimator = not isinstance(watched.source(), xgb.DMatrix)
        if not history:
            self._rows: Any = None if is_estimator else watched.source()
            if training := self.training:
                self._rows = training.sets[history.watched]
                self.check_watched(is_training_set(model, self._rows, training.dtrain))
            self._begin(model, watched, self._rows)
            categories, missing = has_categories(model), missing_of(self._rows)
            self._record = Record(history.watched, categories=categories, missing=missing)
        if self._rows is None and watched.setup.on_margins:  # Only the scores can tell, in time.
            self.scale, self.on_margins = self.scale._replace(margin=True), True
        self.add_round(matched)
        self.note_round(self._record, history.n_rounds, margins_of(model, self.probe))
        if self.keeps_best:
            if self.is_at_best and not self.kind.can_be_sliced:
                self._best = Snapshot.of(model)
        elif is_estimator and self.kind.drops_trees and model.attr("best_iteration") is not None:
            raise ValueError(
                "XGBoost's early stopping makes a DART estimator predict with trees that later "
                "rounds have changed, and no threshold fits those. Remove it, and pass "
                "ThresholdLogger(early_stopping_rounds=...), which keeps a copy of the best round."
            )

    def _hand_over(self, grown: xgb.Booster, model: xgb.Booster) -> xgb.Booster:
        if self.keeps_best:
            best, n_rounds = self._best, self.history.best_n_rounds
            model = copy_of(grown, best) if best else first_rounds(grown, n_rounds)
            self._mark_best(model)
        elif model is not grown:
            restore_categories(model, grown)
        # Only one worker's model is returned, and that worker may have seen no validation row.
        self._record.margin, self._record.offset = _agree(self.scale, None)
        self._last_check(model)
        _host.store(model, self._record)
        return model

    def _last_check(self, model: xgb.Booster) -> None:
        """Predict the raw validation rows if they can be reached. Bins would repeat the log."""
        rows, training, watched = self._rows, self.training, self.history.watched
        if is_binned(rows):
            if not (training and watched in training.raw_sets):
                return None if self.kind.linear else warn_if_binned(model, rows)
            rows = matrix_for(training.estimator, training.raw_sets[watched])
            if self._record.offset:
                rows.set_base_margin(self._rows.get_base_margin().reshape(rows.num_row(), -1))
        try:
            rule = find_rule(_host, model, self._record)
        except ValueError:  # Another callback has changed the model, and `predict` will refuse it.
            return
        if rows is not None:
            options: Any = {"output_margin": rule.record.margin, "validate_features": False}
            options["iteration_range"] = first(model, rule.n_rounds)
            scores = copy_of(model).predict(rows, **options)
            kept = self.history.rounds.index(rule.n_rounds)
            self.retune_if_counts_differ(
                rule, kept, eval_set_of(self._rows, scores), current_cluster()
            )


class FoldsRun(XGBoostRun):
    """Under `xgb.cv`."""

    def _read(self, model: Any, log: Log, readings: list[Reading]) -> None:
        folds = folds_of(model)
        by_fold = [[r for r in readings if r.source() is rows] for _, rows in folds]
        reading = self.match_folds(_HELD_OUT, log.get(_HELD_OUT, ()), by_fold)
        if not self.history:
            booster, rows = folds[-1]
            self._begin(booster, reading, rows)
        held_out = [
            eval_set_of(rows, booster.predict(rows, output_margin=self.scale.margin))
            for booster, rows in folds
        ]
        self.add_pooled_round(held_out, reading)
        if self.is_out_of_patience:  # xgb.cv cuts its table at this attribute.
            self._mark_best(model)


def _refuse_unlike_rows(rows: xgb.DMatrix, dtrain: xgb.DMatrix) -> None:
    """XGBoost scores a validation set without complaint where the model lacks some of its input."""
    if not (rows.num_row() and dtrain.num_row()):  # As on a worker with an empty shard.
        return
    offsets = dtrain.get_base_margin().reshape(dtrain.num_row(), -1)
    if not rows.get_base_margin().size and varies_by_row(offsets):
        raise ValueError(
            "The training rows have a base_margin and the validation set has none, so its scores "
            "lack that part of the model. Give it one too, with DMatrix(base_margin=...) or "
            "base_margin_eval_set=. If you mean to predict without it, train without the logger, "
            "and attach the best_threshold of the validation scores."
        )
    # A sparse file does not show its last columns if they are empty.
    is_dense = rows.num_nonmissing() > rows.num_row() * rows.num_col() / 2
    if rows.num_col() < dtrain.num_col() and is_dense:
        raise ValueError(
            f"The validation set has {rows.num_col()} columns, but the training rows have "
            f"{dtrain.num_col()}. Pass the same columns."
        )


def _scale_of(
    booster: xgb.Booster, reading: Reading, rows: xgb.DMatrix | None, kind: Kind
) -> Scale:
    """What the first round's reading proves. False also stands for "not known"."""
    if rows is None or len(reading.sample) == 0:
        return Scale(reading.setup.on_margins)
    for margin in reading.setup.on_margins, False, True:  # These come from the booster's cache.
        if np.array_equal(sample_of(booster.predict(rows, output_margin=margin)), reading.sample):
            return Scale(margin or kind.gives_margins, rows.get_base_margin().size > 0)
    raise altered_scores_error()


def _agree(scale: Scale, fault: Exception | None) -> Scale:
    if cluster := current_cluster():
        return Scale(*map(bool, cluster.raise_together(fault, *scale)))
    if fault:
        raise fault
    return scale


def _ranker_error() -> ValueError:
    return ValueError(
        "ThresholdLogger found no threshold metric for this ranking model. XGBRanker measures each "
        "query group apart and logs the mean, so no one threshold stands behind it. Use "
        "XGBClassifier, or xgb.train with custom_metric=mcc_eval."
    )
