"""Steps shared by the passes over all rows.

A pass takes the rows in blocks that fit the first-level cache. Work that vectorises (checks, bin
numbers, comparisons) has loops of its own, apart from the work that cannot (counting, copying).
The casts to int32 keep numba from widening to 64 bits, which would halve the vectors.
"""

from typing import Any

import numpy as np

from .._types import Array
from .bits import trailing_zeros
from .jit import helper

BLOCK = 1024

# What the input check has seen: bits within a pass, and columns of a tally's last row after it.
SAW_ZERO, SAW_MINUS_ONE, SAW_BAD = range(3)
BAD = 1 << SAW_BAD


@helper
def check_row(score: Any, label: Any) -> Any:
    seen = np.int32(1 << SAW_MINUS_ONE) if label == np.int8(-1) else np.int32(BAD)
    seen = np.int32(1 << SAW_ZERO) if label == np.int8(0) else seen
    seen = np.int32(0) if label == np.int8(1) else seen
    return seen if score == score else np.int32(BAD)


@helper
def check_weights(weights: Array, too_much: float) -> Any:
    seen, limit = np.int32(0), weights.dtype.type(too_much)
    for row in range(len(weights)):
        good = (weights[row] >= np.float32(0)) & (weights[row] < limit)
        seen = np.int32(seen | (np.int32(0) if good else np.int32(BAD)))
    return seen


@helper
def is_clean(tally: Array) -> Any:
    zero, minus_one = tally[-1, SAW_ZERO], tally[-1, SAW_MINUS_ONE]
    return tally[-1, SAW_BAD] + zero * minus_one == 0


@helper
def list_marked(marks: Array, words: Array, n_rows: int, rows: Array) -> Any:
    """Write the positions of a block's marks to `rows`, in no useful order, and count them.

    `marks` has a byte of 0 or 1 for each of `n_rows`, and `words` views it as little-endian uint64.
    Eight words fold into one, so that unmarked rows are skipped 64 at a time.
    """
    for row in range(n_rows, BLOCK):
        marks[np.uint64(row)] = 0
    count = np.uint64(0)
    for group in range(BLOCK // 64):
        folded = np.uint64(0)
        for word in range(8):
            folded |= words[group * 8 + word] << np.uint64(word)
        while folded:
            bit = trailing_zeros(folded)
            offset = (bit & np.uint64(7)) * np.uint64(8) + (bit >> np.uint64(3))
            rows[count] = np.uint64(group * 64) + offset
            count += np.uint64(1)
            folded &= folded - np.uint64(1)
    return np.int64(count)


def scratch() -> tuple[Array, Array, Array, Array]:
    """Room for one block's slots, its list of rows, its marks, and the marks as words."""
    marks = np.empty(BLOCK, np.uint8)
    return np.empty(BLOCK, np.uint16), np.empty(BLOCK, np.uint16), marks, marks.view(np.uint64)
