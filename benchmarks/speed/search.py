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
CHARTED = "0.6% positives", "40% positives", WEIGHTED


def scikit_learn(y, score, weights):
    _, fp, _, tp, _ = confusion_matrix_at_thresholds(y, score, sample_weight=weights)
    return best_of(tp.astype(np.float64), tp + fp.astype(np.float64), tp[-1], tp[-1] + fp[-1])


def ours(y, score, weights, spent: float, smooth: bool = False) -> float:
    tiers._forgone = spent  # What a process has spent on sorting decides its tier.
    return best_threshold(y, score, sample_weight=weights, n_jobs=1, smooth=smooth).mcc


def race(y, score, weights, n_turns: int) -> dict[str, np.ndarray]:
    plain = partial(plain_numpy, y, score)
    calls = {
        "NumPy": plain if weights is None else partial(weighted_numpy, y, score, weights),
        "scikit-learn": partial(scikit_learn, y, score, weights),
        "at first": partial(ours, y, score, weights, 0.0),
        "compiled": partial(ours, y, score, weights, np.inf),
    }
    answers = {name: call() for name, call in calls.items()}
    if np.ptp(list(answers.values())) > 1e-6:
        raise AssertionError(f"The contenders disagree: {answers}")
    calls["smooth"] = partial(ours, y, score, weights, np.inf, smooth=True)
    return interleaved(calls, n_turns)


def main(quick: bool, chart: Path) -> None:
    sizes, n_turns = ([20_000], 1) if quick else ([10**4, 10**5, 10**6], 9)
    results = {}
    for name in [*CHARTED[:2], *workloads.HOSTILE] if quick else workloads.ALL:
        for n, sample in zip(sizes, workloads.at_sizes(name, sizes), strict=True):
            results[name, n] = race(*sample, None, n_turns)
    for n in sizes:
        rng = np.random.default_rng(0)
        y, score = (each.astype(np.float32) for each in workloads.normal_classes(rng, n, 0.03))
        results[WEIGHTED, n] = race(y, score, rng.uniform(0.5, 2, n).astype(np.float32), n_turns)
    names = [*dict.fromkeys(name for name, _ in results)]

    def lead(name: str, n: int, tier: str) -> str:
        return times(np.median(results[name, n]["NumPy"] / results[name, n][tier]))

    rows = [
        [name, *(f"{lead(name, n, 'compiled')} ({lead(name, n, 'at first')})" for n in sizes)]
        for name in names
    ]
    header = ["Workload", *(f"{n:,} rows" for n in sizes)]
    print_table("Lead over NumPy once compiled, and in brackets before", header, rows)
    columns = ["compiled", "smooth", "NumPy", "scikit-learn"]
    medians = {
        name: {each: np.median(results[name, sizes[-1]][each]) for each in columns}
        for name in CHARTED
    }
    rows = [[name, *map(milliseconds, own.values())] for name, own in medians.items()]
    header = ["Workload", "boostmetrics", "With `smooth=True`", *columns[2:]]
    print_table(f"Milliseconds for {sizes[-1]:,} rows", header, rows)
    _draw(medians, sizes[-1], chart)


def _draw(medians: dict[str, dict[str, float]], n: int, path: Path) -> None:
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    ax, places = figure.subplots(), np.arange(len(medians))
    series = ("compiled", "boostmetrics", "#D55E00"), ("NumPy", "NumPy", "#999999")
    for at, (key, name, colour) in enumerate(series):
        seconds = np.array([own[key] for own in medians.values()])
        bars = ax.barh(places + 0.4 * at - 0.2, seconds * 1e3, 0.38, color=colour, label=name)
        ax.bar_label(bars, [f"{milliseconds(each)} ms" for each in seconds], padding=4)
    ax.set_yticks(places, [name.replace(", ", ",\n") for name in medians])
    ax.set(xlabel="Milliseconds (shorter is better)", title=f"Best MCC of {n:,} scores")
    ax.invert_yaxis()
    ax.margins(x=0.14)
    ax.legend(frameon=False, loc="upper right")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
