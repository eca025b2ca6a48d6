"""The classifier as the drop-ins use it."""

from typing import Any

from ._batch import Batch
from ._classifier import ThresholdClassifier
from ._folds import Folds
from ._labels import Target


class FoldsAsGiven(ThresholdClassifier):
    """A drop-in's last model is the host's own, so its folds weigh the classes as that does."""

    def _make_folds(self, estimator: Any, target: Target, batch: Batch) -> Folds:
        return super()._make_folds(estimator, target._replace(is_favoured=False), batch)
