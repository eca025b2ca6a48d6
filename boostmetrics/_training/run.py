"""One training as the logger follows it: its state, and the steps of each round."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from .._core.multiclass_point import Point
from .._core.point import OperatingPoint
from .._serving.record import Record, Round
from .._serving.rule import Rule
from . import mailbox, matching
from .cluster import Cluster
from .eval_sets import EvalSet, Setup, pooled
from .history import History
from .last_check import retuned
from .logger import Logger
from .mailbox import Reading
from .matching import Entry, Log, Readings
from .memory import Memory
from .metric import warn_of_training_set
from .stopping import Stopper

_TRAINING_NAME = re.compile(r"d?train(ing)?([_ ]?(set|data))?", re.IGNORECASE)
_TEST_NAME = re.compile(r"(?<![a-z])d?test(ing|set|data)?(?![a-z])", re.IGNORECASE)


class Run:
    """In each round an adapter calls `match` and `add_round`, or their forms for `cv`.

    It holds no model, since not every host shows one to a callback, or says when to let it go.
    """

    def __init__(self, logger: Logger) -> None:
        self.logger = logger
        self.history = logger._latest = History()
        self.seen = -1  # Readings up to this serial number belong to earlier rounds.
        self.on_margins = False  # Set by the adapter, which can ask the model.
        self.setup: Setup | None = None  # That of the watched set.
        self.least_rounds = 0  # The user wants the model to keep this many of the training's.
        self._stopper: Stopper | None = None
        self._pooled_memory = Memory()
        self._explained = -1  # The index of the best round when the log last said why it waits.

    def match(
        self, log: Log, readings: Readings, training: Collection[str] = ()
    ) -> dict[str, Reading]:
        """Each set's reading of the followed metric. The first round picks the set and the metric.

        `training` names the sets that the host knows to be its training rows.
        """
        history = self.history
        if not log:
            raise ValueError(
                f"ThresholdLogger needs an evaluation set. {self.logger._HOW_TO_PASS_SETS}"
            )
        if not history:
            watched = history.watched = choose_watched(list(log), self.logger.dataset, training)
            metric = matching.choose_metric(
                log[watched], readings[watched], self.logger._wanted_metric
            )
            if metric is None:
                raise self._missing_metric_error()
            history.metric = metric
        matched = {}
        for name, entries in log.items():
            reading = matching.find(history.metric, entries, readings[name])
            if reading is None:
                raise self._missing_metric_error()
            matched[name] = reading
        self.seen = mailbox.next_serial()
        return matched

    def match_folds(
        self, name: str, entries: Sequence[Entry], folds: Sequence[Sequence[Reading]]
    ) -> Reading:
        """The last fold's reading of the followed metric, given the folds' means that `cv` logs."""
        means = matching.mean_of_folds(folds)
        wanted = self.logger._wanted_metric
        if len(means) == 1 and wanted in (None, *(entry.metric for entry in entries[-1:])):
            # The pooled point is worked out anew, so a wrapper may log a lone metric as it likes.
            entries = [Entry(wanted or means[0].name, means[0].tuned.point.value)]
        own_names = [reading.name for reading in means]
        for metric in own_names:
            # LightGBM averages all values of one name, and so hides that there were two.
            is_merged = own_names.count(metric) > 1 and not matching.find(metric, entries, means)
            if is_merged and wanted in (None, metric) and metric in dict(entries):
                raise matching.repeated_name_error(metric)
        return self.match({name: entries}, {name: means})[name]

    def add_round(self, readings: Mapping[str, Reading], step: int | None = None) -> None:
        """Record a round, and see whether it is the best. `step` counts this training's rounds."""
        history, watched = self.history, readings[self.history.watched]
        points = {name: self._on_own_scale(each.tuned.point) for name, each in readings.items()}
        step = step or len(history) + 1
        self.setup = watched.setup
        self._stopper = self._stopper or Stopper(watched.setup.choice.smooth, self.logger.min_delta)
        # A round that comes too early is passed over, like one that misses the limits.
        is_too_early = step < self.least_rounds
        self._stopper.add(
            watched.tuned._replace(met_limits=False) if is_too_early else watched.tuned
        )
        rating = self._stopper.rating if watched.setup.choice.smooth else None
        history.add(step, points, watched.tuned, rating)
        # The loss restarts a patience, and helps to choose a smooth best round.
        if self.keeps_best or (watched.setup.choice.smooth and self.logger._is_read):
            watched.memory.is_loss_wanted = True
        history.best_index = self._stopper.best_index
        self.logger._show_round(history)
        is_waiting = self._has_waited_since(history.best_index) and not self.is_out_of_patience
        if is_waiting and self._explained != history.best_index:
            self._explained = history.best_index
            self.logger._show_waiting(history)

    def _on_own_scale(self, point: Point) -> Point:
        """A metric that could not ask the host may have taken margins for probabilities.

        Class 1's scores are the same either way, so such a point only needs to be told.
        """
        is_mistaken = self.on_margins and not point.on_margins
        return (
            replace(point, on_margins=True)
            if is_mistaken and isinstance(point, OperatingPoint) and point.column
            else point
        )

    def add_pooled_round(
        self, folds: Sequence[EvalSet], like: Reading, step: int | None = None
    ) -> None:
        """Record a round of `cv`, with one threshold for all folds' held-out rows."""
        setup, memory = like.setup._replace(on_margins=self.on_margins), self._pooled_memory
        tuned = setup.tune(pooled(folds), None, memory)
        self.add_round({self.history.watched: like._replace(tuned=tuned, memory=memory)}, step)

    def note_round(self, record: Record, n_rounds: int, fingerprint: list[float]) -> None:
        """Add the latest round to the model's record, which thus has the history's indices."""
        history = self.history
        record.rounds.append(Round(n_rounds, history.last, fingerprint, history.met_limits[-1]))

    def retune_if_counts_differ(
        self, rule: Rule, kept: int, predicted: EvalSet, cluster: Cluster | None = None
    ) -> None:
        """If the finished model's predictions do not give the logged counts, tune on them."""
        assert self.setup is not None
        if tuned := retuned(rule, predicted, self.setup, cluster):
            self.history.retune(kept, tuned)
            rounds = rule.record.rounds
            index = kept if len(rounds) > 1 else 0  # CatBoost's record has only the kept round.
            rounds[index] = rounds[index]._replace(point=tuned.point, met_limits=tuned.met_limits)

    @property
    def keeps_best(self) -> bool:
        """Whether the model is to be cut to the best round."""
        return self.logger.early_stopping_rounds is not None

    @property
    def is_at_best(self) -> bool:
        return self.history.best_index == len(self.history) - 1

    @property
    def is_out_of_patience(self) -> bool:
        return self._stopper is not None and self._has_waited_since(self._stopper.progress_index)

    def _has_waited_since(self, index: int) -> bool:
        patience = self.logger.early_stopping_rounds
        return patience is not None and self.history.rounds_since(index) >= patience

    def finish(self, kept: int) -> None:
        self.logger._finish(self.history, kept)

    def check_watched(self, is_training_set: bool) -> None:
        """Warn if the logger picked a set that holds the training rows under another name."""
        if self.logger.dataset is None and is_training_set:
            warn_of_training_set(repr(self.history.watched), "dataset= to ThresholdLogger")

    def _missing_metric_error(self) -> ValueError:
        wanted = self.logger._wanted_metric
        what = "MCC from mcc_eval" if wanted is None else f"ThresholdMetric named {wanted!r}"
        other = ", and no other ThresholdMetric" if wanted is None else ""
        return MissingMetricError(
            f"ThresholdLogger found no {what} in the log{other}. {self.logger._HOW_TO_PASS_METRIC} "
            "A wrapper may rename the metric, but must return its value as it is."
        )


class MissingMetricError(ValueError):
    """An adapter may catch this, to name a cause that only its host has."""


def choose_watched(names: Sequence[str], wanted: str | None, training: Collection[str]) -> str:
    """The set that was asked for, or else the last validation set. A test set comes last."""
    if wanted is not None:
        if wanted not in names:
            raise ValueError(
                f"dataset={wanted!r} is not an evaluation set. Pass one of {list(names)}."
            )
        return wanted
    held_out = [n for n in names if n not in training and not _TRAINING_NAME.fullmatch(n)]
    if held_out:
        return ([name for name in held_out if not _TEST_NAME.search(name)] or held_out)[-1]
    raise ValueError(
        f"ThresholdLogger found no validation set, only the training set ({names[-1]!r}), where a "
        f"threshold would overfit. Add an evaluation set, or insist with dataset={names[-1]!r}."
    )
