"""The search, the curve and the assessment against their contenders."""

from contextlib import closing

import numpy as np

from benchmarks.report import milliseconds, print_table, spread, times
from benchmarks.speed import race, workloads
from benchmarks.speed.contenders import BASELINE, OTHERS
from benchmarks.speed.race import OURS, Times, lead

INFORMATIVE = "0.58% positives", "even classes", "XGBoost, round 200", "LightGBM, round 200"
USUAL = [*workloads.SYNTHETIC, *workloads.BOOSTED]


def fairest(runs: list[Times]) -> Times:
    return min(runs, key=lambda run: np.median(run["NumPy"] / run[OURS]))


def main(quick: bool) -> None:
    sizes = [2000, 20_000] if quick else [10**power for power in range(3, 7)]
    headline = 20_000 if quick else 10**6
    with closing(race.Track()) as track:
        results = {}
        for name in workloads.ALL:
            for n, sample in zip(sizes, workloads.at_sizes(name, sizes), strict=True):
                names = list(OTHERS) if name in USUAL and n == headline else ["NumPy"]
                results[name, n] = track.run(race.search, *sample, names=names)
        _print_search(results, sizes, headline)
        _print_variants(track, headline)


def _print_search(results: dict, sizes: list[int], headline: int) -> None:
    rows = []
    for name in USUAL:
        run = fairest(results[name, headline])
        cells = [spread(run[column], milliseconds) for column in (OURS, *OTHERS)]
        rows.append([name, *cells, spread(run[OURS] / run["one read"], times)])
    title = f"{headline:,} float32 scores, one thread, milliseconds"
    print_table(title, ["Workload", OURS, *OTHERS, "Ours over one read"], rows)

    def against_numpy(runs: list[Times]) -> str:
        run, cell = fairest(runs), spread(lead(runs, "NumPy"), times)
        behind = np.median(run[OURS] - run["NumPy"])
        return f"{cell} ({behind * 1e6:,.0f} µs behind)" if behind > 0 else cell

    rows = [[name, *(against_numpy(results[name, n]) for n in sizes)] for name in workloads.ALL]
    print_table("Lead over NumPy, by rows", ["Workload", *(f"{n:,}" for n in sizes)], rows)


def _print_variants(track: race.Track, n: int) -> None:
    weights = np.random.default_rng(0).uniform(0.5, 2, n)
    rows = []
    for name in INFORMATIVE:
        y, score = workloads.make(name, n, np.float64)
        narrow = score.astype(np.float32)
        samples = (y, score), (y, narrow, weights.astype(np.float32)), (y, narrow, weights)
        leads = [lead(track.run(race.search, *sample), BASELINE) for sample in samples]
        rows.append([name, *(spread(turns, times) for turns in leads)])
    header = ["Workload", "float64 scores", "float32 weights", "float64 weights"]
    print_table(f"Lead over argsort + scan at {n:,} rows", header, rows)

    rows = []
    for name in INFORMATIVE[:2]:
        sample = workloads.make(name, n)
        ratios = [lead(track.run(race.curve, *sample), "roc_curve")]
        for n_jobs in None, 1:
            ratios.append(1 / lead(track.run(race.assessment, *sample, n_jobs=n_jobs), BASELINE))
        rows.append([name, *(spread(turns, times) for turns in ratios)])
    header = ["Workload", "`threshold_curve`: lead over `roc_curve`"]
    header += ["`assess_threshold` over argsort + scan", "the same with `n_jobs=1`"]
    print_table(f"The other functions at {n:,} rows", header, rows)
