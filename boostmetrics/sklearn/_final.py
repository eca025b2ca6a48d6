"""The models that predict, and on a time series the rows that carry a threshold over to them."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import _safe_indexing

from .._types import Array
from ._folds import Folds
from ._scores import Member, combined, n_to_trim, scores_of_all
from ._time_series import Bridge, Scored, Threshold, decided_shares, halves, latest, rows_in_time


@dataclass
class FinalModels:
    folds: Folds
    members: list[Member]  # The folds' models.
    n_rounds: int | None
    method: str
    weights: Array | None

    def fit(
        self, ensemble: bool, threshold: Threshold, out_of_fold: Scored
    ) -> tuple[list[Member], list[Bridge]]:
        in_time = rows_in_time(self.folds.splits)
        if in_time is None:
            return self.members if ensemble else self._refit(), []
        if self.weights is not None:
            in_time = in_time[self.weights[in_time] > 0]
        rows = latest(in_time, decided_shares(threshold, *out_of_fold))
        if not ensemble:
            return self._refit_with_twins(rows, out_of_fold)
        # At least half of the folds' models have not been trained on any of these.
        rows = rows[-(len(out_of_fold[0]) // 2) :]
        return self.members, [(out_of_fold, self._scored(self.members, rows))]

    def _refit_with_twins(
        self, rows: Array, out_of_fold: Scored
    ) -> tuple[list[Member], list[Bridge]]:
        """The refit has seen the latest rows, so it scores them otherwise than new ones.

        Two twins of it each leave out half of them. The threshold is placed on the rows that a
        twin has not seen. The share that it flags of those it has seen then holds for the refit.
        """
        parts = halves(rows, self.folds.batch.y)
        refit, *twins = self._refit(*parts)

        def by_twins(each_ones_rows: tuple[Array, ...]) -> Scored:
            pairs = zip(twins, each_ones_rows, strict=True)
            scores, weights = zip(*(self._scored([twin], own) for twin, own in pairs), strict=True)
            return np.concatenate(scores), np.concatenate(weights)

        unseen, seen = by_twins(parts), by_twins(parts[::-1])
        return [refit], [(out_of_fold, unseen), (seen, self._scored([refit], rows))]

    def _refit(self, *left_out: Array) -> list[Member]:
        refits = self.folds.refit(self.n_rounds, self.members[0].model, *left_out)
        if not all(hasattr(refit.model, self.method) for refit in refits):
            raise ValueError(
                f"The threshold was tuned on {self.method}, which the model that was refitted on "
                "all rows lacks. Keep ensemble=True, or let the search choose among models of one "
                "kind."
            )
        return refits

    def _scored(self, members: list[Member], rows: Array) -> Scored:
        X = _safe_indexing(self.folds.batch.X, rows)
        scores = scores_of_all(members, X, self.folds.target, self.method, None)
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        return combined(scores, n_to_trim(len(members))), weights
