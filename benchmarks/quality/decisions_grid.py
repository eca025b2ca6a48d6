"""The smooth stopper beside its two rivals, at every setting of a grid.

One training serves all three recipes and all three sizes of validation set, since stopping does
not change the trees that come before it.
"""

import pickle
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from sklearn.model_selection import train_test_split
from tqdm import tqdm

from benchmarks.data import datasets
from benchmarks.quality.decisions_training import Part
from benchmarks.report import print_table
from boostmetrics import at_threshold
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._thresholds.tuned import Tuned
from boostmetrics._training.eval_sets import tune_round
from boostmetrics._training.stopping import Stopper

CHOOSING = ["census", "churn", "insurance", "mortgages", "satellite", "wine"]
CONFIRMING = ["cards", "crashes", "deaths", "email", "pages", "smokers"]
RATES, POSITIVES, PATIENCES = (0.03, 0.1, 0.3, 1.0), (10, 50, 500), (20, 50)
MAX_ROUNDS, MAX_TRAINING_ROWS, MAX_TEST_ROWS, N_SPLITS = 300, 4000, 5000, 3
RECIPES = "smooth", "exact", "logloss"
TOLERANCE = 0.005

GoesOn = Callable[[np.ndarray], bool]  # Takes the held-out rows' probabilities after a round.


class Setting(NamedTuple):
    host: str
    rate: float
    trees: str
    weighted: bool


class Step(NamedTuple):
    """One round under one recipe."""

    tuned: Tuned  # Without its point.
    test: float


def train_xgboost(setting: Setting, train: Part, weight, held: Part, goes_on: GoesOn) -> None:
    depth = 2 if setting.trees == "shallow" else 8
    params = {"objective": "binary:logistic", "eta": setting.rate, "max_depth": depth, "nthread": 1}
    params["scale_pos_weight"] = weight
    rows, held_rows = xgb.DMatrix(*train), xgb.DMatrix(held.X)
    booster = xgb.Booster(params, [rows, held_rows])
    for index in range(MAX_ROUNDS):
        booster.update(rows, index)
        if not goes_on(booster.predict(held_rows)):
            return


def train_lightgbm(setting: Setting, train: Part, weight, held: Part, goes_on: GoesOn) -> None:
    params = {"objective": "binary", "learning_rate": setting.rate, "metric": "None"}
    params |= {"num_leaves": 4 if setting.trees == "shallow" else 63}
    params |= {"num_threads": 1, "verbose": -1, "scale_pos_weight": weight}
    rows = lgb.Dataset(*train, params=params)
    booster = lgb.Booster(params, rows).add_valid(rows.create_valid(*held), "held")
    for _ in range(MAX_ROUNDS):
        booster.update()
        if not booster.eval_valid(lambda scores, _: ("goes on", goes_on(scores), True))[0][2]:
            return


def train_catboost(setting: Setting, train: Part, weight, held: Part, goes_on: GoesOn) -> None:
    class Listener:
        no_jit = True

        def evaluate(self, approxes, target, weight):
            self.margins = np.array(approxes[0])  # The held-out rows come last.
            return 0.0, 1.0

        def get_final_error(self, error, weight):
            return error

        def is_max_optimal(self):
            return True

        def after_iteration(self, info):
            return goes_on(np.exp(-np.logaddexp(0, -self.margins)))

        def __deepcopy__(self, memo):
            return self

    listener, depth = Listener(), 2 if setting.trees == "shallow" else 7
    options = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    options |= {"border_count": 32, "use_best_model": False, "eval_metric": listener}
    model = cb.CatBoostClassifier(MAX_ROUNDS, setting.rate, depth, **options)
    weights = np.where(train.y, weight, 1)  # Its class weights would weigh the held-out rows too.
    model.fit(*train, sample_weight=weights, eval_set=tuple(held), callbacks=[listener])


HOSTS = {"XGBoost": train_xgboost, "LightGBM": train_lightgbm, "CatBoost": train_catboost}
SETTINGS = [Setting(*each) for each in product(HOSTS, RATES, ("shallow", "deep"), (False, True))]


def split(name: str, seed: int) -> tuple[Part, Part, dict[int, np.ndarray], np.ndarray]:
    """Training rows, held-out rows, and among the latter each validation set and the test set."""
    X, y = datasets.load(name)
    train, held = train_test_split(
        np.arange(len(y)),
        train_size=min(int(0.35 * len(y)), MAX_TRAINING_ROWS),
        stratify=y,
        random_state=seed,
    )
    n_test = min(int(0.3 * len(y)), MAX_TEST_ROWS)
    seen = y[held[n_test:]].cumsum()  # The held-out rows come shuffled.
    sizes = [size for size in POSITIVES if seen[-1] >= 0.7 * size]
    valid = {size: n_test + np.arange((seen <= size).sum()) for size in sizes}
    held = held[: valid[sizes[-1]][-1] + 1]
    return Part(X[train], y[train]), Part(X[held], y[held]), valid, np.arange(n_test)


