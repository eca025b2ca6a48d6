"""The first level's map from scores to bins.

Any map that keeps the order gives the exact answer, so the choice of one affects only speed.

A score becomes `1 + (score - origin) * scale`, and its bin is a multiple of that float32's bits.
Bins are thus even up to `origin + 1 / scale` and widen geometrically beyond, which suits margins
as well as probabilities piled up near 0. Each step is monotone, also after rounding.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from . import tuning
from .bits import float32_bits, float64_bits, float64_from_bits
from .jit import helper, kernel, step

_ONE_BITS = 0x3F800000
_HUGE = 1e38  # Inside float32's range, so that no scale is 0 or infinite in either precision.
_MAGNITUDE = 2**63 - 1  # The bits of a float64 without its sign.


class Binning(NamedTuple):
    origin: float
    scale: float
    bins_per_step: float  # A step is from one float32 to the next.
    n_bins: int  # A multiple of GROUP.
    is_tied: bool  # Many rows share their score, so bins with a single score are worth finding.


class Survey(NamedTuple):
    """What evenly spaced rows suggest."""

    low: float  # The extremes of the finite scores.
    high: float
    typical: float  # A typical distance from the lowest.
    is_tied: bool
    n_bins: float


@step
def take_survey(scores: Array, bins_per_root: float) -> Survey:
    root = int(math.sqrt(len(scores)))
    # The step is odd, so that alternating rows both count.
    return Survey(*_survey(scores[:: 2 * root + 1].astype(np.float64), bins_per_root * root))


@kernel
def _survey(scores: Array, n_bins: float) -> tuple[float, float, float, bool, float]:
    low, high, n_ties = np.inf, -np.inf, 0
    before = earlier = np.nan
    for score in scores:
        if -np.inf < score < np.inf:
            low = score if score < low else low
            high = score if score > high else high
        n_ties += (score == before) + (score == earlier)
        before, earlier = score, before
    # A float's bits are close to its logarithm, so their mean gives a geometric mean.
    bits, count = 0, 0
    for score in scores:
        if low < score < np.inf:
            bits, count = bits + (float64_bits(score - low) >> 32), count + 1
    typical = float64_from_bits((bits // count) << 32) if count else 0.0
    is_tied = n_ties * tuning.TIED_ONE_IN > 2 * len(scores)
    most_bins = float(tuning.MAX_TIED_BINS if is_tied else tuning.MAX_FIRST_BINS)
    return low, high, typical, is_tied, n_bins if n_bins < most_bins else most_bins


@step
def spread_bins(survey: Survey) -> Binning:
    origin, scale, n_steps = _spread(survey.low, survey.high, survey.typical)
    n_bins = (int(survey.n_bins) // tuning.GROUP + 1) * tuning.GROUP
    return Binning(origin, scale, (n_bins - 2) / n_steps, n_bins, survey.is_tied)


@kernel
def _spread(low: float, high: float, typical: float) -> tuple[float, float, int]:
    """The origin, the scale, and the number of steps from `low` to `high`."""
    origin = low if -_HUGE < low < _HUGE else 0.0
    scale = 1 / typical if typical > 1 / _HUGE else _HUGE
    scale = scale if scale > 1 / _HUGE else 1 / _HUGE
    end = 1 + (high - origin) * scale
    end = 2.0 if not end > 2 else end if end < _HUGE else _HUGE
    return origin, scale, float32_bits(end) - _ONE_BITS


@helper
def bin_of(score: Any, binning: Binning) -> Any:
    """The bin of a score, 0 for the highest. It is a valid bin even for NaN.

    The casts keep numba from widening to 64 bits, which would halve the vectors.
    """
    real, single = type(score), np.float32
    position = single((score - real(binning.origin)) * real(binning.scale)) + single(1)
    position = position if position > single(1) else single(1)
    steps = single(np.int32(float32_bits(position) - _ONE_BITS))
    place = single(binning.n_bins - 0.5) - steps * single(binning.bins_per_step)
    return np.uint32(np.int32(place if place > single(0) else single(0)))


@helper
def key_of(score: float) -> Any:
    """An integer that orders as the score does, and differs by 1 for neighbouring float64s."""
    bits = float64_bits(score)
    return -(bits & _MAGNITUDE) if bits < 0 else bits


@helper
def lowest_score(index: int, binning: Binning, like: Array) -> Any:
    """The lowest score of `like`'s type whose bin is `index` or a higher one; NaN if none is."""
    low, high, found = key_of(-np.inf), key_of(np.inf), like.dtype.type(np.nan)
    while low <= high:
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        score = like.dtype.type(float64_from_bits(abs(middle)) * (-1.0 if middle < 0 else 1.0))
        if bin_of(score, binning) <= index:
            found, high = score, middle - 1
        else:
            low = middle + 1
    return found
