"""Which recipe does best on new data: python -m benchmarks.quality.decisions [--quick]

Each recipe chooses a round and a cut on validation rows, and is scored on test rows. One training
serves all recipes and sizes of validation set, since stopping does not change the trees before it.
"""

import argparse
from itertools import product
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from tqdm import tqdm

from benchmarks.data import datasets
from benchmarks.quality.trainings import (
    HOSTS,
    MAX_ROUNDS,
    SETTINGS,
    Part,
    Setting,
    lightgbm_params,
)
from benchmarks.report import print_machine, print_table
from boostmetrics import at_threshold
from boostmetrics._core.labels import read_rows
from boostmetrics._core.objectives import read_choice
from boostmetrics._thresholds.tuned import Tuned
from boostmetrics._training.eval_sets import tune_round
from boostmetrics._training.stopping import Stopper
from boostmetrics.lightgbm import MCCMetric, ThresholdLogger

CHOOSING = ["census", "churn", "insurance", "mortgages", "satellite", "wine"]
CONFIRMING = ["cards", "crashes", "deaths", "email", "pages", "smokers"]
POSITIVES, PATIENCES = (10, 50, 500), (20, 50)
MAX_TRAINING_ROWS, MAX_TEST_ROWS, N_SPLITS = 4000, 5000, 3
CELL = [*Setting._fields, "positives", "patience"]

# Each recipe's way of stopping, and its cut.
RECIPES = {
    "Logloss, cut at 0.5": ("logloss", "half"),
    "Logloss, exact cut": ("logloss", "exact"),
    "Logloss, smooth cut": ("logloss", "smooth"),
    "`mcc_eval` and the logger": ("exact", "exact"),
    "`smooth=True` and the logger": ("smooth", "smooth"),
}
_, RIVAL, _, EXACT, SMOOTH = RECIPES
CHOICES = {"exact": read_choice(), "smooth": read_choice(smooth=True)}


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


def judge(way: str, y: np.ndarray, scores: np.ndarray) -> Tuned:
    if way == "logloss":  # With no Brier score, a stopper is a plain one, like the hosts' own.
        return Tuned(None, np.log(np.where(y, scores, 1 - scores).clip(min=1e-15)).mean(), True)
    return tune_round(read_rows(y, scores)[0], CHOICES[way], n_jobs=1)


def class_weight(setting: Setting, train: Part) -> float:
    return 1 / train.y.mean() - 1 if setting.weighted else 1


def outcomes(name: str, seed: int, setting: Setting) -> list[dict]:
    """One record for each size of validation set, patience and recipe."""
    train, held, valid, test = split(name, seed)
    stoppers = {key: Stopper(key[1] == "smooth") for key in product(valid, ("logloss", *CHOICES))}
    ends, rounds = {}, []  # For each stopper and patience: the kept index, and the rounds trained.

    def goes_on(scores: np.ndarray) -> bool:
        rounds.append(scores.astype(float))
        for (size, way), stopper in stoppers.items():
            if (size, way, max(PATIENCES)) not in ends:
                stopper.add(judge(way, held.y[valid[size]], rounds[-1][valid[size]]))
                for patience in PATIENCES:
                    if stopper.rounds_without_progress >= patience or len(rounds) == MAX_ROUNDS:
                        ends.setdefault((size, way, patience), (stopper.best_index, len(rounds)))
        return len(ends) < len(stoppers) * len(PATIENCES)

    HOSTS[setting.host](setting, train, class_weight(setting, train), held, goes_on)
    records = []
    for size, patience, (recipe, (way, cut)) in product(valid, PATIENCES, RECIPES.items()):
        kept, n_trained = ends[size, way, patience]
        seen, new = ((held.y[rows], rounds[kept][rows]) for rows in (valid[size], test))
        threshold = 0.5 if cut == "half" else judge(cut, *seen).point.threshold
        records.append(
            {"set": name, "split": seed, **setting._asdict(), "positives": size}
            | {"patience": patience, "recipe": recipe, "kept": kept + 1, "trained": n_trained}
            | {"threshold": threshold, "logged": at_threshold(*seen, threshold).mcc}
            | {"test": at_threshold(*new, threshold).mcc}
        )
    return records


