"""Fitting one model for each fold, and choosing a booster's rounds on all folds at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from .._choosing.tuned import Tuned
from .._optional import require
from .._training.stopping import Stopper
from .._types import Array
from ._batch import Batch
from ._held_out import HeldOut, Split
from ._hosts import Host, host_of
from ._labels import scores_of
from ._lockstep import parked, rounds_of
from ._pipeline import fit_early_steps, fresh, last_step, with_last_step


class Fitted(NamedTuple):
    model: Any
    n_rounds: int | None  # None unless it ends in a booster.


class _Prepared(NamedTuple):
    """A model of which all but the last step is fitted, and the rows as that step gets them."""

    model: Any
    batch: Batch
    held: tuple[Any, Array] | None


def _prepare(estimator: Any, batch: Batch, held: Batch | None = None) -> _Prepared:
    model = fresh(estimator)
    batch, X_held = fit_early_steps(model, batch, held and held.X)
    return _Prepared(model, batch, held and (X_held, held.y))


def fit_model(
    estimator: Any, batch: Batch, n_rounds: int | None = None, like: Any = None
) -> Fitted:
    """Fit a copy. A booster stops after `n_rounds`, and repeats the training of `like`."""
    model, batch, _ = _prepare(estimator, batch)
    step = last_step(model)
    host = host_of(step)
    if host is None:
        step.fit(batch.X, batch.y, **batch.params)
        return Fitted(model, None)
    step, n_trained = _train_rounds(host, step, batch, n_rounds, last_step(like))
    return Fitted(with_last_step(model, step), n_trained)


def _train_rounds(
    host: Host, booster: Any, batch: Batch, n_rounds: int | None, like: Any
) -> tuple[Any, int]:
    n_trained = 0

    def count(_: object) -> bool:
        nonlocal n_trained
        n_trained += 1
        return n_trained != n_rounds

    return host.train(booster, batch, None, like, count), n_trained


def _best_n_rounds(rounds: Iterable[Tuned], smooth: bool, patience: int) -> int:
    stopper = Stopper(smooth)
    for tuned in rounds:
        stopper.add(tuned)
        if stopper.rounds_since_best >= patience:
            break
    return stopper.best_index + 1


@dataclass
class Folds:
    estimator: Any
    batch: Batch
    splits: Sequence[Split]
    n_jobs: int | None
    progress: bool

    def fit(
        self, held_out: HeldOut, label: object, patience: int | None
    ) -> tuple[list[Any], int | None]:
        """The folds' models, and their number of rounds. `label` is the positive one."""
        host = host_of(last_step(self.estimator))
        if host is None or patience is None:
            return self._fit_whole()
        sign = 1 if label == np.unique(self.batch.y)[1] else -1
        return self._fit_best_rounds(host, held_out, sign, patience)

    def held_out_scores(self, models: Sequence[Any], label: object) -> list[Array]:
        return [
            scores_of(model, self.batch.take(held).X, label)
            for model, (_, held) in zip(models, self.splits, strict=True)
        ]

    def _fit_whole(self) -> tuple[list[Any], int | None]:
        fit = partial(fit_model, self.estimator)
        batches = ([self.batch.take(train)] for train, _ in self.splits)
        fitted = list(self._shown(self._map(fit, batches), "fold", len(self.splits)))
        n_rounds = max(each.n_rounds or 0 for each in fitted)
        return [each.model for each in fitted], n_rounds or None

    def _fit_best_rounds(
        self, host: Host, held_out: HeldOut, sign: int, patience: int
    ) -> tuple[list[Any], int]:
        prepare = partial(_prepare, self.estimator)
        # In threads, like the trainings: other processes would have to send the rows back.
        batches = (map(self.batch.take, split) for split in self.splits)
        folds = list(self._map(prepare, batches, prefer="threads"))
        trains = [partial(host.train, last_step(f.model), f.batch, f.held, None) for f in folds]
        with host.side_by_side(), parked(trains) as trainings:
            rounds = self._shown(rounds_of(trainings, effective_n_jobs(self.n_jobs)), "round")
            tuned = (held_out.tune(sign * held_out.pool(scores)) for scores in rounds)
            n_rounds = _best_n_rounds(tuned, held_out.choice.smooth, patience)
            boosters = [training.finish() for training in trainings]

        models = []
        for fold, booster, training in zip(folds, boosters, trainings, strict=True):
            # They differ after a round that adds no tree, and for a continued model.
            is_in_step = host.rounds_in(booster) == training.n_rounds
            if not (is_in_step and (training.n_rounds == n_rounds or host.cut(booster, n_rounds))):
                unfitted = last_step(fold.model)
                booster, _ = _train_rounds(host, unfitted, fold.batch, n_rounds, like=booster)
            models.append(with_last_step(fold.model, booster))
        return models, n_rounds

    def _map(
        self, function: Callable[..., Any], arguments: Iterable[Any], prefer: str | None = None
    ) -> Iterable[Any]:
        # Only the bar needs the results one by one, which not every backend can give.
        return_as = "generator" if self.progress else "list"
        parallel = Parallel(self.n_jobs, return_as=return_as, prefer=prefer)
        return cast(Iterable[Any], parallel(delayed(function)(*each) for each in arguments))

    def _shown(self, steps: Iterable[Any], unit: str, total: int | None = None) -> Iterable[Any]:
        if self.progress:
            steps = require("tqdm", "progress=True", "sklearn").tqdm(steps, total=total, unit=unit)
        return steps
