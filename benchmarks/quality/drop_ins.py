"""The drop-ins against their hosts' classes: python -m benchmarks.quality.drop_ins [--quick]"""

import argparse
import time
import warnings
from itertools import product

import catboost
import lightgbm
import pandas as pd
import xgboost
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import train_test_split

from benchmarks.data import datasets
from benchmarks.quality.classifier import split, with_error
from benchmarks.report import print_machine, print_table
from boostmetrics.catboost import CatBoostClassifier
from boostmetrics.lightgbm import LGBMClassifier
from boostmetrics.xgboost import XGBClassifier

N_SPLITS, VALIDATION_SHARE = 5, 0.25
QUIET_CATBOOST = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
# The host's class, the drop-in, their parameters, and those of a `fit` with a validation set.
HOSTS = {
    "XGBoost": (xgboost.XGBClassifier, XGBClassifier, {"n_jobs": 1}, {"verbose": False}),
    "LightGBM": (lightgbm.LGBMClassifier, LGBMClassifier, {"n_jobs": 1, "verbose": -1}, {}),
    "CatBoost": (catboost.CatBoostClassifier, CatBoostClassifier, QUIET_CATBOOST, {}),
}
WITH_SET, WITHOUT_SET = "A validation set", "None"
PARAMS = {
    WITH_SET: {"n_estimators": 500, "early_stopping_rounds": 20},
    WITHOUT_SET: {"n_estimators": 100},
}


def measure(name: str, seed: int, host: str, way: str) -> dict[str, object]:
    X, X_test, y, y_test = split(name, seed)
    *kinds, params, quiet = HOSTS[host]
    options, mccs, seconds = {}, [], []
    if way == WITH_SET:
        X, X_valid, y, y_valid = train_test_split(
            X, y, test_size=VALIDATION_SHARE, stratify=y, random_state=seed
        )
        options = {"eval_set": [(X_valid, y_valid)], **quiet}
    for kind in kinds:
        start = time.process_time()
        model = kind(**params, **PARAMS[way]).fit(X, y, **options)
        seconds.append(time.process_time() - start)
        mccs.append(matthews_corrcoef(y_test, model.predict(X_test)))
    figures = {"before": mccs[0], "after": mccs[1], "time": seconds[1] / seconds[0]}
    return {"way": way, "host": host, "set": name, **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two sets, to see that it works")
    is_quick = parser.parse_args().quick
    print_machine("scikit-learn", "xgboost", "lightgbm", "catboost")
    warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
    names = ["yeast", "software"] if is_quick else [*datasets.NAMES, *datasets.FRESH]
    jobs = product(names, range(1 if is_quick else N_SPLITS), HOSTS, PARAMS)
    runs, rows = pd.DataFrame([measure(*job) for job in jobs]), []
    for way, host in product(PARAMS, HOSTS):
        own = runs[(runs.way == way) & (runs.host == host)]
        sets = own.groupby("set").mean(numeric_only=True)
        gains = sets.after - sets.before
        rows.append(
            [
                f"{way}, {host}",
                f"{sets.before.mean():.3f}",
                f"{sets.after.mean():.3f}",
                with_error(gains, "+.3f"),
                with_error(gains[gains.index.isin(datasets.FRESH)], "+.3f"),
                f"{(gains > 0).sum()} of {len(gains)}",
                f"{gains.min():+.3f} ({gains.idxmin()})",
                f"{sets.time.median():.1f}x",
            ]
        )
    header = "Validation rows, host", "Host's", "Drop-in", "Gain", "Fresh sets", "Sets ahead"
    print_table("Test MCC", [*header, "Worst set", "CPU time"], rows)


if __name__ == "__main__":
    main()