def check_replay(record: dict) -> None:
    """A real training with the logger must keep the same round and cut."""
    train, held, valid, _ = split(record["set"], record["split"])
    setting, rows = Setting(*map(record.get, Setting._fields)), valid[record["positives"]]
    log = ThresholdLogger(early_stopping_rounds=record["patience"], period=0)
    lgb.train(
        lightgbm_params(setting, class_weight(setting, train)),
        lgb.Dataset(*train),
        MAX_ROUNDS,
        valid_sets=[lgb.Dataset(held.X[rows], held.y[rows])],
        feval=MCCMetric(smooth=record["recipe"] == SMOOTH),
        callbacks=[log],
    )
    if (log.best_n_rounds, log.best.threshold) != (record["kept"], record["threshold"]):
        raise RuntimeError(f"The logger kept round {log.best_n_rounds}, {log.best}, not {record}.")


def with_error(values: pd.Series) -> str:
    by_set = values.groupby("set").mean()
    return f"{by_set.mean():+.3f} ± {by_set.sem():.3f}"


def print_recipes(results: pd.DataFrame) -> None:
    test, rows = results["test"], []
    for recipe in RECIPES:
        gain = test[recipe] - test[RIVAL]
        ahead = f"{(gain.groupby('set').mean() > 0).sum()} of {gain.index.unique('set').size}"
        compared = ["", ""] if recipe == RIVAL else [with_error(gain), ahead]
        rows.append([recipe, f"{test[recipe].groupby('set').mean().mean():.3f}", *compared])
        rows[-1] += [with_error(results["logged"][recipe] - test[recipe])]
        rows[-1] += [f"{results['trained'][recipe].mean():.0f}"]
    header = ["Recipe", "Test MCC", "Gain", "Sets ahead", "Validation minus test", "Rounds trained"]
    print_table(f'Each recipe, and its gain over "{RIVAL}"', header, rows)


def print_settings(test: pd.DataFrame) -> None:
    gains = test[[EXACT, SMOOTH]].sub(test[RIVAL], axis=0)
    parts = {"choosing sets": gains[gains.index.isin(CHOOSING, "set")]}
    parts["confirming sets"] = gains[gains.index.isin(CONFIRMING, "set")]
    for axis in CELL:
        parts |= {f"{axis} {value}": part for value, part in gains.groupby(axis)}
    rows = [[label, *(with_error(part[each]) for each in gains)] for label, part in parts.items()]
    print_table(f'The gain over "{RIVAL}"', ["Cells", *gains], rows)
    rows = []
    for recipe in gains:
        cells = gains[recipe].groupby(CELL).agg(["mean", "sem"])
        n_behind = (cells["mean"] < -np.maximum(0.005, 2 * cells["sem"])).sum()
        worst = cells["mean"].idxmin()
        gain = "{:+.3f} ± {:.3f}".format(*cells.loc[worst])
        rows.append([recipe, f"{n_behind} of {len(cells)}", gain, ", ".join(map(str, worst))])
    print_table("The worst cells", ["Recipe", "Behind", "Worst gain", ", ".join(CELL)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two sets, to see that it works")
    parser.add_argument("--save", type=Path, help="a CSV file for every outcome")
    options = parser.parse_args()
    print_machine("boostmetrics", "lightgbm", "xgboost", "catboost")
    cases = product(range(N_SPLITS), CHOOSING + CONFIRMING, SETTINGS)
    if options.quick:
        cases = product(
            [0], ["mortgages", "email"], [Setting(h, 1.0, "shallow", True) for h in HOSTS]
        )
    records = []
    for seed, name, setting in tqdm(list(cases), disable=None):
        records += outcomes(name, seed, setting)
    table = pd.DataFrame(records)
    if options.save:
        table.to_csv(options.save, index=False)
    ours = table[(table.host == "LightGBM") & table.recipe.isin([EXACT, SMOOTH])]
    for record in ours.sample(10, random_state=0).to_dict("records"):
        check_replay(record)
    results = table.pivot(index=[*CELL, "set", "split"], columns="recipe")
    print_recipes(results)
    print_settings(results["test"])


if __name__ == "__main__":
    main()
