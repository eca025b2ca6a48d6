"""How good decisions are, where they fail, and whether others are better."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._core.groups import read_groups
from .._core.inputs import check_confidence, check_total_weight, read_weights
from .._core.labels import Labels
from .._core.objectives import Choice, Objective, read_measure
from .._core.warnings import warn
from .._types import Array, Label
from .decisions import read_decisions, read_truth
from .figures import Measure
from .judging import Judge, Part
from .results import Comparison, Evaluation
from .seeds import Seed, generator_of
from .segments import split
from .tally import Tally, tally_of


def evaluate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    by: ArrayLike | None = None,
    objective: Objective = "mcc",
    prevalence: float | None = None,
    confidence: float = 0.95,
    random_state: Seed = None,
) -> Evaluation:
    """Figures and intervals for decisions that are already made, by any model.

    The intervals hold for rows that had no part in training the model or tuning its threshold.

    Parameters
    ----------
    y_true, sample_weight, pos_label, objective, prevalence
        As in `best_threshold`, but `y_true` may have more than two labels. A weight is a row's
        importance or sampling weight. It is not a count: the row is still one observation.
    y_pred : array-like
        A label for each row. With two classes, other booleans, or ones and zeros, mean flagged and
        not flagged.
    labels : array-like, optional
        All classes, in the order for `confusion`. By default the labels of `y_true`, sorted, or in
        the order of an ordered categorical. If they lack some of a `CostMatrix`'s labels, those.
    groups : array-like, optional
        Each row's customer, patient or day, if rows of one group are not independent.
    by : array-like or data frame, optional
        Each row's segment, such as its month or region. Several columns give tuples as keys. There
        may be 10,000 segments.
    confidence : float
    random_state : int, Generator or RandomState, optional
        The intervals come from random draws. None stands for a fixed seed.

    Returns
    -------
    Evaluation

    Warns
    -----
    ThresholdWarning
        If there are too few groups, or if a few large weights or amounts carry the figures.

    Examples
    --------
    >>> result = evaluate([1] * 20 + [0] * 180, [1] * 15 + [0] * 180 + [1] * 5)
    >>> result.confusion.tolist(), result.values["recall"]
    ([[175, 5], [5, 15]], 0.75)
    >>> [round(end, 1) for end in result.intervals["recall"]]
    [0.5, 0.9]
    """
    return _review(
        Judge.evaluation,
        y_true,
        {"y_pred": y_pred},
        sample_weight,
        pos_label,
        labels,
        groups,
        by,
        read_measure(objective, prevalence),
        confidence,
        random_state,
    )


def compare(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    y_baseline: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    by: ArrayLike | None = None,
    objective: Objective = "mcc",
    prevalence: float | None = None,
    confidence: float = 0.95,
    random_state: Seed = None,
) -> Comparison:
    """The paired difference of two models' decisions on the same rows, with its interval.

    Two separate intervals cannot tell this: they often overlap when the difference is clear.

    Parameters
    ----------
    y_pred, y_baseline : array-like
        The new decisions, and those to beat. The other parameters are as in `evaluate`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> y_true = [1] * 40 + [0] * 360
    >>> new, old = ([1] * caught + [0] * (400 - caught) for caught in (32, 20))
    >>> print(str(compare(y_true, new, old)).splitlines()[0])
    The new decisions are clearly better than the baseline in MCC.
    """
    return _review(
        Judge.comparison,
        y_true,
        {"y_pred": y_pred, "y_baseline": y_baseline},
        sample_weight,
        pos_label,
        labels,
        groups,
        by,
        read_measure(objective, prevalence),
        confidence,
        random_state,
    )


def _review(
    build: Callable[[Judge, Tally, dict[Label, Part]], Part],
    y_true: ArrayLike,
    decisions: dict[str, ArrayLike],
    sample_weight: ArrayLike | None,
    pos_label: Label,
    labels: ArrayLike | None,
    groups: ArrayLike | None,
    by: ArrayLike | None,
    choice: Choice,
    confidence: float,
    random_state: Seed,
) -> Part:
    check_confidence("confidence", confidence)
    truth: Labels
    truth, choice = read_truth(y_true, pos_label, labels, choice)
    n_classes, n_rows = len(truth.classes), len(truth.codes)
    classes = [truth.codes, *(read_decisions(own, name, truth) for name, own in decisions.items())]
    weights, weight_unit = _scaled(read_weights(sample_weight, n_rows))
    amounts, amount_unit = _scaled(choice.amounts(truth.codes) if choice.has_amounts else None)
    if weights is not None:
        check_total_weight(float(weights.sum()) * weight_unit)
    codes = None if groups is None else read_groups(groups, n_rows)
    rows = tally_of(n_classes, classes, weights, amounts, codes)
    parts = () if by is None else split(rows, by)

    tally = rows.compact()
    whole, factors = tally if groups is None else tally.merged(), [weight_unit] * n_classes
    if choice.prevalence:
        negatives, positives = (whole.by_class("weight") * weight_unit).tolist()
        factors[0] *= choice.goal.negatives_ratio(positives, negatives)
    judge = Judge(
        whole,
        tuple(truth.classes),
        Measure(choice, weight_unit * amount_unit),
        None if weights is None and not choice.prevalence else tuple(factors),
        float(confidence),
        int(generator_of(0 if random_state is None else random_state).integers(2**63)),
    )
    of_segments = replace(judge, measure=judge.measure.for_segments_of(whole))
    segments = {key: build(of_segments, part.compact(), {}) for key, part in parts}
    result = build(judge, tally, segments)
    in_segments = (
        f"In some segments: {part._caveat}" for part in segments.values() if part._caveat
    )
    warn(result._caveat or next(in_segments, None))
    return result


def _scaled(values: Array | None) -> tuple[Array | None, float]:
    """The values in a unit that keeps their powers finite. A power of two rounds nothing."""
    if values is None:
        return None, 1.0
    unit = math.ldexp(0.5, math.frexp(values.max())[1])
    return values.astype(np.float64) / unit, unit
