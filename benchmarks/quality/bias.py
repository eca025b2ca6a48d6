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


def true_mcc(threshold: float) -> float:
    fnr, tnr = NormalDist(DISTANCE).cdf(threshold), NormalDist().cdf(threshold)
    pos, neg = POSITIVE_SHARE, 1 - POSITIVE_SHARE
    return float(mcc(tp=pos * (1 - fnr), tn=neg * tnr, fp=neg * (1 - tnr), fn=pos * fnr))


def one_run(n_positive: int, group_size: int, pass_groups: bool, seed: int) -> list[float]:
    """The tuned MCC's error, the corrected one's, whether the interval covers, and its width."""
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
    truth, (low, high) = true_mcc(result.point.threshold), result.mcc_interval
    return [result.point.mcc - truth, result.expected_mcc - truth, low <= truth <= high, high - low]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few runs, to see that it works")
    n_runs = 2 if parser.parse_args().quick else 600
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
            tuned, corrected, covered, width = runs.mean(axis=0)
            errors = runs.std(axis=0, ddof=1) / n_runs**0.5
            biases = f"{tuned:+.3f} ± {errors[0]:.3f}", f"{corrected:+.3f} ± {errors[1]:.3f}"
            rows.append([name, *biases, f"{covered:.1%}", f"{width:.2f}"])
    header = ["Data", "Bias of the tuned MCC", "Bias of `expected_mcc`", "Coverage", "Width"]
    print_table(f"{n_runs} runs each, ± one standard error; 95% intervals", header, rows)


if __name__ == "__main__":
    main()
