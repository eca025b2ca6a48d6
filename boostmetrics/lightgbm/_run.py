"""What a training under `lgb.train` or `lgb.cv` adds to the shared `Run`."""

import weakref
from bisect import bisect_right
from collections import defaultdict
from functools import partial
from typing import Any, NoReturn, cast

import lightgbm as lgb
import numpy as np

from .._core.point import OperatingPoint
from .._core.scores import sample_of
from .._core.warnings import warn
from .._serving.lookup import rule_at
from .._serving.record import Record
from .._serving.rule import Rule
from .._training import mailbox
from .._training.cluster import Cluster
from .._training.eval_sets import EvalSet, is_copy
from .._training.logger import Logger
from .._training.mailbox import Reading
from .._training.matching import Entry, repeated_name_error
from .._training.metric import altered_scores_error
from .._training.run import Run
from .._types import Array
from . import _host
from ._booster import (
    RECORD_ATTRIBUTE,
    current_scores,
    eval_set_of,
    kind_of,
    last_round_found_no_split,
    outline,
    scores_of,
    sum_of_leaves,
)
from ._callbacks import calling_wrapper
from ._frames import override, training_set, validation_sets
from ._metric import buffer_of, in_class_numbers
from ._validation import (
    can_predict,
    has_offset,
    predict_raw,
    require_offset_like,
    require_same_columns,
)
from ._workers import refuse_several_machines

_HELD_OUT = "valid"  # What lgb.cv calls each fold's held-out rows.
_LOOSEN = "Lower min_gain_to_split, min_data_in_leaf or the like, so that every round can split."
_UNCHECKED = (
    "predict may not reproduce the logged counts. Make the validation Dataset with "
    "free_raw_data=False, and the threshold is tuned on the model's own predictions."
)


