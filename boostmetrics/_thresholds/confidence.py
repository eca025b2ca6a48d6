"""Limits that hold, with a given probability, on the population that the rows came from.

Exact binomial tests mark the cuts that are proven to meet a limit. The chance that any marked cut
breaks it is at most that limit's share of the risk, so the objective may choose freely among them.
That covers every threshold that flags the same rows as a marked cut, `safe_threshold` included.

Rows that come in groups count as fewer independent ones (Korn and Graubard), which is approximate.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from .._core.groups import jackknife_variance, too_few
from .._core.inputs import check_confidence, is_real
from .._core.labels import check_values
from .._core.objectives import Choice
from .._core.warnings import warn
from .._engine.cuts import Cuts
from .._engine.objective import Goal, Limits
from .._engine.rows import Rows
from .._engine.sorted_rows import SortedRows
from .._types import Array
from .on_curve import choose_among
from .tuned import Tuned
from .unreachable import unreachable_error

_START_RATIO = 4  # Each walk starts at this many times the alerts of the one before.
_START_RISK = 0.1  # The part of a walk's risk that is spent on its first cut.

# What an error may offer as a limit: two significant digits, counted from 0 or from 1.
_SMALL = [Decimal(digits).scaleb(-places) for places in range(2, 9) for digits in range(10, 100)]
_OFFERS = sorted({float(share) for small in _SMALL for share in (small, 1 - small)})
_GROWTHS = [1.05**steps for steps in range(1, 200)]  # The multiples of the rows that it tries.
_SEARCHED_CUTS = 1500  # About how many cuts an error looks at, to find what to offer.


def tune_with_confidence(
    rows: Rows, choice: Choice, confidence: float, groups: Array | None = None
) -> Tuned:
    """Like `tune`, among the cuts that are proven to meet the limits. Raises if there is none."""
    limits, risk = _check(rows, choice, confidence), 1 - float(confidence)
    check_values(rows)
    ordered = SortedRows(rows)
    cuts, goal = ordered.every_cut(), choice.goal.fitted(ordered.pos, ordered.neg)
    effects = {} if groups is None else _design_effects(rows, cuts, groups, limits, risk)
    is_proven = proven(cuts.tp, cuts.fp, limits, risk, effects)
    if is_proven.any() or choice.may_flag_nothing:
        tuned = choose_among(rows, choice, ordered, cuts, is_proven)
        # Under a cost, flagging nothing is an answer, unless it won only because no cut was proven.
        if tuned.point.flagged or (tuned.met_limits and is_proven.any()):
            return tuned
        if tuned.met_limits and not choose_among(rows, choice, ordered, cuts).point.flagged:
            return tuned
    goal = goal._replace(is_limited=False)
    if ordered.best_cut(goal).flags_nothing:
        raise unreachable_error(rows, choice)
    raise _unproven_error(cuts, goal, limits, confidence, effects)


def _misses_and_trials(name: str, tp: Any, fp: Any, pos: Any, neg: Any) -> tuple[Any, Any]:
    if name == "min_precision":
        return fp, tp + fp
    if name == "min_recall":
        return pos - tp, pos
    return (fp, neg) if name == "max_fpr" else (tp + fp, pos + neg)


def _allowed_rate(name: str, limit: float) -> float:
    return 1 - limit if name.startswith("min") else limit


def _design_effects(
    rows: Rows, cuts: Cuts, groups: Array, limits: dict[str, float], risk: float
) -> dict[str, float]:
    """For each limit, how many rows tell as much as one independent row, at the limit's cut."""
    effects, fewest, is_positive = {}, int(groups.max()) + 1, rows.labels > 0
    for name, limit in limits.items():
        misses, trials = _misses_and_trials(name, cuts.tp, cuts.fp, cuts.tp[-1], cuts.fp[-1])
        meeting = np.flatnonzero(misses <= _allowed_rate(name, limit) * trials)
        index = 0 if not len(meeting) else meeting[0 if name == "min_recall" else -1]
        flagged = rows.scores >= cuts.thresholds[index]
        columns = flagged & is_positive, flagged & ~is_positive, is_positive, ~is_positive
        misses, trials = _misses_and_trials(name, *(np.bincount(groups, each) for each in columns))
        misses, trials = misses[trials > 0], trials[trials > 0]
        fewest, rate = min(fewest, len(trials)), misses.sum() / max(trials.sum(), 1)
        with np.errstate(invalid="ignore"):
            left_out = (misses.sum() - misses) / (trials.sum() - trials)
        # At worst, and where no miss shows how they cluster, a whole group tells as much as a row.
        effects[name] = max(trials @ trials / max(trials.sum(), 1), 1)
        if 0 < rate < 1:
            variance = jackknife_variance(left_out, risk / len(limits))
            effects[name] = float(
                np.clip(variance * trials.sum() / (rate * (1 - rate)), 1, trials.sum())
            )
    warn(too_few(fewest, 1 - risk))
    return effects


def _check(rows: Rows, choice: Choice, confidence: float) -> dict[str, float]:
    """The limits that a cut could break."""
    if not is_real(confidence):
        raise TypeError(f"limit_confidence must be a number or None, but got {confidence!r}.")
    check_confidence("limit_confidence", confidence)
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


def proven(
    tp: Array, fp: Array, limits: dict[str, float], risk: float, effects: Any = None
) -> Array:
    """Given the counts of all cuts, those proven to meet every limit. Limits share the risk."""
    is_proven = np.ones(len(tp), bool)
    for name, limit in limits.items():
        misses, trials = _misses_and_trials(name, tp, fp, tp[-1], fp[-1])
        share, effect = risk / len(limits), (effects or {}).get(name, 1)
        if name == "min_precision":
            is_proven &= _proven_precise(misses, trials, limit, share, effect)
        else:
            is_proven &= misses <= _most_misses(trials, _allowed_rate(name, limit), share, effect)
    return is_proven


