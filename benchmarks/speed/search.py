"""One call of `best_threshold`, in each of its tiers, beside plain NumPy and scikit-learn."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix_at_thresholds

from benchmarks.report import interleaved, milliseconds, print_table, times
from benchmarks.speed import workloads
from benchmarks.speed.plain import best_of, plain_numpy, weighted_numpy
from boostmetrics import best_threshold
from boostmetrics._engine import tiers

WEIGHTED = "3% positives, fractional weights"
CHARTED = "0.6% positives", "even classes", WEIGHTED


def scikit_learn(y, score, weights):
    _, fp, _, tp, _ = confusion_matrix_at_thresholds(y, score, sample_weight=weights)
    return best_of(tp.astype(np.float64), tp + fp.astype(np.float64), tp[-1], tp[-1] + fp[-1])


def ours(y, score, weights, forgone: float, smooth: bool = False) -> float:
    tiers._forgone = forgone  # What the kernels would have saved so far decides the tier.
    return best_threshold(y, score, sample_weight=weights, n_jobs=1, smooth=smooth).mcc


def race(y, score, weights, n_turns: int, is_charted: bool) -> dict[str, np.ndarray]:
    plain = partial(plain_numpy, y, score)
    calls = {
        "NumPy": plain if weights is None else partial(weighted_numpy, y, score, weights),
        "at first": partial(ours, y, score, weights, 0.0),
        "compiled": partial(ours, y, score, weights, np.inf),
    }
    if is_charted:
        calls["scikit-learn"] = partial(scikit_learn, y, score, weights)
    answers = {name: call() for name, call in calls.items()}
    if np.ptp(list(answers.values())) > 1e-6:
        raise AssertionError(f"The contenders disagree: {answers}")
    if is_charted:
        calls["smooth"] = partial(ours, y, score, weights, 0.0, smooth=True)
    return interleaved(calls, n_turns)


def main(quick: bool, chart: Path) -> None:
    sizes, n_turns = ([20_000], 1) if quick else ([10**4, 10**5, 10**6], 9)
    results = {}
    for name in [*CHARTED[:2], *workloads.HOSTILE] if quick else workloads.ALL:
        for n, sample in zip(sizes, workloads.at_sizes(name, sizes), strict=True):
            results[name, n] = race(*sample, None, n_turns, name in CHARTED)
    for n in sizes:
        rng = np.random.default_rng(0)
        y, score = (each.astype(np.float32) for each in workloads.normal_classes(rng, n, 0.03))
        weights = rng.uniform(0.5, 2, n).astype(np.float32)
        results[WEIGHTED, n] = race(y, score, weights, n_turns, is_charted=True)
    names = [*dict.fromkeys(name for name, _ in results)]

    def lead(name: str, n: int, tier: str) -> str:
        return times(np.median(results[name, n]["NumPy"] / results[name, n][tier]))

    rows = [
        [name, *(f"{lead(name, n, 'at first')} ({lead(name, n, 'compiled')})" for n in sizes)]
        for name in names
    ]
    header = ["Workload", *(f"{n:,} rows" for n in sizes)]
    print_table("Lead over NumPy in a new process, and in brackets once compiled", header, rows)
    columns = ["at first", "smooth", "compiled", "NumPy", "scikit-learn"]
    medians = {
        name: {each: np.median(results[name, sizes[-1]][each]) for each in columns}
        for name in CHARTED
    }
    rows = [[name, *map(milliseconds, own.values())] for name, own in medians.items()]
    header = ["Workload", "boostmetrics", "With `smooth=True`", "Once compiled", *columns[3:]]
    print_table(f"Milliseconds for {sizes[-1]:,} rows", header, rows)
    _draw(medians, sizes[-1], chart)


def _draw(medians: dict[str, dict[str, float]], n: int, path: Path) -> None:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    ax, places = figure.subplots(), np.arange(len(medians))
    series = [
        ("NumPy", "NumPy", "#999999"),
        ("at first", "boostmetrics", "#E69F00"),
        ("compiled", "boostmetrics, once compiled", "#D55E00"),
    ]
    for at, (key, name, colour) in enumerate(series):
        seconds = np.array([own[key] for own in medians.values()])
        bars = ax.barh(places + 0.28 * (at - 1), seconds * 1e3, 0.26, color=colour, label=name)
        ax.bar_label(bars, [f"{milliseconds(each)} ms" for each in seconds], padding=4)
    ax.set_yticks(places, [name.replace(", ", ",\n") for name in medians])
    ax.set(xlabel="Milliseconds (shorter is better)", title=f"Best MCC of {n:,} scores")
    ax.invert_yaxis()
    ax.margins(x=0.14)
    ax.legend(frameon=False, loc="upper right")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
