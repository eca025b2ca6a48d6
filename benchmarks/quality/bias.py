"""Check `assess_threshold` against a truth that is known.

Both classes are normal, so the MCC that any threshold will score on new data has a closed form.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import NormalDist

import numpy as np

from benchmarks.report import print_table
from boostmetrics import assess_threshold, mcc

DISTANCE, POSITIVE_SHARE = 2.5, 0.0058
GROUP_SIZE, GROUP_VARIANCE = 10, 0.95


def true_figures(threshold: float) -> dict[str, float]:
    fnr, tnr = NormalDist(DISTANCE).cdf(threshold), NormalDist().cdf(threshold)
    pos, neg = POSITIVE_SHARE, 1 - POSITIVE_SHARE
    tp, fp, fn, tn = pos * (1 - fnr), neg * (1 - tnr), pos * fnr, neg * tnr
    return {"mcc": mcc(tp, tn, fp, fn), "precision": tp / (tp + fp), "recall": 1 - fnr}


def one_run(n_positive: int, group_size: int, pass_groups: bool, seed: int) -> list[list[float]]:
    """For each figure: the truth, the tuned figure, the expected one, and the interval's ends."""
    rng = np.random.default_rng([n_positive, seed])
    groups = np.arange(round(n_positive / POSITIVE_SHARE)).repeat(group_size)
    y_true = groups < n_positive
    # A group shares its label and most of its noise. Each row alone is distributed as before.
    shared = rng.normal(size=groups[-1] + 1)[groups] * GROUP_VARIANCE**0.5
    own = rng.normal(size=len(groups)) * (1 - GROUP_VARIANCE) ** 0.5
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = assess_threshold(
            y_true,
            DISTANCE * y_true + shared + own,
            groups=groups if pass_groups else None,
            random_state=seed,
            n_jobs=1,
        )
    return [
        [truth, getattr(result.point, name), result.expected[name], *result.intervals[name]]
        for name, truth in true_figures(result.point.threshold).items()
    ]


def summary(runs: np.ndarray) -> list[str]:
    """The ideal width is that of the central 95% of the expected MCC's errors."""
    truth, tuned, expected, low, high = runs.T
    errors = tuned[0] - truth[0], expected[0] - truth[0]
    biases = [f"{e.mean():+.3f} ± {e.std(ddof=1) / len(e) ** 0.5:.3f}" for e in errors]
    width = (high - low)[0].mean() / np.ptp(np.quantile(errors[1], [0.025, 0.975]))
    covered = [f"{share:.1%}" for share in ((low <= truth) & (truth <= high)).mean(axis=1)]
    return [*biases, covered[0], f"{width:.2f}", *covered[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few runs, to see that it works")
    n_runs = 2 if parser.parse_args().quick else 400
    cases = {
        "30 positives": (30, 1, False),
        "100 positives": (100, 1, False),
        "1,000 positives": (1000, 1, False),
        "50 positive groups of 10 rows, `groups` passed": (50, GROUP_SIZE, True),
        "the same, `groups` ignored": (50, GROUP_SIZE, False),
    }
    rows = []
    with ProcessPoolExecutor() as pool:
        for name, case in cases.items():
            runs = np.array(list(pool.map(partial(one_run, *case), range(n_runs))))
            rows.append([name, *summary(runs)])
    header = ["Data", "Bias of the tuned MCC", "Bias of `expected_mcc`", "Coverage"]
    header += ["Width over the ideal", "Precision's coverage", "Recall's coverage"]
    print_table(f"{n_runs} runs each, ± one standard error; 95% intervals", header, rows)


if __name__ == "__main__":
    main()
