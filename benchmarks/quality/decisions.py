"""Which recipe does best on new data: python -m benchmarks.quality.decisions [--quick]

Each recipe chooses a round and a cut on validation rows, and is scored on test rows. A figure is a
mean over the sets and splits, and ± is its standard error over the splits.
"""

import argparse
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from tqdm import tqdm

from benchmarks.data import datasets
from benchmarks.quality import decisions_grid
from benchmarks.quality.decisions_recipes import (
    OBJECTIVES,
    PATIENCES,
    RECIPES,
    check_replay,
    replay,
)
from benchmarks.quality.decisions_training import SETTINGS, train_once
from benchmarks.report import print_machine, print_table

N_SPLITS = 10
CASES = list(product(PATIENCES, SETTINGS))
RIVALS = "exact", "logloss"


def collect(names: list[str], n_splits: int, cache: Path | None) -> pd.DataFrame:
    """One row for each objective, patience, setting, set and split; a column for each recipe."""
    records = []
    for name, setting, seed in tqdm(list(product(names, SETTINGS, range(n_splits))), disable=None):
        for outcome in replay(train_once(name, setting, seed, cache)):
            if (name, seed) == (names[-1], 0) and RECIPES[outcome.recipe].stop_on == "objective":
                check_replay(name, setting, seed, outcome)
            records.append({"set": name, "setting": setting, "split": seed, **outcome._asdict()})
    keys = ["objective", "patience", "setting", "set", "split"]
    return pd.DataFrame(records).pivot(index=keys, columns="recipe")


def gain(test: pd.DataFrame, rival: str) -> pd.Series:
    return test["smooth"] - test[rival]


def with_error(values: pd.Series) -> str:
    by_split = values.groupby("split").mean()
    return f"{by_split.mean():+.3f} ± {by_split.sem():.3f}"


def with_wins(gains: pd.Series) -> str:
    return f"{with_error(gains)} ({(gains.groupby('set').mean() > 0).sum()})"


def print_recipes(test: pd.DataFrame) -> None:
    cases = [test.loc[case] for case in CASES] + [test]
    header = [f"{setting}, {patience}" for patience, setting in CASES] + ["All"]
    rows = [
        [recipe.label, *(f"{case[name].mean():.3f}" for case in cases)]
        for name, recipe in RECIPES.items()
    ]
    print_table("Test MCC, by setting and patience", ["Recipe", *header], rows)
    others = {name: recipe.label for name, recipe in RECIPES.items() if name != "smooth"}
    rows = [
        [label, *(with_wins(gain(case, name)) for name in others)]
        for label, case in zip(header, cases, strict=True)
    ]
    print_table("What smooth gains, and on how many sets", ["Setting", *others.values()], rows)


def print_objectives(test: pd.DataFrame) -> None:
    """Also for each half of the sets, since the constants were chosen on one of them."""
    halves = {"all": datasets.NAMES, "†": datasets.CHOOSING, "the others": datasets.CONFIRMING}
    rows = []
    for objective, (half, names) in product(OBJECTIVES, halves.items()):
        part = test.loc[objective].query("set in @names", local_dict={"names": names})
        cells = [with_wins(gain(part, rival)) for rival in RIVALS]
        rows.append([objective, half, f"{part['smooth'].mean():.3f}", *cells])
    header = ["Objective", "Sets", "Smooth", "Over exact", "Over logloss, exact cut"]
    print_table("Each objective's test value", header, rows)


def print_honesty(results: pd.DataFrame) -> None:
    rows = []
    for name, recipe in RECIPES.items():
        own = results.xs(name, axis=1, level="recipe")
        assessed = with_error(own.assessed - own.test) if own.assessed.notna().any() else ""
        logged = with_error(own.logged - own.test)
        rows.append([recipe.label, f"{own.n_rounds.mean():.0f}", logged, assessed])
    header = ["Recipe", "Rounds kept", "Validation MCC", "`assess_threshold`"]
    print_table("Reported minus test MCC", header, rows)


def print_sets(test: pd.DataFrame) -> None:
    rows = []
    for name, own in test.groupby("set"):
        y, source = datasets.load(name)[1], datasets.SOURCES[name]
        gains = [with_error(gain(own, rival)) for rival in RIVALS]
        marked = name + "†" * (name in datasets.CHOOSING)
        size = f"{len(y):,}", f"{y.mean():.1%}"
        rows.append([marked, source.positive, *size, f"{own.smooth.mean():.3f}", *gains])
        rows[-1].append(source.credit)
    header = ["Set", "Positive", "Rows", "Share", "Smooth", "Over exact", "Over logloss", "Credit"]
    print_table("Test MCC by set; † marks the choosing half", header, rows)


def draw_chart(test: pd.DataFrame, path: Path) -> None:
    order = gain(test, "exact").groupby("set").mean().sort_values().index
    figure, axes = plt.subplots(1, len(RIVALS), figsize=(9, 4.5), sharey=True, layout="constrained")
    for ax, rival in zip(axes, RIVALS, strict=True):
        by_set = gain(test, rival).groupby(["split", "set"]).mean().unstack()[order]
        ax.axvline(0, color="0.5", linewidth=1)
        ax.errorbar(by_set.mean(), list(order), xerr=2 * by_set.sem(), fmt="o")
        ax.set_title(f'Smooth minus "{RECIPES[rival].label}"')
        ax.set_xlabel("Test MCC, ± two standard errors")
        ax.grid(axis="y", color="0.92")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two sets, to see that it works")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the scores (several GB)")
    parser.add_argument("--chart", type=Path, help="where to save the chart")
    parser.add_argument("--only", choices=["usual", "grid"], help="the usual settings, or the grid")
    options = parser.parse_args()
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    print_machine("boostmetrics", "lightgbm", "xgboost", "catboost")
    if options.only != "grid":
        usual_settings(options)
    if options.only != "usual":
        decisions_grid.main(options.quick, options.cache)


def usual_settings(options: argparse.Namespace) -> None:
    names, n_splits = (["mortgages", "yeast"], 2) if options.quick else (datasets.NAMES, N_SPLITS)
    results = collect(names, n_splits, options.cache)
    mcc = results.loc["MCC"]
    print_recipes(mcc["test"])
    print_objectives(results["test"])
    print_honesty(mcc)
    print_sets(mcc["test"])
    if options.chart:
        draw_chart(mcc["test"], options.chart)


if __name__ == "__main__":
    main()
