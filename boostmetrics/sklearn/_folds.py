"""Fitting one model for each fold, and choosing a booster's rounds on all folds at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from .._core.optional import needing
from .._training.stopping import Stopper
from .._training.trainer import Fold, Trainer
from .._types import Array
from ._batch import Batch
from ._class_params import drop_absent_classes
from ._held_out import HeldOut, Split
from ._labels import Target
from ._lockstep import Lockstep, Train
from ._pipeline import fit_early_steps, fresh, must_be_taken_apart, with_last_step
from ._routing import last_step
from ._scores import Member, member_of
from ._trainers import trainer_of


class _Prepared(NamedTuple):
    """A model of which all but the last step is fitted, and the rows as that step gets them."""

    model: Any
    fold: Fold
    positions: list[int]  # In the sorted labels, of the classes that the last step trains on.
    coded: Array | None  # If the labels were recoded, the label of each code.


def _copy_for(estimator: Any, target: Target, y: Array) -> Any:
    """An unfitted copy whose class weights name only the classes in `y`, as the hosts demand."""
    model = fresh(estimator)
    drop_absent_classes(last_step(model), target.classes, y)
    return model


def _prepare(estimator: Any, target: Target, batch: Batch, held: Batch | None = None) -> _Prepared:
    model = _copy_for(estimator, target, batch.y)
    (X, y, params), X_held = fit_early_steps(model, batch, held and held.X)
    trainer, trained, coded = trainer_of(last_step(model)), np.unique(y), None
    # A host refuses a class that it was not trained on. The labels here decide nothing.
    y_held = held and np.where(np.isin(held.y, trained), held.y, trained[0]).astype(held.y.dtype)
    if trainer and not trainer.TAKES_ANY_LABELS:
        trained = coded = target.in_coding_order(y)
        y, y_held = _encode(y, coded), held and _encode(cast(Array, y_held), coded)
    fold = Fold(X, y, params, held and (X_held, cast(Array, y_held)))
    if trainer and target.positive is not None and target.is_favoured:
        positive = target.classes[target.positive]
        own_label = positive if coded is None else coded.tolist().index(positive)
        fold = trainer.favouring(last_step(model), fold, own_label)
    return _Prepared(model, fold, target.classes.searchsorted(trained).tolist(), coded)


def _encode(y: Array, coded: Array) -> Array:
    order = np.argsort(coded)
    return order[coded.searchsorted(y, sorter=order)]


def fit_model(
    estimator: Any, target: Target, batch: Batch, n_rounds: int | None = None, like: Any = None
) -> tuple[Member, int | None]:
    """A fitted copy, and its rounds. A booster stops at `n_rounds`, and trains as `like` did."""
    if not must_be_taken_apart(estimator, batch):
        model = _copy_for(estimator, target, batch.y)
        model.fit(batch.X, batch.y, **batch.params)
        return member_of(model, target), None
    model, fold, _, coded = _prepare(estimator, target, batch)
    step, trainer, n_trained = last_step(model), trainer_of(last_step(model)), None
    if trainer and trainer.has_rounds(step):
        step, n_trained = _train_rounds(trainer, step, fold, n_rounds, last_step(like))
    else:
        step.set_params(**fold.overrides)
        step.fit(fold.X, fold.y, **fold.params)
    return member_of(with_last_step(model, step), target, coded), n_trained


def _train_rounds(
    trainer: Trainer, booster: Any, fold: Fold, n_rounds: int | None, like: Any
) -> tuple[Any, int]:
    n_trained = 0

    def count(_: object) -> bool:
        nonlocal n_trained
        n_trained += 1
        return n_trained != n_rounds

    return trainer.train(booster, fold._replace(held=None), like, count), n_trained


@dataclass
class Folds:
    estimator: Any
    target: Target
    batch: Batch
    splits: Sequence[Split]
    n_jobs: int | None
    progress: bool

    def fit(self, held_out: HeldOut, patience: int | None) -> tuple[list[Member], int | None]:
        """The folds' models, and their number of rounds."""
        step = last_step(self.estimator)
        if patience is not None and (trainer := trainer_of(step)) and trainer.has_rounds(step):
            return self._fit_best_rounds(trainer, held_out, patience)
        fit = partial(fit_model, self.estimator, self.target)
        batches = ([self.batch.take(train)] for train, _ in self.splits)
        fitted = list(self._shown(self._map(fit, batches), "fold", len(self.splits)))
        return [member for member, _ in fitted], max(n or 0 for _, n in fitted) or None

    def refit(self, n_rounds: int | None, like: Any, *left_out: Array) -> list[Member]:
        """A model on all rows, and then one without each of `left_out`."""
        rows = np.arange(len(self.batch.y))
        batches = chain([self.batch], (self.batch.take(np.delete(rows, out)) for out in left_out))
        fit = partial(fit_model, self.estimator, self.target, n_rounds=n_rounds, like=like)
        return [fit(batch)[0] for batch in batches]

    def _fit_best_rounds(
        self, trainer: Trainer, held_out: HeldOut, patience: int
    ) -> tuple[list[Member], int]:
        prepared: list[_Prepared] = []
        stopper = Stopper(held_out.choice.smooth)
        with trainer.side_by_side() as settings, Lockstep(settings) as lockstep:
            for scores in self._shown(lockstep.rounds(self._trains(trainer, prepared)), "round"):
                parts = zip(scores, prepared, strict=True)
                pooled = held_out.pool(
                    [self.target.scores_from(s, each.positions) for s, each in parts]
                )
                stopper.add(held_out.tune(pooled))
                if stopper.rounds_without_progress >= patience:
                    break

        members, n_rounds = [], stopper.best_index + 1
        for each, training in zip(prepared, lockstep.trainings, strict=True):
            booster = training.model
            # They differ after a round that adds no tree, and for a continued model.
            is_in_step = trainer.rounds_in(booster) == training.n_rounds
            if not (
                is_in_step and (training.n_rounds == n_rounds or trainer.cut(booster, n_rounds))
            ):
                booster, _ = _train_rounds(
                    trainer, last_step(each.model), each.fold, n_rounds, booster
                )
            members.append(member_of(with_last_step(each.model, booster), self.target, each.coded))
        return members, n_rounds

    def _trains(self, trainer: Trainer, prepared: list[_Prepared]) -> Iterator[list[Train]]:
        """The folds that run at once, prepared only when they are about to start."""
        prepare, size = (
            partial(_prepare, self.estimator, self.target),
            effective_n_jobs(self.n_jobs),
        )
        for start in range(0, len(self.splits), size):
            batches = (map(self.batch.take, split) for split in self.splits[start : start + size])
            # In threads, like the trainings: other processes would have to send the rows back.
            prepared += self._map(prepare, batches, prefer="threads")
            yield [
                partial(trainer.train, last_step(each.model), each.fold, None)
                for each in prepared[start:]
            ]

    def _map(
        self, function: Callable[..., Any], arguments: Iterable[Any], prefer: str | None = None
    ) -> Iterable[Any]:
        # Only the bar needs the results one by one, which not every backend can give.
        return_as = "generator" if self.progress else "list"
        parallel = Parallel(self.n_jobs, return_as=return_as, prefer=prefer)
        return cast(Iterable[Any], parallel(delayed(function)(*each) for each in arguments))

    def _shown(self, steps: Iterable[Any], unit: str, total: int | None = None) -> Iterable[Any]:
        if not self.progress:
            return steps
        with needing("tqdm", "progress=True", "sklearn"):
            from tqdm import tqdm
        return cast(Iterable[Any], tqdm(steps, total=total, unit=unit))
