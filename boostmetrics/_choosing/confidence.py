"""Limits that hold, with a given probability, on the population that the rows came from.

Exact binomial tests mark the cuts that are proven to meet a limit. The chance that any marked cut
breaks it is at most that limit's share of the risk, so the objective may choose freely among them.
That covers every threshold that flags the same rows as a marked cut, `safe_threshold` included.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from .._engine.cuts import Cuts
from .._engine.objective import Limits
from .._engine.rows import Rows
from .._engine.sweep import SortedRows
from .._inputs import is_real
from .._objectives import Choice
from .._optional import needing
from .._types import Array
from .on_curve import tune_on_curve
from .tuned import Tuned
from .unreachable import unreachable_error

_START_RATIO = 4  # Each walk starts at this many times the alerts of the one before.
_START_RISK = 0.1  # The part of a walk's risk that is spent on its first cut.

# What an error may offer as a limit: two significant digits, counted from 0 or from 1.
_SMALL = [Decimal(digits).scaleb(-places) for places in range(2, 9) for digits in range(10, 100)]
_OFFERS = sorted({float(share) for small in _SMALL for share in (small, 1 - small)})
_GROWTHS = [1.05**steps for steps in range(1, 200)]  # The multiples of the rows that it tries.


def tune_with_confidence(rows: Rows, choice: Choice, confidence: float) -> Tuned:
    """Like `tune`, among the cuts that are proven to meet the limits. Raises if there is none."""
    limits, risk = _check(rows, choice, confidence), 1 - float(confidence)
    tuned = tune_on_curve(rows, choice, lambda cuts: proven(cuts.tp, cuts.fp, limits, risk))
    if tuned.point.flagged:
        return tuned
    ordered = SortedRows(rows)
    cuts, goal = ordered.every_cut(), choice.goal.fitted(ordered.pos, ordered.neg)
    # Under a cost, flagging nothing is an answer, unless it won only because no cut was proven.
    if tuned.met_limits and (
        proven(cuts.tp, cuts.fp, limits, risk).any()
        or not tune_on_curve(rows, choice).point.flagged
    ):
        return tuned
    is_useful = ~cuts.judged(goal._replace(is_limited=False))[2]
    if not is_useful.any():
        raise unreachable_error(rows, choice)
    raise _unproven_error(cuts, is_useful, limits, confidence)


def _check(rows: Rows, choice: Choice, confidence: float) -> dict[str, float]:
    """The limits that a cut could break."""
    if not is_real(confidence):
        raise TypeError(f"limit_confidence must be a number or None, but got {confidence!r}.")
    if not 0 < confidence < 1:
        raise ValueError(
            f"limit_confidence must lie between 0 and 1, as 0.95 does, but got {confidence!r}."
        )
    if not choice.given_limits:
        raise ValueError(
            f"limit_confidence needs a limit to guarantee. Add one of {', '.join(Limits._fields)}."
        )
    if rows.weights is not None:
        raise ValueError(
            "limit_confidence cannot be used with sample_weight, since its tests count independent "
            "rows. Pass an unweighted random sample of the population."
        )
    limits = {
        name: limit for name, limit in choice.given_limits if limit != getattr(Limits(), name)
    }
    if choice.prevalence and (mixed := sorted(limits.keys() & {"min_precision", "max_flagged"})):
        raise ValueError(
            f"limit_confidence cannot guarantee {' or '.join(mixed)} under prevalence, since the "
            "test needs both classes in their true shares. Pass rows that were not thinned, or "
            "limit min_recall or max_fpr, which thinning leaves as they are."
        )
    return limits


def proven(tp: Array, fp: Array, limits: dict[str, float], risk: float) -> Array:
    """Given the counts of all cuts, those proven to meet every limit. Limits share the risk."""
    is_proven, n_positive, n_negative = np.ones(len(tp), bool), tp[-1], fp[-1]
    for name, limit in limits.items():
        share = risk / len(limits)
        if name == "min_precision":
            is_proven &= _proven_precise(tp, tp + fp, limit, share)
        elif name == "min_recall":
            is_proven &= n_positive - tp <= _most_misses(n_positive, 1 - limit, share)
        elif name == "max_fpr":
            is_proven &= fp <= _most_misses(n_negative, limit, share)
        else:
            is_proven &= tp + fp <= _most_misses(n_positive + n_negative, limit, share)
    return is_proven


def _at_most(misses: Any, trials: Any, rate: float) -> Any:
    """The binomial chance of at most `misses`, which must be fewer than `trials`."""
    with needing("scipy", "limit_confidence", "confidence"):
        from scipy.special import betainc

    return betainc(trials - misses, misses + 1, 1 - rate)


def _most_misses(trials: int, rate: float, risk: float) -> int:
    """The most misses that prove a miss rate below `rate`; -1 if even none would not.

    Trying many cuts costs nothing here. The rate is monotone in the threshold, so no threshold
    that breaks the limit has fewer misses than the one at the limit, whose misses are binomial.
    """
    counts = range(int(trials))
    return bisect_left(counts, True, key=lambda misses: _at_most(misses, trials, rate) > risk) - 1


def _proven_precise(tp: Array, alerts: Array, precision: float, risk: float) -> Array:
    """Precision may rise and fall, so a few walks down the cuts share the risk.

    A walk starts just above the score of a fixed rank, and proves cuts until a test fails. To err,
    it must pass the test of the first threshold on its way that breaks the limit. So it is enough
    that this one threshold's tp is at most binomial, given its alerts:

    - If it is the start, the rows above it are a random sample of the population above it.
    - If it comes later, it ends a stretch of thresholds that meet the limit. The walk starts in
      that stretch only if few rows lie above it. Those are the more precise rows, so tp is lower.

    The starting cut's own score lies above the start, off the walk, so it has a test of its own.
    """
    is_proven = np.zeros(len(tp), bool)
    if precision == 1:
        return is_proven
    chances, is_hopeful = np.ones(len(tp)), tp > precision * alerts
    chances[is_hopeful] = _at_most((alerts - tp)[is_hopeful], alerts[is_hopeful], 1 - precision)
    # The starts must not depend on the labels. Fewer alerts than the first could prove little.
    first = min(math.ceil(math.log(_START_RISK * risk, precision)), alerts[-1])
    walks = np.arange(1 + math.ceil(math.log(alerts[-1] / first, _START_RATIO)))
    starts = alerts.searchsorted(first * _START_RATIO**walks, "right") - 1
    # Early walks get the most, as with rare positives the late ones start too low to pass.
    risks = risk / (1 + walks) / (1 / (1 + walks)).sum()
    for start, own_risk in zip(starts[starts >= 0], risks[starts >= 0], strict=True):
        passed = np.logical_and.accumulate(chances[start:] <= (1 - _START_RISK) * own_risk)
        passed[0] = chances[start] <= _START_RISK * own_risk
        is_proven[start:] |= passed
    return is_proven


def _unproven_error(
    cuts: Cuts, is_useful: Array, limits: dict[str, float], confidence: float
) -> ValueError:
    """Say which limits these rows can prove, and how many rows would prove those asked for."""

    def would_do(limits: dict[str, float], growth: float = 1.0) -> bool:
        tp, fp = np.rint(cuts.tp * growth), np.rint(cuts.fp * growth)
        return bool((proven(tp, fp, limits, 1 - float(confidence)) & is_useful).any())

    def offers(others: dict[str, float]) -> list[str]:
        found = []
        for name in limits:
            tightest_first = _OFFERS[::-1] if name.startswith("min") else _OFFERS
            offer = _first(tightest_first, lambda offer, key=name: would_do(others | {key: offer}))
            found += [f"{name}={offer}"] if offer else []
        return found

    asked = " and ".join(f"{name}={limit}" for name, limit in limits.items())
    n_positive, n_rows = int(cuts.tp[-1]), int(cuts.tp[-1] + cuts.fp[-1])
    message = (
        f"No threshold is proven to meet {asked} with confidence {confidence} by these {n_rows:,} "
        f"rows with {n_positive:,} positives."
    )
    if len(limits) > 1 and (together := offers(limits)):
        message += f" With the other limits as they are, they support {' or '.join(together)}."
    elif alone := offers({}):
        message += f" They support {' or '.join(alone)}{' alone' * (len(limits) > 1)}."
    if growth := _first(_GROWTHS, lambda growth: would_do(limits, growth)):
        return ValueError(
            f"{message} About {math.ceil(n_rows * growth):,} rows like them, with "
            f"{math.ceil(n_positive * growth):,} positives, would do. Add rows or loosen a limit."
        )
    return ValueError(f"{message} More rows like them would not help. Loosen a limit.")


def _first(values: Sequence[float], works: Callable[..., bool]) -> float | None:
    """By bisection, a value that works and comes just after one that does not."""
    index = bisect_left(values, True, key=works)
    return values[index] if index < len(values) else None
