"""What a tuned threshold will score on new data, estimated by the out-of-bag bootstrap."""

import math
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._core.cost_matrix import require_one_order
from .._core.groups import read_groups
from .._core.inputs import check_confidence, check_count, check_n_jobs, rank_wide_integers
from .._core.labels import read_rows
from .._core.objectives import Objective, read_choice
from .._core.optional import needing
from .._core.point import OperatingPoint
from .._core.storage import reading, stamp
from .._core.tables import html_table
from .._core.warnings import warn
from .._engine.threads import count_threads, map_in_threads
from .._thresholds.doubts import has_one_class
from .._thresholds.search import require_point, unranked
from .._types import Array, Label
from .binned_bootstrap import BinnedBootstrap
from .bootstrap import Bootstrap, Outcome
from .expectation import MEASURES, central, expect
from .intervals import Interval
from .seeds import Seed, generator_of

AnyBootstrap: TypeAlias = Bootstrap | BinnedBootstrap
_UNKNOWN = (math.nan, math.nan)
_FEW = 30  # The fewest positives at which benchmarks/quality/bias.py shows that the estimate holds.
_MIN_ROWS_FOR_THREADS = 50_000  # Below this a resample is mostly Python, which threads slow down.
_MIN_ROWS_FOR_BINS = 200_000


@dataclass(frozen=True)
class Assessment:
    """A tuned threshold, and what to expect of it on new data.

    The estimates are NaN if no resample had both classes on both sides.

    Attributes
    ----------
    point : OperatingPoint
        Tuned on all rows.
    expected_mcc : float
        The mean MCC of the resamples' thresholds on the rows that they left out.
    mcc_interval : tuple of float
        Holds the MCC of `point` on new rows, with the probability `confidence`.
    threshold_interval : tuple of float
        The central share `confidence` of the resamples' thresholds.
    confidence : float
    expected, intervals : dict
        The same mean and interval for each of ``value`` (the objective's), ``mcc``,
        ``precision``, ``recall``, ``fpr`` and ``flagged``.
    """

    point: OperatingPoint
    expected_mcc: float
    mcc_interval: Interval
    threshold_interval: Interval
    confidence: float
    expected: dict[str, float] = field(hash=False, repr=False)
    intervals: dict[str, Interval] = field(hash=False, repr=False)

    @property
    def optimism(self) -> float:
        """By how much the tuned value flatters."""
        return self.point.value - self.expected["value"]

    def __str__(self) -> str:
        lines = self._lines()
        width = max(map(len, lines)) + 2
        return "\n".join(f"{label:{width}}{text}" for label, text in lines.items())

    def _repr_html_(self) -> str:
        return html_table([["", "estimate"], *self._lines().items()])

    def _lines(self) -> dict[str, str]:
        def interval(low: float, high: float, style: str) -> str:
            return f"({100 * self.confidence:g}% interval {low:{style}} to {high:{style}})"

        def estimate(name: str, style: str) -> str:
            spread = interval(*self.intervals[name], style)
            return f"{self.expected[name]:{style}} on new rows {spread}"

        point = self.point
        lines = {
            "threshold": f"{point.threshold:.6g} {interval(*self.threshold_interval, '.6g')}",
            f"tuned {point.objective}": f"{point.value:.3f} on these rows",
            f"expected {point.objective}": estimate("value", ".3f"),
            "optimism": f"{self.optimism:.3f}",
        }
        for name, style in ("precision", ".3f"), ("recall", ".3f"), ("flagged", ".2%"):
            if not math.isnan(self.expected[name]):
                lines[name] = estimate(name, style)
        return lines

    def __getstate__(self) -> dict[str, Any]:
        return stamp("assessment", vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading("assessment", state) as stored:
            vars(self).update({name: stored[name] for name in self.__dataclass_fields__})


def assess_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 200,
    confidence: float = 0.95,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
    objective: Objective = "mcc",
    smooth: bool = False,
    prevalence: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_flagged: float | None = None,
) -> Assessment:
    """Estimate what the best threshold will score on new data.

    Each bootstrap resample tunes a threshold, which is scored on the rows that the resample left
    out. A resample is skipped if either side lacks a class. One in which no cut meets the limits
    counts as flagging nothing, with an infinite threshold.

    This corrects for choosing the threshold. It does not correct for a round or hyperparameters
    that were chosen on the same rows.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `best_threshold`. A row is drawn as one row, whatever its weight.
    groups : array-like, optional
        Each row's patient, card or day. Whole groups are resampled.
    n_resamples : int
    confidence : float
    random_state : int, Generator or RandomState, optional
        A seed gives the same result whatever `n_jobs` and the order of the rows are.
    n_jobs : int, optional
        The most threads to use. By default, one for each usable core.
    progress : bool
        Show a progress bar. This needs tqdm.
    objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `best_threshold`.

    Returns
    -------
    Assessment

    Warns
    -----
    ThresholdWarning
        If fewer than 30 rows, or groups, hold one of the classes; or if over a tenth of the
        resamples are skipped or meet no limit.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> y_true = np.arange(5000) < 50
    >>> y_score = rng.normal(size=5000) + 2.5 * y_true
    >>> result = assess_threshold(y_true, y_score, random_state=0)
    >>> result.mcc_interval[0] < result.expected_mcc < result.point.mcc
    True
    """
    choice = read_choice(
        objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
    )
    check_n_jobs(n_jobs)
    check_count("n_resamples", n_resamples, least=2)
    check_confidence("confidence", confidence)
    require_one_order(choice.objective, y_true)
    rows, labels = read_rows(y_true, y_score, sample_weight, pos_label)
    choice = choice.for_pair(labels)
    names = None if groups is None else read_groups(groups, len(rows.scores))
    point = require_point(rows, labels, choice, n_jobs)
    if has_one_class(point):
        return _unknown(point, confidence)

    rows, originals = rank_wide_integers(rows)
    are_alike = names is None and rows.weights is None and not choice.has_amounts
    bootstrap: AnyBootstrap
    if are_alike and len(rows.scores) >= _MIN_ROWS_FOR_BINS and np.isfinite(rows.scores.max()):
        bootstrap = BinnedBootstrap(rows, choice)
    else:
        bootstrap = Bootstrap(rows, names, choice)
    # Each resample has its own seed, so it is the same whichever thread runs it.
    seeds = generator_of(random_state).integers(2**63, size=n_resamples)
    most_threads = n_resamples if len(rows.scores) >= _MIN_ROWS_FOR_THREADS else 1
    outcomes = _run_all(bootstrap, seeds, count_threads(n_jobs, most_threads), progress)
    if originals is not None:
        outcomes = [o._replace(tested=unranked(o.tested, originals)) for o in outcomes]
    _warn_if_shaky(bootstrap, outcomes, n_resamples, "rows" if groups is None else "groups")
    if not outcomes:
        return _unknown(point, confidence)

    tested = [outcome.tested for outcome in outcomes]
    is_positive = rows.labels > 0 if rows.weights is None else rows.labels[rows.weights > 0] > 0
    class_rows = np.bincount(is_positive, minlength=2).tolist()
    expected, intervals = expect(point, tested, class_rows, choice, confidence)
    thresholds = central([each.threshold for each in tested], confidence)
    return Assessment(
        point, expected["mcc"], intervals["mcc"], thresholds, float(confidence), expected, intervals
    )


