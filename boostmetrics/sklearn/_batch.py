"""The arguments of a `fit`, which are split with the rows."""

from typing import Any, NamedTuple

from sklearn.utils import _safe_indexing

from .._types import Array


class Batch(NamedTuple):
    X: Any
    y: Array
    params: dict[str, Any]

    def take(self, rows: Array) -> "Batch":
        return Batch(_safe_indexing(self.X, rows), self.y[rows], self.params_of(rows))

    def params_of(self, rows: Array) -> dict[str, Any]:
        taken = {name: _safe_indexing(self.params[name], rows) for name in self.per_row_names()}
        return self.params | taken

    def per_row_names(self) -> list[str]:
        """The parameters that have one entry for each row."""
        return [name for name, value in self.params.items() if _length(value) == len(self.y)]


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)
