"""One long training for each set, setting and split, with every round's scores kept.

Early stopping does not change the trees that come before it, so every recipe can be replayed on
the same training.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import lightgbm as lgb
import numpy as np
import xgboost as xgb
from sklearn.model_selection import train_test_split

from benchmarks.data import datasets

MAX_ROUNDS = 400
LIGHTGBM = {"objective": "binary", "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
SETTINGS: dict[str, dict[str, Any]] = {
    "LightGBM": LIGHTGBM,
    "XGBoost": {"objective": "binary:logistic", "learning_rate": 0.15, "nthread": 1},
    "is_unbalance": LIGHTGBM | {"is_unbalance": True},
}


class Part(NamedTuple):
    X: np.ndarray
    y: np.ndarray


class Training(NamedTuple):
    y_valid: np.ndarray
    y_test: np.ndarray
    valid_scores: np.ndarray  # One row for each round.
    test_scores: np.ndarray


def split(name: str, seed: int) -> tuple[Part, Part, Part]:
    """49% of the rows to train, 16% to validate and 35% to test, stratified."""
    X, y = datasets.load(name)
    rest, test = train_test_split(np.arange(len(y)), test_size=0.35, stratify=y, random_state=seed)
    train, valid = train_test_split(rest, test_size=0.25, stratify=y[rest], random_state=seed)
    return Part(X[train], y[train]), Part(X[valid], y[valid]), Part(X[test], y[test])


def fit(setting: str, train: Part, valid: Part, metric: Callable, callbacks: list) -> None:
    """Train with the setting's host, and with `metric` as the only metric."""
    if setting == "XGBoost":
        xgb.train(
            SETTINGS[setting] | {"disable_default_eval_metric": True},
            xgb.DMatrix(*train),
            MAX_ROUNDS,
            evals=[(xgb.DMatrix(*valid), "valid")],
            custom_metric=metric,
            callbacks=callbacks,
            verbose_eval=False,
        )
    else:
        lgb.train(
            SETTINGS[setting] | {"metric": "None"},
            lgb.Dataset(*train),
            MAX_ROUNDS,
            valid_sets=[lgb.Dataset(*valid)],
            feval=metric,
            callbacks=callbacks,
        )


def scores_by_round(setting: str, train: Part, held_out: Part) -> np.ndarray:
    rounds = []

    def keep(scores: np.ndarray, _: object) -> tuple:
        rounds.append(scores.copy())
        return ("kept", 0.0) if setting == "XGBoost" else ("kept", 0.0, True)

    fit(setting, train, held_out, keep, [])
    return np.array(rounds)


def train_once(name: str, setting: str, seed: int, cache: Path | None) -> Training:
    train, valid, test = split(name, seed)
    file = cache and cache / f"{name}-{setting}-{seed}.npy"
    if file and file.exists():
        scores = np.load(file, mmap_mode="r").view(np.ndarray)
    else:
        held_out = Part(np.vstack([valid.X, test.X]), np.concatenate([valid.y, test.y]))
        scores = scores_by_round(setting, train, held_out)
        if file:
            np.save(file, scores)
    return Training(valid.y, test.y, *np.hsplit(scores, [len(valid.y)]))
