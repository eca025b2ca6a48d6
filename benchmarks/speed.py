"""The search, the curve and the assessment against their contenders."""

from contextlib import closing
from pathlib import Path

import numpy as np
import race
import workloads
from contenders import BASELINE, OTHERS
from matplotlib.figure import Figure
from race import OURS, Times, lead
from report import milliseconds, print_table, times_faster

INFORMATIVE = "0.58% positives", "even classes", "XGBoost, round 200", "LightGBM, round 200"


def both_leads(runs: list[Times], name: str = BASELINE) -> str:
    """Against the faster sort, and in brackets against NumPy as it comes."""
    return f"{times_faster(lead(runs, name))} ({times_faster(lead(runs[:1], name))})"


def fairest(runs: list[Times]) -> Times:
    return min(runs, key=lambda times: times[BASELINE] / times[OURS])


def main(quick: bool, chart: Path) -> None:
    sizes = [2000, 20_000] if quick else [10**power for power in range(3, 8)]
    headline = 20_000 if quick else 10**6
    with closing(race.Track()) as track:
        results = {}
        for name in workloads.ALL:
            y, score = workloads.make(name, headline if name in workloads.HOSTILE else sizes[-1])
            for n in sizes:
                if name in workloads.BOOSTED:  # Scoring is slow, and any rows are a fair sample.
                    sample = y[:n], score[:n]
                elif n <= len(y):
                    sample = workloads.make(name, n)
                else:
                    continue
                names = [BASELINE] if name in workloads.HOSTILE else list(OTHERS)
                results[name, n] = track.run(race.search, *sample, names=names)
        _print_search(results, sizes, headline)
        _draw(INFORMATIVE[0], fairest(results[INFORMATIVE[0], headline]), headline, chart)
        _print_variants(track, headline)


def _print_search(results: dict, sizes: list[int], headline: int) -> None:
    columns, usual = ["one read", OURS, *OTHERS], [*workloads.SYNTHETIC, *workloads.BOOSTED]
    rows = []
    for name in usual:
        runs = results[name, headline]
        rows.append([name, *(milliseconds(fairest(runs)[c]) for c in columns)])
        rows[-1] += [both_leads(runs)]
    title = f"{headline:,} float32 scores, one thread, milliseconds"
    print_table(title, ["Workload", *columns, "Lead over argsort + scan"], rows)

    header = ["Workload", *(f"{n:,}" for n in sizes)]
    for title, names, rivals in [
        ("Lead over argsort + scan, by rows", workloads.ALL, [BASELINE]),
        ("Lead over the fastest other contender, by rows", usual, OTHERS),
    ]:
        rows = [
            [name]
            + [
                times_faster(lead(results[name, n], *rivals)) if (name, n) in results else ""
                for n in sizes
            ]
            for name in names
        ]
        print_table(title, header, rows)


def _print_variants(track: race.Track, n: int) -> None:
    weights = np.random.default_rng(0).uniform(0.5, 2, n)
    rows = []
    for name in INFORMATIVE:
        y, score = workloads.make(name, n, np.float64)
        narrow = score.astype(np.float32)
        samples = (y, score), (y, narrow, weights.astype(np.float32)), (y, narrow, weights)
        rows.append([name, *(both_leads(track.run(race.search, *sample)) for sample in samples)])
    header = ["Workload", "float64 scores", "float32 weights", "float64 weights"]
    print_table(f"Lead over argsort + scan at {n:,} rows", header, rows)

    rows = []
    for name in INFORMATIVE[:2]:
        sample = workloads.make(name, n)
        rows.append([name, both_leads(track.run(race.curve, *sample), "roc_curve")])
        for n_jobs in None, 1:
            runs = track.run(race.assessment, *sample, n_jobs=n_jobs)
            rows[-1].append(f"{1 / lead(runs, BASELINE):.0f} ({1 / lead(runs[:1], BASELINE):.0f})")
    header = ["Workload", "`threshold_curve`: lead over `roc_curve`"]
    header += ["`assess_threshold`: cost in runs of argsort + scan", "the same with `n_jobs=1`"]
    print_table(f"The other functions at {n:,} rows", header, rows)


def _draw(workload: str, times: Times, n: int, path: Path) -> None:
    names = sorted([OURS, *OTHERS], key=times.__getitem__, reverse=True)
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    ax = figure.subplots()
    colours = ["#D55E00" if name == OURS else "#999999" for name in names]
    bars = ax.barh(names, [times[name] * 1e3 for name in names], color=colours)
    ax.bar_label(bars, [f"{milliseconds(times[name])} ms" for name in names], padding=4)
    ax.set(xlabel="Milliseconds (shorter is better)", title=f"Best MCC of {n:,} scores, {workload}")
    ax.margins(x=0.12)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