class LightGBMRun(Run):
    def __init__(self, logger: Logger, env: Any) -> None:
        super().__init__(logger)
        boosters = self._boosters(env)
        self.kind = kind_of(boosters[0])
        self.on_margins = self.kind.gives_raw_scores
        self._outlines: list[tuple[int, list[float]]] = []
        self._scores: dict[object, weakref.ref[Array]] = {}
        self._best_iteration = 0
        self._best_results: list[Any] = []
        self._best_texts: list[str] = []
        # Not a strong reference, since the logger keeps this run for as long as the model lives.
        wrapper = calling_wrapper()
        self._wrapper = weakref.ref(wrapper) if wrapper else lambda: None
        self._last_read: int | None = None  # The `iteration` of the latest round that we saw.
        if wrapper:
            wrapper.followers.append(self)
        if wrapper and wrapper.workers:
            wrapper.workers.require_everyone("a logger inside another callback")
        else:
            refuse_several_machines(boosters[0])

    def follow(self, env: Any) -> None:
        """Read one round, and stop the training if it is time."""
        # A second logger may have put back a DART model's best round, and freed its rows.
        if self._last_read == env.iteration or training_set(self._boosters(env)[0]) is None:
            return
        self._last_read = env.iteration
        if harm := self._harm_done(self._boosters(env)):
            if not (self.keeps_best and self.history):
                raise ValueError(f"In round {env.iteration + 1}, {harm}")
            warn(
                f"The training ends at its best round so far. In round {env.iteration + 1}, {harm}"
            )
            self._stop_at_best(env)
        log: dict[str, list[Entry]] = {}
        for dataset, metric, value, *_ in env.evaluation_result_list:
            log.setdefault(dataset, []).append(Entry(metric, value))
        self._read(env, log)

        is_last = env.iteration == env.end_iteration - 1
        if not self.keeps_best:
            if is_last and not self._wrapper():
                self.end(env, None)
            return
        if self.is_at_best:
            self._best_iteration = self._iteration(env)
            self._best_results = list(env.evaluation_result_list)
            if self.kind.drops_trees:
                self._best_texts = [booster.model_to_string() for booster in self._boosters(env)]
        if is_last or self.is_out_of_patience:
            self._stop_at_best(env, is_intact=self.is_at_best)

    def _boosters(self, env: Any) -> list[lgb.Booster]:
        raise NotImplementedError

    def _read(self, env: Any, log: dict[str, list[Entry]]) -> None:
        raise NotImplementedError

    def _iteration(self, env: Any) -> int:
        """This round, as LightGBM counts when it cuts a model."""
        return int(env.iteration)

    def _step(self, env: Any) -> int:
        """How many rounds this training has run. The logger may not have been called in each."""
        return int(env.iteration - env.begin_iteration + 1)

    def end(self, env: Any, best_iteration: int | None) -> None:
        if steps := self.history.steps:
            is_logged = best_iteration is not None and best_iteration + 1 in steps
            self.finish(steps.index(cast(int, best_iteration) + 1) if is_logged else len(steps) - 1)

    def _stop_at_best(self, env: Any, *, is_intact: bool = False) -> None:
        if self._best_texts and not is_intact:
            for booster, text in zip(self._boosters(env), self._best_texts, strict=True):
                booster.model_from_string(text).free_dataset()
                # LightGBM crashes the process on these if a booster was loaded from a text.
                override(booster, update=_refuse, reset_parameter=_refuse, add_valid=_refuse)
        self._best_texts = []
        if not self._wrapper():
            self.end(env, self._best_iteration)
        raise lgb.callback.EarlyStopException(self._best_iteration, self._best_results)

    def _harm_done(self, boosters: list[lgb.Booster]) -> str | None:
        """How this round has parted the model from the scores that metrics get, if it has."""
        if self.kind.drops_trees:
            before, self._outlines = (
                self._outlines,
                [(booster.current_iteration(), outline(booster)) for booster in boosters],
            )
            pairs = zip(before, self._outlines, strict=False)
            if any(then[0] == now[0] and then[1] != now[1] for then, now in pairs):
                return (
                    "DART found no split, and LightGBM then leaves the dropped trees negated, "
                    f"which ruins the model. {_LOOSEN}"
                )
        if (
            self.kind.averages_trees
            and self.history
            and any(map(last_round_found_no_split, boosters))
        ):
            return (
                "the forest found no split. LightGBM adds such a tree to the model but not to the "
                f"scores that it evaluates, so no logged threshold fits from there on. {_LOOSEN}"
            )
        return None

    def _readings(self, sets: list[tuple[lgb.Booster, Any]]) -> list[list[Reading]]:
        """This round's readings of each of these sets, which come with their boosters."""
        if (wrapper := self._wrapper()) is None:
            return [mailbox.collect(buffer_of(self._scores_of(*each)), self.seen) for each in sets]
        by_source = defaultdict(list)
        for reading in mailbox.collect(wrapper, self.seen):
            by_source[id(reading.source())].append(reading)
        return [by_source[id(source)] for _, source in sets]

    def _scores_of(self, booster: lgb.Booster, rows: lgb.Dataset) -> Array:
        """LightGBM refills one array each round, and asking for it runs the built-in metrics."""
        known = self._scores.get(id(rows))
        buffer = None if known is None else known()
        if buffer is None:
            buffer = buffer_of(current_scores(booster, rows))
            self._scores[id(rows)] = weakref.ref(buffer)
        n_rows = rows.num_data()
        return buffer if len(buffer) == n_rows else buffer.reshape(n_rows, -1, order="F")

    def _require_unaltered(self, reading: Reading, booster: lgb.Booster, rows: lgb.Dataset) -> None:
        if len(self.history).bit_count() > 1:  # Checking in rounds 1, 2, 3, 5, 9... is enough.
            return
        if not np.array_equal(sample_of(self._scores_of(booster, rows)), reading.sample):
            raise altered_scores_error()


