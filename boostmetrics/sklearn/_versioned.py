"""Pickles that carry a version."""

from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from .._core.storage import reading, stamp


class Versioned(BaseEstimator):  # type: ignore[misc]
    """All attributes are stored, so renaming a private one needs a new version too."""

    _FORMAT: ClassVar[str]

    def __getstate__(self) -> dict[str, Any]:
        return stamp(self._FORMAT, {"attributes": super().__getstate__()})

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading(self._FORMAT, state) as fields:
            super().__setstate__(dict(fields["attributes"]))
