"""Running a pass over all rows: in threads if they are many, and never copying all at once."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .. import tuning
from ..rows import Rows
from ..threads import count_threads, map_in_threads

Result = TypeVar("Result")


def map_pieces(
    function: Callable[[Rows], Result], rows: Rows, n_jobs: int | None
) -> Iterable[Result]:
    """The result for each piece of the rows, which it gets as the kernels take them."""
    n_rows = len(rows.scores)
    n_pieces = n_threads = count_threads(n_jobs, n_rows // tuning.ROWS_PER_THREAD)
    if not rows.is_ready():
        n_pieces = max(n_threads, min(tuning.MAX_PIECES, n_rows // tuning.MIN_PIECE))
    if n_pieces == 1:
        return [function(rows.ready())]
    size = -(-n_rows // n_pieces)
    pieces = [rows.take(slice(start, start + size)) for start in range(0, n_rows, size)]
    return map_in_threads(lambda piece: function(piece.ready()), pieces, n_threads)
