"""Running passes over all rows: in threads if they are many, and never copying all at once."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .. import tuning
from ..rows import Rows
from ..threads import count_threads, map_in_threads

Result = TypeVar("Result")


class Pieces:
    def __init__(self, rows: Rows, n_jobs: int | None) -> None:
        self.rows, self.n_rows, self.n_jobs = rows, len(rows.scores), n_jobs
        self._n_threads = self._count = count_threads(n_jobs, self.n_rows // tuning.ROWS_PER_THREAD)
        if not rows.is_ready():
            most = min(tuning.MAX_PIECES, self.n_rows // tuning.MIN_PIECE)
            self._count = max(self._n_threads, most)
        self._whole = rows.ready() if self._count == 1 else None

    def map(self, function: Callable[[Rows], Result]) -> Iterable[Result]:
        """The result for each piece of the rows, which it gets as the kernels take them."""
        if self._whole:
            return [function(self._whole)]
        size = -(-self.n_rows // self._count)
        pieces = [self.rows.take(slice(at, at + size)) for at in range(0, self.n_rows, size)]
        return map_in_threads(lambda piece: function(piece.ready()), pieces, self._n_threads)
