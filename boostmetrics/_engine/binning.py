"""The first level's map from scores to bins.

Any map that keeps the order gives the exact answer, so nothing here affects more than speed.

A score becomes `1 + (score - origin) * scale`, and its bin is the leading bits of that float32.
Bins are thus even up to `origin + 1 / scale` and widen geometrically beyond, which suits margins
as well as probabilities piled up near 0. Each step is monotone, also after rounding.
"""

import math
from typing import Any

import numpy as np

from .._types import Array
from .bits import float32_bits, float32_from_bits, float64_bits, float64_from_bits
from .jit import helper, kernel

# origin, scale, the number of bits dropped, the last bin
Binning = tuple[float, float, float, float]
# minus the lowest score, the highest, a typical distance from the lowest, 1 if heavily tied.
# Surveys of different rows merge by their maximum.
Survey = tuple[float, float, float, float]

_ONE_BITS = 0x3F800000
_HUGE = 1e38  # Inside float32's range, so that no scale is 0 or infinite in either precision.
_TIED_ONE_IN = 400  # Scores are heavily tied if more than one pair in this many is equal.
_MAX_BINS = 32_000  # A slot, which is twice a bin plus a label, must fit 16 bits.


@helper
def sample_step(n_rows: int) -> Any:
    """The distance between the surveyed rows. It is odd, so that alternating rows both count."""
    return 2 * np.int64(math.sqrt(n_rows)) + 1


@kernel
def survey(scores: Array, step: int) -> Survey:
    """Summarise the finite values among every `step`th score."""
    low, high, ties, pairs = np.inf, -np.inf, 0, 0
    before = earlier = np.nan
    for row in range(0, len(scores), step):
        score = np.float64(scores[row])
        if -np.inf < score < np.inf:
            low = score if score < low else low
            high = score if score > high else high
        ties, pairs = ties + (score == before) + (score == earlier), pairs + 2
        before, earlier = score, before
    # A float's bits are close to its logarithm, so their mean gives a geometric mean.
    bits, count = 0, 0
    for row in range(0, len(scores), step):
        if low < scores[row] < np.inf:
            bits, count = bits + (float64_bits(scores[row] - low) >> 32), count + 1
    typical = float64_from_bits((bits // count) << 32) if count else 0.0
    return -low, high, typical, 1.0 if ties * _TIED_ONE_IN > pairs else 0.0


@kernel
def plan(summary: Survey, step: int) -> Binning:
    """Spread bins over the scores that were surveyed at every `step`th row."""
    # Pruning costs by the bin and the next level by the surviving row. The root of the number of
    # rows balances the two, and the step is such a root.
    max_bins = 2 * step + 16 if 2 * step + 16 < _MAX_BINS else _MAX_BINS
    origin, high, typical = -summary[0], summary[1], summary[2]
    if not -_HUGE < origin < _HUGE:
        origin = 0.0
    scale = 1 / typical if typical > 1 / _HUGE else _HUGE
    scale = scale if scale > 1 / _HUGE else 1 / _HUGE
    reach = 1 + (high - origin) * scale
    reach = 2.0 if not reach > 2 else reach if reach < _HUGE else _HUGE
    span, shift = float32_bits(reach) - _ONE_BITS, 0
    while (span >> shift) + 2 > max_bins:
        shift += 1
    return origin, scale, shift + 0.0, (span >> shift) + 1.0


@helper
def bin_of(score: Any, origin: Any, scale: Any, shift: Any, last: Any) -> Any:
    """The bin of a score, 0 for the highest. Always in [0, last], even for NaN."""
    position = np.float32((score - origin) * scale) + np.float32(1)
    position = position if position > np.float32(1) else np.float32(1)
    steps = np.int32(np.int32(float32_bits(position) - _ONE_BITS) >> shift)
    return np.int32(last - steps) if steps < last else np.int32(0)


@helper
def unpack(binning: Binning, scores: Array) -> tuple[Any, Any, Any, Any]:
    """The arguments of `bin_of`, in types narrow enough to fill a vector register."""
    origin, scale, shift, last = binning
    real = scores.dtype.type
    return real(origin), real(scale), np.int32(np.int32(shift) & 31), np.int32(last)


@helper
def upper_edge(index: int, binning: Binning) -> float:
    """Roughly where bin `index` ends and the bin of the next higher scores begins."""
    origin, scale, shift, last = binning
    bits = _ONE_BITS + ((np.int64(last) - index + 1) << np.int64(shift))
    return origin + (np.float64(float32_from_bits(bits)) - 1) / scale