def _at_most(misses: Any, trials: Any, rate: float, effect: float) -> Any:
    """The binomial chance of at most `misses`, which must be fewer than `trials`."""
    from scipy.special import betainc  # Here, since it is slow to import.

    return betainc((trials - misses) / effect, misses / effect + 1, 1 - rate)


def _most_misses(trials: int, rate: float, risk: float, effect: float) -> int:
    """The most misses that prove a miss rate below `rate`; -1 if even none would not.

    Trying many cuts costs nothing here. The rate is monotone in the threshold, so no threshold
    that breaks the limit has fewer misses than the one at the limit, whose misses are binomial.
    """
    counts = range(int(trials))
    return (
        bisect_left(counts, True, key=lambda misses: _at_most(misses, trials, rate, effect) > risk)
        - 1
    )


def _proven_precise(
    fp: Array, alerts: Array, precision: float, risk: float, effect: float
) -> Array:
    """Precision may rise and fall, so a few walks down the cuts share the risk.

    A walk starts just above the score of a fixed rank, and proves cuts until a test fails. To err,
    it must pass the test of the first threshold on its way that breaks the limit. So it is enough
    that this one threshold's tp is at most binomial, given its alerts:

    - If it is the start, the rows above it are a random sample of the population above it.
    - If it comes later, it ends a stretch of thresholds that meet the limit. The walk starts in
      that stretch only if few rows lie above it. Those are the more precise rows, so tp is lower.

    The starting cut's own score lies above the start, off the walk, so it has a test of its own.
    """
    is_proven = np.zeros(len(fp), bool)
    if precision == 1:
        return is_proven
    # The starts must not depend on the labels. Fewer alerts than the first could prove little.
    first = min(math.ceil(effect * math.log(_START_RISK * risk, precision)), alerts[-1])
    walks = np.arange(1 + math.ceil(math.log(alerts[-1] / first, _START_RATIO)))
    starts = alerts.searchsorted(first * _START_RATIO**walks, "right") - 1
    # Early walks get the most, as with rare positives the late ones start too low to pass.
    risks = risk / (1 + walks) / (1 / (1 + walks)).sum()
    for start, own_risk in zip(starts[starts >= 0], risks[starts >= 0], strict=True):
        start_risk, walk_risk = _START_RISK * own_risk, (1 - _START_RISK) * own_risk
        length = _n_passed(fp[start:], alerts[start:], 1 - precision, walk_risk, effect)
        is_proven[start + 1 : start + length] = True
        first_cut = np.s_[start : start + 1]
        is_proven[start] |= (
            _n_passed(fp[first_cut], alerts[first_cut], 1 - precision, start_risk, effect) > 0
        )
    return is_proven


def _n_passed(misses: Array, trials: Array, rate: float, risk: float, effect: float) -> int:
    """How many tests in a row pass. Most walks end early, so they are run in growing batches."""
    done, size = 0, 64
    while done < len(misses):
        own_misses, own_trials = misses[done : done + size], trials[done : done + size]
        lead = rate * own_trials - own_misses
        # Hoeffding's bound settles most tests, at a fraction of the exact chance's cost.
        passes = (lead > 0) & (2 * lead**2 >= -math.log(risk) * effect * own_trials)
        close = (lead > 0) > passes
        passes[close] = _at_most(own_misses[close], own_trials[close], rate, effect) <= risk
        if not passes.all():
            return done + int(passes.argmin())
        done, size = done + size, min(4 * size, 16_384)
    return len(misses)


def _unproven_error(
    cuts: Cuts, goal: Goal, limits: dict[str, float], confidence: float, effects: dict[str, float]
) -> ValueError:
    """Say which limits these rows can prove, and how many rows would prove those asked for."""
    # The search looks at a selection of the cuts, densest at both ends. All of them confirm it.
    steps = np.geomspace(1, len(cuts.tp), _SEARCHED_CUTS // 2).astype(np.intp)
    few = cuts.take(np.unique(np.concatenate([steps - 1, len(cuts.tp) - steps])))
    few = cuts if len(cuts.tp) <= 2 * _SEARCHED_CUTS else few

    def would_do(among: Cuts, limits: dict[str, float], growth: float = 1.0) -> bool:
        tp, fp = among[1:3] if growth == 1 else (np.rint(each * growth) for each in among[1:3])
        found = proven(tp, fp, limits, 1 - float(confidence), effects).nonzero()[0]
        tried = found[:: len(found) // 100 + 1], found
        return any(not among.take(each).judged(goal)[2].all() for each in tried)

    def first(values: Sequence[float], works: Callable[..., bool]) -> float | None:
        """By bisection, a value that works and comes just after one that does not."""
        index = bisect_left(values, True, key=lambda value: works(few, value))
        if index < len(values) and not works(cuts, values[index]):
            index = bisect_left(values, True, index + 1, key=lambda value: works(cuts, value))
        return values[index] if index < len(values) else None

    def offers(others: dict[str, float]) -> list[str]:
        found = []
        for name in limits:
            tightest_first = _OFFERS[::-1] if name.startswith("min") else _OFFERS
            offer = first(tightest_first, lambda c, v, key=name: would_do(c, others | {key: v}))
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
    if growth := first(_GROWTHS, lambda among, growth: would_do(among, limits, growth)):
        return ValueError(
            f"{message} About {math.ceil(n_rows * growth):,} rows like them, with "
            f"{math.ceil(n_positive * growth):,} positives, would do. Add rows or loosen a limit."
        )
    return ValueError(f"{message} More rows like them would not help. Loosen a limit.")
