"""What a cost matrix saves on real sets: python -m benchmarks.quality.cost_matrix [--quick]

The splits and the trainings are those of multiclass.py. Each split draws its own costs, which are
higher for missing a rarer class. ± is the standard error over the sets.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix
from tqdm import tqdm

import boostmetrics.lightgbm as ours
from benchmarks.data import multiclass_sets as sets
from benchmarks.quality.multiclass import N_SPLITS, split, train, with_error
from benchmarks.report import print_machine, print_table
from boostmetrics import CostMatrix, ThresholdWarning, best_class_thresholds

ARGMAX, TEXTBOOK = "The argmax", "The least expected cost, unscaled"
OURS, LOGGED = "`CostMatrix`", "The same in the smooth metric, with the logger"
MODELS = {False: "A plain model", True: "Balanced class weights"}


def random_costs(y: np.ndarray, seed: int) -> np.ndarray:
    """A mistake costs 0.5 to 1.5 times the inverse root of the true class's share."""
    shares = np.bincount(y) / len(y)
    costs = np.random.default_rng(seed).uniform(0.5, 1.5, (len(shares),) * 2)
    return costs / np.sqrt(shares)[:, None] * (1 - np.eye(len(shares)))


def savings(y: np.ndarray, decided: np.ndarray, costs: np.ndarray) -> float:
    table = confusion_matrix(y, decided, labels=range(len(costs)))
    return 1 - (table * costs).sum() / (table.sum(axis=1) @ costs).min()


def measure(name: str, seed: int, balanced: bool) -> list[dict]:
    training, valid, (X_test, y_test) = split(name, seed)
    costs = random_costs(training[1], seed)
    model = train(training, valid, balanced)
    seen, unseen = model.predict(valid[0]), model.predict(X_test)

    def tuned(objective: str | CostMatrix) -> np.ndarray:
        point = best_class_thresholds(valid[1], seen, objective=objective, smooth=True)
        return point.predict(unseen)

    logged = train(training, valid, balanced, CostMatrix(costs))
    decisions = {
        ARGMAX: unseen.argmax(axis=1),
        "Thresholds for balanced accuracy": tuned("balanced_accuracy"),
        TEXTBOOK: (unseen @ costs).argmin(axis=1),
        OURS: tuned(CostMatrix(costs)),
        LOGGED: ours.predict(logged, X_test),
    }
    shared = {"set": name, "model": MODELS[balanced]}
    return [
        shared | {"method": method, "savings": savings(y_test, decided, costs)}
        for method, decided in decisions.items()
    ]


def print_savings(results: pd.DataFrame) -> None:
    means = results.pivot_table("savings", ["model", "set"], "method")
    header, rows = ["Decide by"], [[method] for method in results.method.unique()]
    for model in MODELS.values():
        own = means.loc[model]
        header += [f"{model}: savings", "Over the argmax", "Worst set"]
        for row in rows:
            gains = own[row[0]] - own[ARGMAX]
            row += [f"{own[row[0]].mean():.3f}"]
            row += ["", ""] if row[0] == ARGMAX else [with_error(gains), f"{gains.min():+.3f}"]
    print_table("Savings on the test rows", header, rows)
    for model in MODELS.values():
        gains = means.loc[model][OURS] - means.loc[model][TEXTBOOK]
        print(f"{model}: scaling gains {with_error(gains)}, and at worst {gains.min():+.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    is_quick = parser.parse_args().quick
    warnings.simplefilter("ignore", ThresholdWarning)
    print_machine("boostmetrics", "lightgbm")
    names, n_splits = (["contraception", "flares"], 1) if is_quick else (sets.NAMES, N_SPLITS)
    cases = [(name, seed, each) for name in names for seed in range(n_splits) for each in MODELS]
    records = [record for case in tqdm(cases, disable=None) for record in measure(*case)]
    print_savings(pd.DataFrame(records))


if __name__ == "__main__":
    main()