def trace(name: str, seed: int, setting: Setting) -> dict[tuple[int, str], list[Step]]:
    """Each round's step, for each size of validation set and each recipe."""
    train, held, valid, test = split(name, seed)
    steps = {key: [] for key in product(valid, RECIPES)}
    stoppers = {key: Stopper(key[1] == "smooth") for key in steps}

    def goes_on(scores: np.ndarray) -> bool:
        for size, rows in valid.items():
            y, seen = held.y[rows], scores[rows].astype(float)
            found = {}
            for recipe in "exact", "smooth":
                tuned = tune_round(
                    read_rows(y, seen)[0], read_choice(smooth=recipe == "smooth"), n_jobs=1
                )
                tested = at_threshold(held.y[test], scores[test], tuned.point.threshold)
                found[recipe] = Step(tuned._replace(point=None), tested.mcc)
            likelihood = np.log(np.where(y, seen, 1 - seen).clip(min=1e-15)).mean()
            found["logloss"] = Step(Tuned(None, likelihood, True), found["smooth"].test)
            for recipe, step in found.items():
                steps[size, recipe].append(step)
                stoppers[size, recipe].add(step.tuned)
        return any(each.rounds_without_progress < max(PATIENCES) for each in stoppers.values())

    weight = 1 / train.y.mean() - 1 if setting.weighted else 1
    HOSTS[setting.host](setting, train, weight, held, goes_on)
    return steps


def kept(steps: list[Step], smooth: bool, patience: int) -> Step:
    stopper = Stopper(smooth)
    for step in steps:
        stopper.add(step.tuned)
        if stopper.rounds_without_progress >= patience:
            break
    return steps[stopper.best_index]


def traces(
    names: list[str], n_splits: int, settings: list[Setting], cache: Path | None
) -> Iterator:
    for seed, name in tqdm(list(product(range(n_splits), names)), disable=None):
        file = cache and cache / f"grid-{name}-{seed}-{len(settings)}.pickle"
        if file and file.exists():
            found = pickle.loads(file.read_bytes())
        else:
            found = {setting: trace(name, seed, setting) for setting in settings}
            if file:
                file.write_bytes(pickle.dumps(found))
        yield from ((name, seed, *each) for each in found.items())


def collect(traced: Iterator) -> pd.DataFrame:
    """Test MCC: a row for each cell, set and split, and a column for each recipe."""
    records = [
        {"set": name, "split": seed, **setting._asdict(), "positives": size, "patience": patience}
        | {"recipe": recipe, "test": kept(own, recipe == "smooth", patience).test}
        for name, seed, setting, steps in traced
        for ((size, recipe), own), patience in product(steps.items(), PATIENCES)
    ]
    keys = [*Setting._fields, "positives", "patience", "set", "split"]
    return pd.DataFrame(records).pivot(index=keys, columns="recipe", values="test")


def by_cell(test: pd.DataFrame) -> pd.DataFrame:
    """Smooth minus the rival that is better in the cell, with its standard error."""

    def compare(cell: pd.DataFrame) -> pd.Series:
        gain = cell["smooth"] - cell[cell[list(RECIPES[1:])].mean().idxmax()]
        return pd.Series({"gain": gain.mean(), "error": gain.sem()})

    cells = test.groupby([*Setting._fields, "positives", "patience"]).apply(compare)
    return cells.assign(missed=cells.gain < -np.maximum(TOLERANCE, 2 * cells.error))


def print_grid(test: pd.DataFrame) -> None:
    def row(label: str, part: pd.DataFrame) -> list[str]:
        cells, by_set = by_cell(part), part.groupby("set").mean()
        gains = [by_set["smooth"] - by_set[rival] for rival in RECIPES[1:]]
        worst = cells.loc[cells.gain.idxmin()]
        return [
            label,
            *(f"{gain.mean():+.3f} ± {gain.sem():.3f}" for gain in gains),
            f"{worst.gain:+.3f} ± {worst.error:.3f}",
            f"{cells.missed.sum()} of {len(cells)}",
        ]

    rows = [row("All", test)]
    for label, names in ("choosing sets", CHOOSING), ("confirming sets", CONFIRMING):
        part = test[test.index.isin(names, "set")]
        rows += [row(label, part)] if len(part) else []
    for axis in *Setting._fields, "positives":
        rows += [row(f"{axis} {value}", part) for value, part in test.groupby(axis)]
    header = ["Cells", "Over exact", "Over logloss", "Worst cell", "Cells behind"]
    print_table("Smooth stopping's gain in test MCC", header, rows)
    worst = by_cell(test).nsmallest(5, "gain")
    rows = [[*key, f"{cell.gain:+.3f} ± {cell.error:.3f}"] for key, cell in worst.iterrows()]
    print_table("The worst cells", [*worst.index.names, "Over the better rival"], rows)


def main(quick: bool, cache: Path | None) -> None:
    if quick:
        settings = [Setting(host, 1.0, "shallow", True) for host in HOSTS]
        print_grid(collect(traces(["mortgages", "email"], 1, settings, cache)))
    else:
        print_grid(collect(traces(CHOOSING + CONFIRMING, N_SPLITS, SETTINGS, cache)))
