"""The workers of a LightGBM training on Dask, which together give one machine's answer.

A worker calls the metric only for the evaluation sets that it has rows of. So each set has a
`Cluster` of its own, and the other workers are told the result before their callbacks run.
"""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

import lightgbm as lgb
import numpy as np

from .._core.objectives import choice_from_fields
from .._core.tables import shown
from .._training import mailbox
from .._training.cluster import Cluster
from .._training.eval_sets import Setup
from .._training.mailbox import Reading
from .._training.memory import Memory
from .._types import Array, Label
from . import _frames
from ._frames import Shard, Training
from ._queues import Queues, WorkerError

Value = TypeVar("Value")

_DEFAULT_TIME_OUT = 120  # Minutes, as in LightGBM.


@dataclass(eq=False)
class SpreadSet:
    """An evaluation set, whose rows lie on some of the workers."""

    name: str
    ranks: list[int]
    rows: lgb.Dataset | None  # This worker's.
    local_name: str | None  # LightGBM numbers each worker's sets, and skips those that it lacks.

    @property
    def source(self) -> object:
        """What stands for it in the mailbox."""
        return self if self.rows is None else self.rows


class Workers:
    def __init__(self, booster: lgb.Booster, training: Training, on_all_workers: bool) -> None:
        """Unless this runs `on_all_workers`, it runs on those that call the metric."""
        assert training.dask_place is not None
        minutes = float(booster.params.get("time_out", _DEFAULT_TIME_OUT))
        self._queues = Queues(booster.params["machines"], training.dask_place, 60 * minutes)
        self._booster, self._seen, self._has_left = booster, -1, False
        self._fault: Exception | None = None
        shards = {rank: shard for rank, shard in enumerate(self._queues.shards) if shard}
        self._ranks = [rank for rank, shard in shards.items() if shard.sets or on_all_workers]
        self.is_everyone = len(self._ranks) == len(self._queues.shards)
        self.is_first = self._queues.rank == self._ranks[0]
        self.sets = _spread_sets(shards, self._queues.rank, booster)
        with self.leaving_on_error():
            self.classes = _classes_of_all(list(shards.values()))
            if any(map(_frames.is_stopper, training.callbacks)):
                self.require_everyone("LightGBM's early stopping")
        # LightGBM itself may raise, or a function of the user's that it calls.
        _frames.override(booster, update=self._update, eval_valid=self._guarded)

    def require_everyone(self, what: str) -> None:
        if not self.is_everyone:
            raise ValueError(
                f"A worker has no validation rows, so {what} cannot reach it. Put a "
                "ThresholdLogger itself among the callbacks, or give the evaluation sets as many "
                "partitions as the training rows have."
            )

    def cluster(self, rows: lgb.Dataset | None = None) -> Cluster:
        """Of the workers that share the set of these rows. By default, of all."""
        spread = next((each for each in self.sets if rows is not None and each.rows is rows), None)
        ranks, topic = (spread.ranks, f"set {spread.name}") if spread else (self._ranks, "all")
        exchange = partial(self._queues.exchange, ranks, topic)

        def combine(values: Array, operation: str) -> Array:
            return np.asarray(exchange(values, partial(getattr(np, operation), axis=0)))

        def broadcast(text: str, rank: int) -> str:
            return str(exchange(text, itemgetter(ranks.index(rank))))

        return Cluster(self._queues.rank, combine, broadcast)

    def first_of_all(self, value: Value | None) -> Value | None:
        """The first of the workers' values that is not None or empty."""
        first: Value | None = self._queues.exchange(
            self._ranks, "first", value, lambda values: next(filter(None, values), None)
        )
        return first

    def complete_log(self, results: list[Any], address: object) -> None:
        """Give this round's log and the mailbox the sets that only other workers have measured."""
        if all(each.ranks == self._ranks for each in self.sets):
            return
        readings, own = mailbox.collect(address, self._seen), {}
        for number, each in enumerate(self.sets):
            if each.rows is not None:
                own[number] = (
                    [_frames.renamed(r, each.name) for r in results if r[0] == each.local_name],
                    [_packed(r) for r in readings if r.source() is each.rows],
                )
        measured = self._queues.exchange(self._ranks, "log", own, _merged) | own
        results.clear()
        for number, each in enumerate(self.sets):
            entries, found = measured[number]
            results.extend(entries)
            for packed in found if each.rows is None else ():
                mailbox.post(_unpacked(packed, each, address))
        self._seen = mailbox.next_serial()

    def close(self) -> None:
        self._queues.close()

    @contextmanager
    def leaving_on_error(self) -> Iterator[None]:
        """LightGBM keeps its sockets open after an error, and the others would wait for hours."""
        try:
            yield
        except BaseException as error:
            if not self._has_left:
                self._has_left = True
                reason = str(error)
                if not (isinstance(error, WorkerError) or reason.startswith("On worker")):
                    reason = f"On worker {self._queues.rank}: {type(error).__name__}: {reason}"
                try:
                    self._queues.abandon(self._ranks, reason)
                finally:
                    self._booster.free_network()
            raise

    def put_off(self, fault: Exception) -> None:
        """For a fault that would leave others in LightGBM's own exchange, where they never end."""
        self._fault = self._fault or fault

    def raise_if_due(self, is_last_round: bool) -> None:
        """Between rounds, all workers can be told. One that runs no code of ours must finish."""
        if self._fault and (self.is_everyone or is_last_round):
            raise self._fault

    def _update(self, update: Callable[..., Any], train_set: Any = None, fobj: Any = None) -> Any:
        def objective(margins: Array, rows: lgb.Dataset) -> Any:
            try:
                return fobj(margins, rows)
            except Exception as fault:
                self.put_off(fault)
                return np.zeros_like(margins), np.ones_like(margins)

        return self._guarded(update, train_set, objective if fobj else None)

    def _guarded(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        with self.leaving_on_error():
            return method(*arguments, **keywords)


def _spread_sets(shards: dict[int, Shard], rank: int, booster: lgb.Booster) -> list[SpreadSet]:
    names = {number: name for shard in shards.values() for number, name in shard.sets.items()}
    local = dict(zip(shards[rank].sets, _frames.validation_sets(booster), strict=True))
    sets = []
    for number, name in sorted(names.items()):
        local_name, rows = local.get(number, (None, None))
        ranks = [other for other, shard in shards.items() if number in shard.sets]
        sets.append(SpreadSet(name, ranks, rows, local_name))
    return sets


def _packed(reading: Reading) -> Any:
    """What another worker needs of it, in a form that can be pickled."""
    choice, *rest = reading.setup
    return reading.tuned, choice.to_fields(), rest


def _unpacked(packed: Any, source: object, address: object) -> Reading:
    tuned, choice, rest = packed
    setup, no_sample = Setup(choice_from_fields(choice), *rest), np.empty(0)
    places = weakref.ref(source), weakref.ref(address)
    return Reading(tuned, setup, Memory(), no_sample, *places, mailbox.next_serial())


def _merged(dictionaries: list[dict[int, Any]]) -> dict[int, Any]:
    return {key: value for each in reversed(dictionaries) for key, value in each.items()}


def _classes_of_all(shards: Sequence[Shard]) -> list[Label] | None:
    """Each worker numbers the classes of its own training rows. The numbers must agree."""
    found = [shard.classes for shard in shards if shard.classes]
    classes = max(found, key=len, default=None)
    for own in found:
        if classes and own != classes[: len(own)]:
            raise ValueError(
                f"One worker's training rows have the classes {shown(own)}, and another's "
                f"{shown(classes)}. LightGBM numbers them on each worker, so the model would mix "
                "them up. Shuffle the rows, so that every worker has every class."
            )
    return classes


def refuse_several_machines(booster: lgb.Booster) -> None:
    params = booster.params
    counts = [int(params.get(name) or 1) for name in ("num_machines", "num_machine")]
    for name in "machines", "workers", "nodes":
        machines = params.get(name) or []
        counts.append(len(machines.split(",") if isinstance(machines, str) else machines))
    if max(counts) > 1 or (_frames.has_network(booster) and not params.get("machines")):
        raise ValueError(
            "This LightGBM training runs on several machines without Dask. There Python has no way "
            "to combine the workers' rows, so each would report its own metric and threshold. Use "
            "DaskLGBMClassifier. Or train without our metric and logger, and call best_threshold "
            "on the gathered validation scores."
        )