def _refuse(*arguments: Any, **keywords: Any) -> NoReturn:
    raise ValueError(
        "This DART booster was put back to its best round, so it cannot train any more. Continue "
        "it with lgb.train(..., init_model=booster)."
    )


class SetsRun(LightGBMRun):
    """Under `lgb.train`, which the estimators call too."""

    _known_sum = 0, 0.0

    def _boosters(self, env: Any) -> list[lgb.Booster]:
        return [env.model]

    def _iteration(self, env: Any) -> int:
        # A round that finds no split adds no tree, and a model is cut by its trees.
        return int(env.model.current_iteration()) - 1

    def _read(self, env: Any, log: dict[str, list[Entry]]) -> None:
        booster, history = env.model, self.history
        wrapper = self._wrapper()
        if wrapper and wrapper.workers:
            named: list[Any] = [(each.name, each.source) for each in wrapper.workers.sets]
        else:
            named = validation_sets(booster)
        validation = dict(named)
        if len(validation) < len(named):
            raise repeated_name_error("The metric")
        training_names = log.keys() - validation.keys()
        if training_names and self.kind.is_ruined_by_scoring_training_set:
            raise ValueError(
                "With DART and a custom objective, LightGBM drops trees when it evaluates the "
                "training set, which ruins the model. Take the training set out of the evaluation "
                "sets."
            )
        log = {name: [] for name in validation if not log} | log
        sets = {name: validation.get(name, training_set(booster)) for name in log}
        readings = dict(
            zip(sets, self._readings([(booster, rows) for rows in sets.values()]), strict=True)
        )
        matched = self.match(log, readings, training_names)
        # On Dask, other workers may have all the rows of the watched set.
        rows = sets[history.watched] if isinstance(sets[history.watched], lgb.Dataset) else None
        if rows is not None:
            self._require_unaltered(matched[history.watched], booster, rows)
        if not history:
            self._begin(env, rows)
        self.add_round(matched, self._step(env))

        n_rounds = booster.current_iteration()
        if self.kind.drops_trees:
            marks = self._outlines[0][1]
        else:
            self._known_sum = n_rounds, sum_of_leaves(booster, n_rounds, self._known_sum)
            marks = [self._known_sum[1]]
        self.note_round(self._record, n_rounds, marks)

    def _is_training_set(self, booster: lgb.Booster, rows: lgb.Dataset) -> bool:
        sets = rows, cast(lgb.Dataset, training_set(booster))
        if rows.num_data() != sets[1].num_data() or self.kind.is_ruined_by_scoring_training_set:
            return False
        return is_copy(*((np.asarray(s.get_label()), self._scores_of(booster, s)) for s in sets))

    def _begin(self, env: Any, rows: lgb.Dataset | None) -> None:
        self._watched = (lambda: None) if rows is None else weakref.ref(rows)
        self.history.rounds_before = env.begin_iteration
        # When a model is continued, init_score holds that model's scores, which `predict` adds. A
        # forest's first round overwrites it.
        uses_offsets = env.begin_iteration == 0 and not self.kind.averages_trees
        offset = False
        if rows is not None:
            name, training = self.history.watched, cast(lgb.Dataset, training_set(env.model))
            require_same_columns(name, rows, self._raw_rows(rows), training)
            if uses_offsets:
                require_offset_like(name, rows, training)
                offset = has_offset(rows)
            self.check_watched(self._is_training_set(env.model, rows))
        if cluster := self._cluster():
            offset = bool(*cluster.raise_together(None, offset))
        if offset:
            self.kind.link()  # Raises now if `predict` could not apply it.
        self._record = Record(
            self.history.watched,
            margin=self.on_margins,
            offset=offset,
            sigmoid=self.kind.unrounded_sigmoid(env.params),
        )
        setattr(env.model, RECORD_ATTRIBUTE, self._record)

    def end(self, env: Any, best_iteration: int | None) -> None:
        if not self.history:
            return
        booster, n_rounds = env.model, env.model.current_iteration()
        if best_iteration is not None and 0 <= best_iteration < n_rounds:
            n_rounds = best_iteration + 1
        # A round that finds no split leaves the model's size as it is.
        sizes = [each.n_rounds for each in self._record.rounds]
        kept = max(bisect_right(sizes, n_rounds) - 1, 0)
        if sizes[kept] == n_rounds:
            self._last_check(env, kept)
        _host.store(booster, self._record)
        is_best = self.keeps_best and sizes[self.history.best_index] == n_rounds
        self.finish(self.history.best_index if is_best else kept)

    def _cluster(self) -> Cluster | None:
        wrapper = self._wrapper()
        return wrapper.workers.cluster() if wrapper and wrapper.workers else None

    def _raw_rows(self, rows: lgb.Dataset) -> Any:
        """What the dataset was made from, or None if that has been freed."""
        wrapper = self._wrapper()
        of_estimator = wrapper.training.raw_rows if wrapper else None
        return (of_estimator or {}).get(id(rows), rows.data)

    def _last_check(self, env: Any, kept: int) -> None:
        booster, rows, cluster = env.model, self._watched(), self._cluster()
        rule = rule_at(_host, booster, self._record, self._record.rounds[kept])
        if rows is None:  # Other workers have them all.
            self.retune_if_counts_differ(
                rule, kept, EvalSet(np.empty(0), np.empty(0), None), cluster
            )
        elif cluster or can_predict(self._raw_rows(rows), rows):
            params = rows.get_params() | env.params
            predict = partial(predict_raw, booster, self._raw_rows(rows), params)
            predicted = eval_set_of(rows, scores_of(predict, self.kind, rule, rows.init_score))
            predicted = in_class_numbers(predicted, self._wrapper())
            self.retune_if_counts_differ(rule, kept, predicted, cluster)
        elif self.kind.linear_trees:
            warn(
                "Linear trees train on features rounded to float32, but predict from them as "
                f"given. Unless yours are float32, {_UNCHECKED}"
            )
        elif self._adds_in_another_order() and _is_close_call(rule):
            warn(
                "The next score below the threshold differs from it only by rounding, and this "
                f"model rounds otherwise when it predicts. So {_UNCHECKED}"
            )

    def _adds_in_another_order(self) -> bool:
        record, kind = self._record, self.kind
        return kind.drops_trees or kind.averages_trees or record.offset or bool(record.sigmoid)


