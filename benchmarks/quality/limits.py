"""Check `limit_confidence` against a truth that is known.

Both classes are normal, so the rates of any threshold on the population have a closed form.
"""

import argparse
from contextlib import suppress

import numpy as np
from scipy.special import expit, logit, ndtr

from benchmarks.report import print_machine, print_table
from boostmetrics import best_threshold

DISTANCE, POSITIVE_SHARE, CONFIDENCE = 2.5, 0.05, 0.95
# Each case's limits, and the rate that is then pushed as far as they allow.
CASES = [
    ({"min_precision": 0.65}, "recall"),
    ({"min_recall": 0.9}, "precision"),
    ({"max_fpr": 0.01}, "recall"),
    ({"max_flagged": 0.03}, "recall"),
    ({"min_precision": 0.4, "min_recall": 0.6}, "recall"),
]
Limits = dict[str, float]


def draw(n_positive: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Independent rows, with calibrated probabilities."""
    rng = np.random.default_rng([n_positive, seed])
    y_true = rng.random(round(n_positive / POSITIVE_SHARE)) < POSITIVE_SHARE
    normal = rng.normal(size=len(y_true)) + DISTANCE * y_true
    return y_true.astype(int), expit(DISTANCE * (normal - DISTANCE / 2) + logit(POSITIVE_SHARE))


def true_rates(threshold: float | np.ndarray) -> dict[str, np.ndarray]:
    normal = (logit(threshold) - logit(POSITIVE_SHARE)) / DISTANCE + DISTANCE / 2
    recall, fpr = ndtr(DISTANCE - normal), ndtr(-normal)
    flagged = POSITIVE_SHARE * recall + (1 - POSITIVE_SHARE) * fpr
    precision = POSITIVE_SHARE * recall / flagged
    return {"precision": precision, "recall": recall, "fpr": fpr, "flagged": flagged}


def meets(rates: dict[str, np.ndarray], limits: Limits) -> np.ndarray:
    compare = {"min": np.greater_equal, "max": np.less_equal}
    return np.all([compare[name[:3]](rates[name[4:]], limit) for name, limit in limits.items()], 0)


def share_broken(
    limits: Limits, objective: str, confidence: float | None, n_positive: int, n_runs: int
) -> str:
    thresholds = []
    for seed in range(n_runs):
        with suppress(ValueError):  # No threshold is proven to meet the limits.
            point = best_threshold(
                *draw(n_positive, seed), objective=objective, limit_confidence=confidence, **limits
            )
            thresholds.append(point.threshold)
    return f"{(~meets(true_rates(np.array(thresholds)), limits)).sum() / n_runs:.1%}"


def spelled(limits: Limits) -> str:
    return ", ".join(f"`{name}={limit}`" for name, limit in limits.items())


def print_broken(sizes: list[int], n_runs: int) -> None:
    rows = []
    for limits, objective in CASES:
        row = [spelled(limits)]
        for size in sizes:
            confident, plain = (
                share_broken(limits, objective, confidence, size, n_runs)
                for confidence in (CONFIDENCE, None)
            )
            row.append(f"{confident} ({plain})")
        rows.append(row)
    error = (CONFIDENCE * (1 - CONFIDENCE) / n_runs) ** 0.5
    title = (
        f"Share of {n_runs} runs that break a limit, at confidence {CONFIDENCE} (and without). "
        f"One standard error is {error:.1%}."
    )
    print_table(title, ["Limits", *(f"{size:,} positives" for size in sizes)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few runs, to see that it works")
    quick = parser.parse_args().quick
    sizes = [30, 300] if quick else [30, 100, 300, 3000]
    print_machine("boostmetrics", "scipy")
    print_broken(sizes, 3 if quick else 2000)


if __name__ == "__main__":
    main()
