"""Which of the metric's readings stand behind which entries in the host's log.

A metric is told neither the name of the evaluation set nor the name that it will be logged under,
which a wrapper may change. So the adapter sorts a round's readings by set. Within a set they are in
the order of the log, and the logged value confirms the match.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from .mailbox import Reading

_LOG_PRECISION = 1e-6  # XGBoost rounds what it logs to six decimals.


class Entry(NamedTuple):
    """One number that the host has logged for an evaluation set in this round."""

    metric: str
    value: float


# By evaluation set, in the order of the metric's calls.
Log = Mapping[str, Sequence[Entry]]
Readings = Mapping[str, Sequence[Reading]]


def deal(readings: Sequence[Reading], log: Log) -> Readings:
    """Sort one training's readings by set, for a host that measures the sets one after another."""
    for each in range(len(readings) // max(len(log), 1), 0, -1):
        starts = range(len(readings) - each * len(log), len(readings), each)
        dealt = {name: readings[at : at + each] for name, at in zip(log, starts, strict=True)}
        if all(_ours(log[name], dealt[name]) for name in log):
            return dealt
    # A wrapper measured some sets more often than others, so only the values can tell.
    return dict.fromkeys(log, readings)


def mean_of_folds(folds: Sequence[Sequence[Reading]]) -> list[Reading]:
    """Each metric's reading of the last fold, with the folds' mean value, as `cv` logs it."""
    means = []
    for readings in zip(*map(reversed, folds), strict=False):
        tuned = readings[-1].tuned
        point = replace(tuned.point, value=fmean(each.tuned.point.value for each in readings))
        means.append(readings[-1]._replace(tuned=tuned._replace(point=point)))
    return means[::-1]


def choose_metric(
    entries: Sequence[Entry], readings: Sequence[Reading], wanted: str | None
) -> str | None:
    """The logged name of the metric to follow, or None if none of the entries is ours."""
    ours = _ours(entries, readings)
    names = list(dict.fromkeys(name for name, _ in ours))
    if wanted is not None:
        if names and not any(entry.metric == wanted for entry in entries):
            raise ValueError(f"metric={wanted!r} is not in the log. Pass one of {names}.")
        return wanted
    # Beside a metric that kept its name, a renamed one is taken to be there only for the log.
    names = list(dict.fromkeys(name for name, r in ours if name == r.name)) or names
    if len(names) > 1:
        raise ValueError(
            f"The training has several threshold metrics, {names}. Say which one to follow, as in "
            f"ThresholdLogger(metric={names[0]!r})."
        )
    return names[0] if names else None


def find(metric: str, entries: Sequence[Entry], readings: Sequence[Reading]) -> Reading | None:
    """The reading that one set's log holds under the name `metric`."""
    places = [place for place, entry in enumerate(entries) if entry.metric == metric]
    if len(places) > 1:
        raise repeated_name_error(metric)
    if not places:
        return None
    value = entries[places[0]].value
    equal = [reading for reading in readings if _agree(reading.tuned.point.value, value)]
    if not equal:
        return None
    # Metrics can tie, as all do on perfect scores. Then count from the end, where custom ones are.
    later = sum(_agree(entry.value, value) for entry in entries[places[0] + 1 :])
    found = equal[max(len(equal) - 1 - later, 0)]
    return next((r for r in (found, *reversed(equal)) if r.name == metric), found)


def repeated_name_error(metric: str) -> ValueError:
    return ValueError(
        f"{metric} was logged more than once under one name. Give each evaluation set its own "
        "name. To log two metrics of one objective, wrap one in a function that renames it."
    )


def _ours(entries: Sequence[Entry], readings: Sequence[Reading]) -> list[tuple[str, Reading]]:
    """Pair logged names with readings. Each reading was logged at most once."""
    left, pairs = list(readings), {}
    for needs_own_name in True, False:
        for place, (name, value) in reversed(list(enumerate(entries))):
            fitting = [
                at
                for at, reading in enumerate(left)
                if _agree(reading.tuned.point.value, value)
                and (name == reading.name or not needs_own_name)
            ]
            if fitting and place not in pairs:
                pairs[place] = name, left.pop(fitting[-1])
    return [pairs[place] for place in sorted(pairs)]


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-12, abs_tol=_LOG_PRECISION)
