"""Labelled scores of every shape that sends the search down another path."""

import numpy as np


def normal(rng, n, share, distance=2.5):
    y = rng.random(n) < share
    return y, rng.normal(size=n) + distance * y


def _respaced(spacing):
    """Informative scores with their order kept and their values replaced by `spacing`'s."""

    def make(rng, n):
        y, score = normal(rng, n, 0.3, 1.5)
        return y, np.sort(spacing(rng, n))[np.argsort(np.argsort(score))]

    return make


def _sprinkled(*values):
    def make(rng, n):
        y, score = normal(rng, n, 0.3)
        return y, np.where(rng.random(n) < 0.2, rng.choice(values, n), score)

    return make


def _saturated(rng, n):
    y, score = normal(rng, n, 0.3, 1.5)
    return y, 1 / (1 + np.exp(np.clip(-60 * score, -700, 700)))


def _tied(rng, n):
    y, score = normal(rng, n, 0.2, 1.5)
    return y, np.round(score * rng.choice([0.5, 2, 20]))


def _sorted(rng, n):
    y, score = normal(rng, n, 0.05)
    return y[np.argsort(score)], np.sort(score)


def _two_peaks(rng, n):
    """Mirror-image labels, so that two distant cuts tie exactly."""
    half = rng.random(n // 2 + 1) < np.where(np.arange(n // 2 + 1) < n // 4, 0.1, 0.8)
    y = np.concatenate([half, ~half[::-1]])
    return y, np.arange(len(y), dtype=float)


def _flat(rng, n):
    """MCC is about 0.5 at most thresholds, so that few bins can be dropped."""
    flagged = np.arange(n + 1.0)
    tp = np.minimum(flagged / 2 + 0.25 * np.sqrt(flagged * (n - flagged)), flagged).clip(max=n // 2)
    order = rng.permutation(n)
    return (np.diff(np.floor(tp)) > 0)[order], -order.astype(float)


SHAPES = {
    "rare": lambda rng, n: normal(rng, n, 0.01),
    "even": lambda rng, n: normal(rng, n, 0.5, 3.5),
    "mostly positive": lambda rng, n: normal(rng, n, 0.98),
    "noise": lambda rng, n: normal(rng, n, 0.5, 0),
    "inverted": lambda rng, n: normal(rng, n, 0.3, -3),
    "separable": lambda rng, n: normal(rng, n, 0.1, 30),
    "alternating": lambda rng, n: (np.arange(n) % 2 == 1, np.arange(n, dtype=float)),
    "constant": lambda rng, n: (rng.random(n) < 0.3, np.full(n, 0.25)),
    "two peaks": _two_peaks,
    "flat": _flat,
    "sorted": _sorted,
    "tied": _tied,
    "saturated": _saturated,
    "outliers": _sprinkled(-1e30, 1e30, 3e38, -3e38, 1.7e308, -1.7e308),
    "infinities": _sprinkled(-np.inf, np.inf),
    "signed zeros": _sprinkled(-0.0, 0.0),
    "subnormal32": _respaced(lambda rng, n: rng.integers(-n, n, n) * 2.0**-149),
    "subnormal64": _respaced(lambda rng, n: rng.integers(-n, n, n) * 2.0**-1074),
    "ulps32": _respaced(lambda rng, n: 1 + rng.integers(0, n, n) * 2.0**-23),
    "ulps64": _respaced(lambda rng, n: 1 + rng.integers(0, n, n) * 2.0**-52),
    "all exponents": _respaced(
        lambda rng, n: rng.choice([-1, 1], n) * 2 ** rng.uniform(-999, 999, n)
    ),
    "nested": _respaced(lambda rng, n: 1 + rng.choice([-1, 1], n) * 2 ** -rng.uniform(0, 52, n)),
}

WEIGHTS = {
    "none": lambda rng, n: None,
    "whole": lambda rng, n: np.append(rng.integers(0, 4, n - 1), 1).astype(np.float32),
    "fractional": lambda rng, n: rng.random(n) + 0.01,
    "equal": lambda rng, n: np.full(n, 0.1),
    "wide": lambda rng, n: 10 ** rng.uniform(-2, 2, n),
}


def make(shape, n, seed=0, dtype=np.float64, weighting="none"):
    """float32 labels, scores of `dtype`, and weights or None."""
    rng = np.random.default_rng(seed)
    y, score = SHAPES[shape](rng, n)
    with np.errstate(over="ignore"):
        return y.astype(np.float32), score.astype(dtype), WEIGHTS[weighting](rng, len(y))
