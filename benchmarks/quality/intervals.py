"""Whether intervals and grouped limits hold, on known populations: intervals.py [--quick]

Coverage is the share of samples whose 95% interval holds the population's figure. Width is the mean
width over the ideal one: that of the central 95% of the samples' own figures.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.metrics import matthews_corrcoef

from benchmarks.report import interleaved, milliseconds, print_machine, print_table, spread, times
from boostmetrics import Cost, best_threshold, compare, evaluate


def two_classes(rng, n_rows: int, weighted: bool = False, priced: bool = False) -> tuple:
    """5% positives, and two models whose errors are correlated."""
    y = rng.random(n_rows) < 0.05
    score = rng.normal(size=n_rows) + 2.5 * y
    options = {"sample_weight": rng.lognormal(0, 0.7, n_rows)} if weighted else {}
    if priced:
        options["objective"] = Cost(5, rng.lognormal(4, 0.7, n_rows))
    return y, score > 1.9, score + rng.normal(0, 0.5, n_rows) > 2.2, options


def many_classes(rng, n_rows: int, n_classes: int, lead: float = 2.2) -> tuple:
    """The rarest class is a tenth as common as the commonest."""
    shares = np.geomspace(1, 0.1, n_classes)
    y = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    score = rng.normal(size=(n_rows, n_classes)) + np.log(shares) / 2
    score[np.arange(n_rows), y] += lead
    return (
        y,
        score.argmax(1),
        (score + rng.normal(0, 0.6, score.shape)).argmax(1),
        {"labels": range(n_classes)},
    )


def days(rng, n_days: int, per_day: int, drift: float = 0.4) -> tuple:
    """Each day shifts its rows' scores, and has its own number of rows."""
    day = np.repeat(np.arange(n_days), rng.integers(per_day // 2, per_day * 3 // 2 + 1, n_days))
    y = rng.random(len(day)) < 0.05
    return y, rng.normal(size=len(day)) + 2.5 * y + rng.normal(0, drift, n_days)[day], day


def grouped(rng, n_rows: int, per_day: int) -> tuple:
    y, score, day = days(rng, n_rows // per_day, per_day)
    other = score + rng.normal(0, 0.5, len(y)) + rng.normal(0, 0.2, day[-1] + 1)[day]
    return y, score > 1.9, other > 2.2, {"groups": day}


CASES = {
    **{f"{n} positives": (two_classes, 20 * n) for n in (20, 50, 200, 2000)},
    **{f"{n} positives, weights": (partial(two_classes, weighted=True), 20 * n) for n in (20, 200)},
    **{f"{n} positives, amounts": (partial(two_classes, priced=True), 20 * n) for n in (20, 200)},
    **{
        f"{k} classes, {n:,} rows": (partial(many_classes, n_classes=k), n)
        for k in (3, 10, 20)
        for n in (300, 1000, 5000)
    },
    "20 classes, 1,000 rows, few errors": (partial(many_classes, n_classes=20, lead=3.5), 1000),
    **{f"40 groups of {n} rows": (partial(grouped, per_day=n), 40 * n) for n in (50, 500)},
}


def figures(y, new, old, options) -> list[tuple[dict, dict]]:
    one, both = evaluate(y, new, **options), compare(y, new, old, **options)
    return [(one.values, one.intervals), (both.differences, both.intervals)]


def coverage(name: str, n_samples: int, population: int) -> list[str]:
    draw, n_rows = CASES[name]
    rng = np.random.default_rng(0)
    *decided, options = draw(rng, population * (4 if "groups" in name else 1))
    truths = figures(*decided, options | {"groups": None})
    runs = [figures(*draw(rng, n_rows)) for _ in range(n_samples)]
    cells = []
    for side, (truth, _) in enumerate(truths):
        truth = pd.Series(truth)
        truth[truth.index == "cost"] *= n_rows / len(decided[0])
        values = pd.DataFrame([run[side][0] for run in runs])
        low, high = (
            pd.DataFrame([run[side][1] for run in runs]).map(lambda i, e=e: i[e]) for e in (0, 1)
        )
        covered = ((low <= truth) & (truth <= high)).sum() / values.notna().sum()
        width = (high - low).mean() / (values.quantile(0.975) - values.quantile(0.025))
        cells += [
            f"{covered['value']:.1%}",
            f"{covered.min():.1%} ({covered.idxmin()})",
            f"{width.max():.2f}",
        ]
    return [name, *cells]


def true_rates(threshold: float, drift: float) -> dict[str, float]:
    recall, fpr = norm.sf(threshold, [2.5, 0], np.hypot(1, drift))
    flagged = 0.05 * recall + 0.95 * fpr
    return {
        "min_recall": recall,
        "max_fpr": fpr,
        "max_flagged": flagged,
        "min_precision": 0.05 * recall / flagged,
    }


def grouped_limit(name: str, limit: float, n_days: int, drift: float, n_samples: int) -> list[str]:
    rng, objective = np.random.default_rng(0), "precision" if name == "min_recall" else "recall"
    reached: dict[bool, list[float]] = {True: [], False: []}
    for _ in range(n_samples):
        y, score, day = days(rng, n_days, 300, drift)
        for has_groups, rates in reached.items():
            options = {name: limit, "groups": day if has_groups else None, "objective": objective}
            try:
                point = best_threshold(y, score, limit_confidence=0.95, **options)
                rates.append(true_rates(point.threshold, drift)[name])
            except ValueError:  # A refusal breaks no limit.
                rates.append(np.nan)
    rates = np.array([*reached.values()])
    broken = (rates < limit if name.startswith("min") else rates > limit).mean(axis=1)
    means = [f"{mean:.4f}" for mean in np.nanmean(rates, axis=1)]
    return [f"`{name}={limit}`", n_days, drift, f"{broken[0]:.1%}", f"{broken[1]:.1%}", *means]


def print_speed(n_rows: int) -> None:
    rng = np.random.default_rng(0)
    y, new, old = (each.astype(int) for each in two_classes(rng, n_rows)[:3])
    segment, group = rng.integers(0, n_rows // 1000, n_rows), rng.integers(0, n_rows // 10, n_rows)
    calls = {
        "`evaluate`": partial(evaluate, y, new),
        "`compare`": partial(compare, y, new, old),
        f"`evaluate`, {n_rows // 1000:,} segments": partial(evaluate, y, new, by=segment),
        f"`evaluate`, {n_rows // 10:,} groups": partial(evaluate, y, new, groups=group),
    }
    seconds = interleaved(calls | {"theirs": partial(matthews_corrcoef, y, new)}, n_turns=3)
    rows = [
        [
            name,
            spread(seconds[name], milliseconds),
            spread(seconds[name] / seconds["theirs"], times),
        ]
        for name in calls
    ]
    print_table(f"{n_rows:,} rows", ["Call", "ms", "Over `matthews_corrcoef`"], rows)


def main(quick: bool) -> None:
    warnings.filterwarnings("ignore", "There are only")
    print_machine("boostmetrics", "numpy", "scikit-learn")
    n_samples, population = (3, 20_000) if quick else (500, 2_000_000)
    header = ["Sample", "Objective's coverage", "Lowest coverage", "Widest"]
    header += ["Difference: coverage", "Lowest coverage", "Widest"]
    print_table("Intervals", header, [coverage(name, n_samples, population) for name in CASES])
    limits = {"min_precision": 0.6, "min_recall": 0.8, "max_fpr": 0.02, "max_flagged": 0.05}
    rows = [
        grouped_limit(name, limit, n_days, drift, n_samples)
        for n_days, drift in ((40, 0.4), (15, 0.4), (40, 0))
        for name, limit in limits.items()
    ]
    header = [
        "Limit",
        "Days",
        "Drift",
        "Broken",
        "Without `groups`",
        "True rate",
        "Without `groups`",
    ]
    print_table("Limits on rows that come in days", header, rows)
    print_speed(10_000 if quick else 10**6)


if __name__ == "__main__":
    main("--quick" in sys.argv)
