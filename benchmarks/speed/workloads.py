"""Labelled scores to time. Each maker gives labels and float64 scores."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

Sample = tuple[np.ndarray, np.ndarray]
RARE = 0.006


def normal_classes(rng: np.random.Generator, n: int, share: float) -> Sample:
    """The true probabilities of two normal classes 2.5 deviations apart."""
    y = rng.random(n) < share
    log_odds = 2.5 * (rng.normal(size=n) + 2.5 * y) - 2.5**2 / 2 + np.log(share / (1 - share))
    return y, 1 / (1 + np.exp(-log_odds))


def weak(rng: np.random.Generator, n: int) -> Sample:
    """Its best MCC is about 0.2."""
    y = rng.random(n) < 0.03
    return y, rng.normal(size=n) + 1.2 * y


def rounded(rng: np.random.Generator, n: int) -> Sample:
    u = rng.random(n)
    return u > 0.6, (u + 0.4 * rng.random(n) - 0.02).round(2)


def features(rng: np.random.Generator, n: int) -> Sample:
    """Ten features, and labels with about 2% positives."""
    x = rng.standard_normal((n, 10), dtype=np.float32)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.abs(x[:, 3]) + x[:, 4] / 2
    return x, signal + 0.7 * rng.standard_normal(n) > 4.6


@cache
def _trained(host: str) -> Callable[[np.ndarray, int], np.ndarray]:
    import lightgbm as lgb
    import xgboost as xgb

    x, y = features(np.random.default_rng(1), 100_000)
    if host == "XGBoost":
        booster = xgb.train({"objective": "binary:logistic", "eta": 0.1}, xgb.DMatrix(x, y), 200)
        return lambda rows, n_rounds: booster.inplace_predict(rows, iteration_range=(0, n_rounds))
    model = lgb.train({"objective": "binary", "verbose": -1}, lgb.Dataset(x, y), 200)
    return lambda rows, n_rounds: model.predict(rows, num_iteration=n_rounds)


def boosted(rng: np.random.Generator, n: int, host: str, n_rounds: int) -> Sample:
    x, y = features(rng, n)
    return y, _trained(host)(x, n_rounds).astype(np.float64)


def all_exponents(rng: np.random.Generator, n: int) -> Sample:
    y, score = normal_classes(rng, n, 0.5)
    score[np.argsort(score)] = np.sort(rng.choice([-1, 1], n) * 2 ** rng.uniform(-120, 120, n))
    return y, score


def flat(rng: np.random.Generator, n: int) -> Sample:
    """MCC is 0.5, give or take one row, at most thresholds, so no bin can be dropped early."""
    flagged = np.arange(n + 1.0)
    tp = np.minimum(flagged / 2 + 0.25 * np.sqrt(flagged * (n - flagged)), flagged).clip(max=n // 2)
    order = rng.permutation(n)
    return (np.diff(np.floor(tp)) > 0)[order], 1 - order / n


SYNTHETIC = {
    "0.6% positives": partial(normal_classes, share=RARE),
    "even classes": partial(normal_classes, share=0.5),
    "a weak model, 3% positives": weak,
    "scores rounded to two digits": rounded,
    "pure noise": lambda rng, n: (rng.random(n) < 0.5, rng.random(n)),
    "pure noise, 3% positives": lambda rng, n: (rng.random(n) < 0.03, rng.random(n)),
}
BOOSTED = {
    f"{host}, round {n_rounds}": partial(boosted, host=host, n_rounds=n_rounds)
    for host, n_rounds in (("XGBoost", 1), ("XGBoost", 200), ("LightGBM", 5), ("LightGBM", 200))
}
HOSTILE = {"hostile: scores of all exponents": all_exponents, "hostile: flat MCC": flat}
ALL = {**SYNTHETIC, **BOOSTED, **HOSTILE}


def make(name: str, n: int, dtype: type = np.float32) -> Sample:
    """float32 labels, as the hosts give them, and scores of `dtype`."""
    y, score = ALL[name](np.random.default_rng(0), n)
    return y.astype(np.float32), score.astype(dtype)


def at_sizes(name: str, sizes: list[int]) -> Iterator[Sample]:
    if name in BOOSTED:  # Scoring is slow, and any rows are a fair sample.
        y, score = make(name, max(sizes))
        return ((y[:n], score[:n]) for n in sizes)
    return (make(name, n) for n in sizes)
