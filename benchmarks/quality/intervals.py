"""Whether intervals and grouped limits hold, on known populations: intervals.py [--quick] [--costs]

Coverage is the share of samples whose 95% interval holds the population's figure. Width is the mean
width over the ideal one: that of the central 95% of the samples' own figures. The tables show the
figure with the lowest coverage, and the greatest width.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.metrics import matthews_corrcoef

from benchmarks.report import interleaved, milliseconds, print_machine, print_table, spread, times
from boostmetrics import Cost, CostMatrix, ThresholdWarning, best_threshold, compare, evaluate


def two_classes(
    rng, n_rows: int, share: float = 0.05, weighted: bool = False, sigma: float = 0
) -> tuple:
    """Two models whose errors are correlated. `sigma` is that of the amounts' logarithms."""
    y = rng.random(n_rows) < share
    score = rng.normal(size=n_rows) + 2.5 * y
    options = {"sample_weight": rng.lognormal(0, 0.7, n_rows)} if weighted else {}
    if sigma:
        options["objective"] = Cost(5, rng.lognormal(4, sigma, n_rows))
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


def costs_of(kind: str, n_classes: int) -> np.ndarray:
    """For `many_classes`, whose later classes are the rarer ones."""
    true, decided = np.indices((n_classes, n_classes))
    if kind == "squared":
        return (true - decided) ** 2
    if kind == "one dear":  # Taking the rarest class for the commonest.
        return np.where((true == n_classes - 1) & (decided == 0), 50, true != decided)
    sizes = np.random.default_rng(0).lognormal(0, 0.7, true.shape)
    return sizes * np.geomspace(1, 10, n_classes)[:, None] * (true != decided)


