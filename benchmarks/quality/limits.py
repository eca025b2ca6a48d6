"""Check `limit_confidence` against a truth that is known.

Both classes are normal, so the rates of any threshold on the population have a closed form. The
rival is MAPIE's `BinaryClassificationController`, as it comes and with fixed-sequence testing.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from mapie.risk_control import BinaryClassificationController
from scipy.special import expit, logit, ndtr

from benchmarks.report import milliseconds, print_machine, print_table
from boostmetrics import best_threshold

DISTANCE, POSITIVE_SHARE, CONFIDENCE = 2.5, 0.05, 0.95
MAPIE_RISKS = {
    "min_precision": "precision",
    "min_recall": "recall",
    "max_fpr": "fpr",
    "max_flagged": "predicted_positive_fraction",
}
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
    """Independent rows, with calibrated probabilities, which suit MAPIE's grid of thresholds."""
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


def ours(y_true, y_score, limits: Limits, objective: str, confidence: float | None) -> float | None:
    try:
        return best_threshold(
            y_true, y_score, objective=objective, limit_confidence=confidence, **limits
        ).threshold
    except ValueError:
        return None


def mapie(y_true, y_score, limits: Limits, objective: str, **options: str) -> float | None:
    controller = BinaryClassificationController(
        lambda scores: np.column_stack([1 - scores, scores]),
        risk=[MAPIE_RISKS[name] for name in limits],
        target_level=list(limits.values()),
        confidence_level=CONFIDENCE,
        best_predict_param_choice=objective,
        **options,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns when it finds no threshold.
        return controller.calibrate(y_score, y_true).best_predict_param


class Figures(NamedTuple):
    broken: str
    answers: str
    given_up: str
    time: str


def simulate(
    choose: Callable, limits: Limits, objective: str, n_positive: int, n_runs: int
) -> Figures:
    everywhere = true_rates(expit(np.linspace(-15, 15, 30_001)))
    ideal = everywhere[objective][meets(everywhere, limits)].max()
    thresholds, seconds = [], []
    for seed in range(n_runs):
        rows = draw(n_positive, seed)
        start = time.process_time()
        thresholds.append(choose(*rows, limits, objective))
        seconds.append(time.process_time() - start)
    rates = true_rates(np.array([found for found in thresholds if found is not None]))
    n_answers = len(rates[objective])
    return Figures(
        f"{(~meets(rates, limits)).sum() / n_runs:.1%}",
        f"{n_answers / n_runs:.0%}",
        # A refusal gives up everything, or else refusing the hard samples would look good.
        f"{ideal - rates[objective].sum() / n_runs:.3f}",
        milliseconds(float(np.median(seconds))),
    )


def spelled(limits: Limits) -> str:
    return ", ".join(f"`{name}={limit}`" for name, limit in limits.items())


def print_broken(sizes: list[int], n_runs: int) -> None:
    rows = []
    for limits, objective in CASES:
        row = [spelled(limits)]
        for size in sizes:
            confident, plain = (
                simulate(partial(ours, confidence=confidence), limits, objective, size, n_runs)
                for confidence in (CONFIDENCE, None)
            )
            row.append(f"{confident.broken} ({plain.broken})")
        rows.append(row)
    error = (CONFIDENCE * (1 - CONFIDENCE) / n_runs) ** 0.5
    title = (
        f"Share of {n_runs} runs that break a limit, at confidence {CONFIDENCE} (and without). "
        f"One standard error is {error:.1%}."
    )
    print_table(title, ["Limits", *(f"{size:,} positives" for size in sizes)], rows)


def print_rivals(sizes: list[int], n_runs: int) -> None:
    rows = []
    for limits, objective in CASES:
        contenders = [partial(ours, confidence=CONFIDENCE), mapie]
        if len(limits) == 1:  # MAPIE refuses a fixed sequence for more.
            contenders.append(partial(mapie, fwer_method="fixed_sequence"))
        for size in sizes:
            figures = [simulate(each, limits, objective, size, n_runs) for each in contenders]
            rows.append(
                [spelled(limits), f"{size:,}", *map(" / ".join, zip(*figures, strict=True))]
            )
    title = f"boostmetrics / MAPIE / MAPIE with a fixed sequence, on the same {n_runs} runs"
    print_table(title, ["Limits", "Positives", "Broken", "Answers", "Given up", "CPU ms"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few runs, to see that it works")
    quick = parser.parse_args().quick
    sizes = [30, 300] if quick else [30, 100, 300, 3000]
    print_machine("boostmetrics", "mapie", "scipy")
    print_broken(sizes, 3 if quick else 2000)
    print_rivals(sizes, 2 if quick else 100)


if __name__ == "__main__":
    main()
