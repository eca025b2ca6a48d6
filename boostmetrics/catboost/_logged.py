"""Bringing a finished model together with the logger of its training."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np

from .._core.multiclass_point import Point
from .._core.warnings import warn
from .._serving.attaching import other_round_error
from .._serving.lookup import find_rule, rule_at
from .._serving.record import Record, Round
from .._serving.rule import RETUNE
from .._training.eval_sets import EvalSet
from .._training.history import History
from . import _host
from ._booster import (
    cut,
    logged_values,
    outline,
    require_fitted,
    rescales_trees,
    rounds_added,
    threads_of,
    was_merged,
)
from ._frames import restore_least_trees
from ._logger import ThresholdLogger
from ._run import TRAINING_SET

_NO_CTR_LIMIT = 2**64 - 1


def attach_logged_round(model: Any, log: ThresholdLogger) -> None:
    """Cut the model to the round that it is to predict with, and store that round's point."""
    require_fitted(model)
    history = _history_of(model, log)
    run = log._run if log._run and log._run.history is history else None
    rows = run.watched_set if run else None
    is_reachable = rows is not None and rows.pool is not None
    if _lacks_earlier_rounds(model, history, log):
        if run and is_reachable:
            run = log._run = run.replayed(model, [*logged_values(model, history.metric)])
            history = run.history
        else:
            warn(
                "The training resumed from a snapshot, and its validation rows are out of reach, "
                f"so no round before round {history.rounds[0]} can be kept. Call attach with the "
                "logger itself, not a copy."
            )
    # Later rounds may have rescaled the earlier trees, and then a cut model needs a new threshold.
    can_cut = is_reachable or not rescales_trees(model)
    kept = _choose_round(model, history, log.early_stopping_rounds is not None, can_cut)
    if not is_reachable:
        warn(_doubt_about_scores(model, history))

    cut(model, history.rounds[kept])
    restore_least_trees(model)
    point = history.points[history.watched][kept]
    record = Record(history.watched, margin=point.on_margins, offset=history.offset)
    record.sigmoid = None if point.on_margins else 1.0
    record.rounds.append(Round(model.tree_count_, point, outline(model), history.met_limits[kept]))
    if run and rows and is_reachable:
        rule = rule_at(_host, model, record, record.rounds[0])
        scores = _host.scores(model, rows.pool, rule, thread_count=threads_of(model))
        run.retune_if_counts_differ(rule, kept, EvalSet(rows.labels, scores, rows.weights))
    _host.store(model, record)
    log._finish(history, kept)


def refuse_other_round(model: Any, point: Point) -> None:
    """Before `attach`, the model has no record. But its own log has the value of each round."""
    is_logged = getattr(point, "on_margins", False) or getattr(point, "column", None) is not None
    if not is_logged or _host.load(model) is not None or was_merged(model):
        return
    values = logged_values(model, point.objective) if "training" in model.get_metadata() else {}
    own = [n for n, value in values.items() if math.isclose(value, point.value, abs_tol=1e-9)]
    if own and model.tree_count_ not in own:
        raise other_round_error(own[0], model.tree_count_)


def _history_of(model: Any, log: ThresholdLogger) -> History:
    """The logger's rounds, once they are known to be the model's."""
    if not log.history and model.get_param("save_snapshot"):
        raise ValueError(
            "The logger has seen no round, as when the training's snapshot is already complete. "
            "Delete the snapshot, or attach the best_threshold of the validation scores."
        )
    history = log._require_rounds()
    try:
        rule = find_rule(_host, model)
    except ValueError:  # It has no threshold yet, so it is as the training left it.
        _refuse_other_training(model, history)
        history.rounds_before = history.rounds_before or _rounds_before(model, history)
    else:
        # An earlier `attach` may have tuned its round again, which CatBoost's log does not show.
        if rule.record.dataset is None or rule.point not in history.points[history.watched]:
            _refuse_other_training(model, history)
    return history


def _lacks_earlier_rounds(model: Any, history: History, log: ThresholdLogger) -> bool:
    """Whether the round to keep may be one that a resumed training took from its snapshot."""
    wants_best = log.early_stopping_rounds is not None
    return history.steps[0] > 1 and (wants_best or model.tree_count_ < history.rounds[0])


def _refuse_other_training(model: Any, history: History) -> None:
    ours = [point.value for point in history.points[history.watched]]
    theirs = model.get_evals_result().get(history.watched, {}).get(history.metric, [])
    # The logger misses the last round if an earlier callback stops the training there, and the
    # first rounds if the training resumed from a snapshot.
    if not any(
        len(part) == len(ours) and np.allclose(part, ours, rtol=0, atol=1e-9)
        for part in (theirs[-len(ours) :], theirs[-len(ours) - 1 : -1])
    ):
        raise ValueError(
            "The logger's latest training is not the one that made this model. Call attach right "
            "after each fit. To put the logger's threshold on another model, pass its `best`."
        )


def _doubt_about_scores(model: Any, history: History) -> str | None:
    """Where CatBoost is known to give a metric other scores than the model will predict."""
    is_limited = model.get_all_params().get("ctr_leaf_count_limit", _NO_CTR_LIMIT) < _NO_CTR_LIMIT
    has_other_statistics = history.rounds_before or is_limited or history.watched == TRAINING_SET
    if model.get_cat_feature_indices() and has_other_statistics:
        cause = "its category statistics are not those that it trained with"
    elif rescales_trees(model):
        cause = "model_shrink_rate has rescaled its trees"
    else:
        return None
    return f"The logged threshold may not fit this model's predictions, because {cause}. {RETUNE}"


def _rounds_before(model: Any, history: History) -> int:
    """The size of any `init_model`. CatBoost counts only the new rounds."""
    n_rounds: int = model.tree_count_ - rounds_added(model, history.metric)
    if n_rounds <= 0 and was_merged(model):
        raise ValueError(
            "The model has lost trees since its training, so the number that came from init_model "
            "cannot be told. Call attach before shrink."
        )
    return max(n_rounds, 0)


def _choose_round(model: Any, history: History, wants_best: bool, can_cut: bool) -> int:
    """The index in the history of the round to keep."""
    n_trees, rounds = model.tree_count_, history.rounds
    latest = bisect_right(rounds, n_trees) - 1
    best = history.best_n_rounds
    if wants_best and (best == n_trees or (best < n_trees and can_cut)):
        return history.best_index
    if latest < 0 or (rounds[latest] < n_trees and not can_cut):
        raise ValueError(
            f"The model has {n_trees} rounds. The logger has no threshold for that round, and the "
            f"model cannot be cut to one that it has. Train with metric_period=1. {RETUNE}"
        )
    if wants_best:
        cause = (
            "CatBoost has removed its trees. Leave use_best_model unset to keep them"
            if can_cut
            else "later rounds have rescaled its trees. To prevent that, set model_shrink_rate=0"
        )
        warn(
            f"The logger's best round is {best}, but {cause}. The model keeps round "
            f"{rounds[latest]}, with that round's threshold."
        )
    elif rounds[latest] < n_trees:
        warn(
            f"The logger saw no metric in round {n_trees}, where the model ends, so the model is "
            f"cut to round {rounds[latest]}. Train with metric_period=1 to keep that round."
        )
    return latest