def _is_close_call(rule: Rule) -> bool:
    point = rule.point
    if not isinstance(point, OperatingPoint):  # Only a lone threshold lies right on a score.
        return False
    splits_rows = min(point.tp + point.fp, point.fn + point.tn) > 0
    gap = point.threshold - point.safe_threshold
    return bool(splits_rows and gap < rule.rounding(point, np.dtype(np.float64)))


class FoldsRun(LightGBMRun):
    """Under `lgb.cv`."""

    def _boosters(self, env: Any) -> list[lgb.Booster]:
        return list(env.model.boosters)

    def _read(self, env: Any, log: dict[str, list[Entry]]) -> None:
        folds = [(booster, validation_sets(booster)[-1][1]) for booster in env.model.boosters]
        # Older releases log every set as "cv_agg", and put its name before the metric's.
        entries = log.get(_HELD_OUT) or [
            Entry(metric.removeprefix(f"{_HELD_OUT} "), value)
            for metric, value in log.get("cv_agg", ())
            if metric.startswith(f"{_HELD_OUT} ")
        ]
        reading = self.match_folds(_HELD_OUT, entries, self._readings(folds))
        self._require_unaltered(reading, *folds[-1])
        held_out = [eval_set_of(rows, self._scores_of(booster, rows)) for booster, rows in folds]
        self.add_pooled_round(held_out, reading, self._step(env))