def priced(rng, n_rows: int, n_classes: int, kind: str, extra: str = "") -> tuple:
    """The least expected cost, against the argmax of a noisier model."""
    shares, costs = np.geomspace(1, 0.1, n_classes), costs_of(kind, n_classes)
    y = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    options = {"objective": CostMatrix(costs), "labels": range(n_classes)}
    score = rng.normal(size=(n_rows, n_classes))
    score[np.arange(n_rows), y] += 2.2
    if extra == "weights":
        options["sample_weight"] = rng.lognormal(-0.245, 0.7, n_rows)  # Their mean is 1.
    if extra == "groups":
        options["groups"] = np.arange(n_rows) // 50
        score += rng.normal(0, 0.4, (n_rows // 50, n_classes))[options["groups"]]
    odds = np.exp(2.2 * score) * shares
    other = (odds * rng.lognormal(0, 1, odds.shape)).argmax(1)
    cheapest = (odds @ costs).argmin(1)
    return (y, other, cheapest, options) if extra == "the argmax" else (y, cheapest, other, options)


def days(rng, n_days: int, per_day: int, drift: float = 0.4) -> tuple:
    """Each day shifts its rows' scores, and has its own number of rows."""
    day = np.repeat(np.arange(n_days), rng.integers(per_day // 2, per_day * 3 // 2 + 1, n_days))
    y = rng.random(len(day)) < 0.05
    return y, rng.normal(size=len(day)) + 2.5 * y + rng.normal(0, drift, n_days)[day], day


def grouped(rng, n_rows: int, per_day: int) -> tuple:
    y, score, day = days(rng, n_rows // per_day, per_day)
    other = score + rng.normal(0, 0.5, len(y)) + rng.normal(0, 0.2, day[-1] + 1)[day]
    return y, score > 1.9, other > 2.2, {"groups": day}


def like_models(rng, n_rows: int) -> tuple:
    """Two models that differ on about one row in 250."""
    y = rng.random(n_rows) < 0.1
    score = rng.normal(size=n_rows) + 2.5 * y
    return y, score > 1.9, score + rng.normal(0, 0.03, n_rows) > 1.95, {}


def audit(rng, n_rows: int, cut: float = 1.9) -> tuple:
    """Every alert of either model is checked, and 2% of the other rows."""
    y = rng.random(n_rows) < 0.02
    score = rng.normal(size=n_rows) + 2.5 * y
    new, old = score > cut, score + rng.normal(0, 0.5, n_rows) > cut + 0.3
    chance = np.where(new | old, 1, 0.02 if n_rows < LARGEST_SAMPLE else 1)
    kept = rng.random(n_rows) < chance
    return y[kept], new[kept], old[kept], {"sample_weight": 1 / chance[kept]}


def sampled_negatives(rng, n_rows: int) -> tuple:
    """Every positive is kept, and 2% of the negatives."""
    y, new, old, _ = two_classes(rng, n_rows)
    chance = np.where(y, 1, 0.02 if n_rows < LARGEST_SAMPLE else 1)
    kept = rng.random(n_rows) < chance
    return y[kept], new[kept], old[kept], {"sample_weight": 1 / chance[kept]}


def dominant_group(rng, n_rows: int) -> tuple:
    """40 groups, of which one holds half the rows. The population has no such group."""
    if n_rows >= LARGEST_SAMPLE:
        return grouped(rng, n_rows, 50)
    group = np.maximum(rng.integers(-38, 40, n_rows), 0)
    y = rng.random(n_rows) < 0.05
    score = rng.normal(size=n_rows) + 2.5 * y + rng.normal(0, 0.4, 40)[group]
    other = score + rng.normal(0, 0.5, n_rows) + rng.normal(0, 0.2, 40)[group]
    return y, score > 1.9, other > 2.2, {"groups": group}


LARGEST_SAMPLE = 100_000  # More rows stand for the population itself.
CASES = {
    **{f"{n} positives": (two_classes, 20 * n) for n in (20, 50, 200, 2000)},
    **{f"{n} rows, 2% positives": (partial(two_classes, share=0.02), n) for n in (30, 60, 200)},
    "30 rows, 30% positives": (partial(two_classes, share=0.3), 30),
    **{f"Like models, {n} rows": (like_models, n) for n in (150, 1000)},
    **{f"{n} positives, weights": (partial(two_classes, weighted=True), 20 * n) for n in (20, 200)},
    **{f"Audit of {n:,} rows": (audit, n) for n in (3000, 20_000)},
    "Sampled negatives, 100 positives": (sampled_negatives, 2000),
    **{
        f"{n} positives, amounts with sigma {sigma}": (partial(two_classes, sigma=sigma), 20 * n)
        for sigma, sizes in ((0.7, (20, 200)), (2, (20, 50, 200, 1000)))
        for n in sizes
    },
    **{
        f"{k} classes, {n:,} rows": (partial(many_classes, n_classes=k), n)
        for k in (3, 10, 20)
        for n in (30, 90, 300, 1000, 5000)
    },
    "20 classes, 1,000 rows, few errors": (partial(many_classes, n_classes=20, lead=3.5), 1000),
    **{f"40 groups of {n} rows": (partial(grouped, per_day=n), 40 * n) for n in (50, 500)},
    "40 groups, one with half the rows": (dominant_group, 10_000),
}
COST_CASES = {
    **{
        f"{kind} costs, {k} classes, {n:,} rows": (partial(priced, n_classes=k, kind=kind), n)
        for kind in ("random", "squared", "one dear")
        for k, n in ((3, 30), (3, 300), (3, 3000), (10, 100), (10, 3000))
    },
    **{  # The argmax does not shun the dear mistake, so a sample may have none, one or a few.
        f"one dear costs, {k} classes, {n:,} rows, the argmax": (
            partial(priced, n_classes=k, kind="one dear", extra="the argmax"),
            n,
        )
        for k, n in ((3, 100), (3, 300), (10, 1000))
    },
    **{
        f"random costs, 4 classes, {n:,} rows, {extra}": (
            partial(priced, n_classes=4, kind="random", extra=extra),
            n,
        )
        for extra, n in (("weights", 1000), ("groups", 2000))
    },
}


def figures(y, new, old, options) -> list[tuple[dict, dict]]:
    both = compare(y, new, old, **options)
    return [(both.new.values, both.new.intervals), (both.differences, both.intervals)]


def coverage(name: str, n_samples: int, population: int, seed: int = 0) -> list[str]:
    draw, n_rows = (CASES | COST_CASES)[name]
    rng = np.random.default_rng(seed)
    *decided, options = draw(rng, population * (4 if "groups" in name or "amounts" in name else 1))
    truths = figures(*decided, options | {"groups": None})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        runs = [figures(*draw(rng, n_rows)) for _ in range(n_samples)]
    cells = []
    for side, (truth, _) in enumerate(truths):
        truth = pd.Series(truth)
        truth[truth.index == "cost"] *= n_rows / len(decided[0])
        values = pd.DataFrame([run[side][0] for run in runs])
        low, high = (
            pd.DataFrame([{n: ends[e] for n, ends in run[side][1].items()} for run in runs])
            for e in (0, 1)
        )
        covered = ((low <= truth) & (truth <= high)).sum() / values.notna().sum()
        width = (high - low).mean() / (values.quantile(0.975) - values.quantile(0.025))
        if name in COST_CASES:  # The other figures are drawn as they are without costs.
            covered, width = covered[["value", "cost"]], width[["value", "cost"]]
        is_priced = "objective" in options
        lowest = covered.rename({"value": "savings" if is_priced else "mcc"})
        cells += [f"{lowest.min():.1%} ({lowest.idxmin()})", f"{width.max():.2f}"]
    return [name, *cells, f"{len(caught) / n_samples:.0%}"]


def unusual_segments(name: str, n_segments: int, seed: int = 0) -> list[str]:
    """For each size, the share of random segments whose interval excludes the whole's figure."""
    cells = []
    for size in 30, 90, 200:
        y, new, _, options = SEGMENTED[name](np.random.default_rng(seed), size * n_segments)
        result = evaluate(y, new, by=np.arange(len(y)) // size, **options)
        frame = result.to_frame().dropna().query("figure != 'cost'")  # The whole's is their sum.
        whole = frame["figure"].map(result.values)
        shares = ((whole < frame["low"]) | (frame["high"] < whole)).groupby(frame["figure"]).mean()
        cells.append(f"{shares.max():.1%} ({shares.idxmax()})")
    return [name, *cells]


SEGMENTED = {
    "2% positives": partial(two_classes, share=0.02),
    "30% positives": partial(two_classes, share=0.3),
    "5% positives, weights": partial(two_classes, weighted=True),
    **{f"5% positives, amounts with sigma {s}": partial(two_classes, sigma=s) for s in (0.7, 2)},
    **{f"{k} classes": partial(many_classes, n_classes=k) for k in (3, 10, 20)},
}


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


def main(quick: bool, only_costs: bool) -> None:
    warnings.simplefilter("ignore", ThresholdWarning)
    print_machine("boostmetrics", "numpy", "scikit-learn")
    n_samples, population = (3, LARGEST_SAMPLE) if quick else (500, 2_000_000)
    header = ["Sample", "Lowest coverage", "Widest", "Difference: lowest", "Widest", "Warned"]
    names = [*COST_CASES][:: 8 if quick else 1]
    print_table("A cost matrix", header, [coverage(name, n_samples, population) for name in names])
    if only_costs:
        return
    names = [*CASES][:: 4 if quick else 1]
    print_table("Intervals", header, [coverage(name, n_samples, population) for name in names])
    rows = [unusual_segments(name, 2 * n_samples) for name in SEGMENTED]
    print_table("Unusual segments", ["Rows", "30 a segment", "90", "200"], rows)
    limits = {"min_precision": 0.6, "min_recall": 0.8, "max_fpr": 0.02, "max_flagged": 0.05}
    rows = [
        grouped_limit(name, limit, n_days, drift, n_samples)
        for n_days, drift in ((40, 0.4), (15, 0.4))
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
    main("--quick" in sys.argv, "--costs" in sys.argv)