def _run_all(
    bootstrap: AnyBootstrap, seeds: Array, n_threads: int, progress: bool
) -> list[Outcome]:
    if progress:
        with needing("tqdm", "progress=True", "all"):
            from tqdm import tqdm
    with closing(map_in_threads(bootstrap.run, seeds, n_threads)) as results:
        shown = tqdm(results, total=len(seeds), unit="resample") if progress else results
        return [outcome for outcome in shown if outcome is not None]


def _warn_if_shaky(
    bootstrap: AnyBootstrap, outcomes: list[Outcome], n_resamples: int, units: str
) -> None:
    doubts = []
    for label, name in (1, "positives"), (0, "negatives"):
        if (count := bootstrap.n_units_with(label)) < _FEW:
            held = f"{count} {name}" if units == "rows" else f"{count} groups with {name}"
            doubts.append(f"it rests on only {held}, and needs {_FEW} or more")
    if (skipped := n_resamples - len(outcomes)) > n_resamples / 10:
        doubts.append(f"{skipped} of {n_resamples} resamples lost a class and were skipped")
    unmet = [outcome.tested.value for outcome in outcomes if not outcome.met_limits]
    if len(unmet) > n_resamples / 10:
        doubts.append(
            f"{len(unmet)} of {n_resamples} resamples met no limit and scored {unmet[0]:g}"
        )
    if doubts:
        warn(
            f"The estimate is unreliable: {'; '.join(doubts)}. Use more {units}, such as "
            "out-of-fold scores of all the data."
        )


def _unknown(point: OperatingPoint, confidence: float) -> Assessment:
    expected, intervals = dict.fromkeys(MEASURES, math.nan), dict.fromkeys(MEASURES, _UNKNOWN)
    return Assessment(point, math.nan, _UNKNOWN, _UNKNOWN, confidence, expected, intervals)
