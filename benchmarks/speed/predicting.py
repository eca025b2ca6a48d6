"""What the thresholds on a model add to predicting."""

import warnings
from functools import partial

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from sklearn.datasets import make_classification

import boostmetrics.catboost as ours_cb
import boostmetrics.lightgbm as ours_lgb
import boostmetrics.xgboost as ours_xgb
from benchmarks.report import interleaved, milliseconds, print_table, spread, times
from boostmetrics.sklearn import ThresholdClassifier

X, y = make_classification(6000, weights=[0.9], flip_y=0.1, random_state=0)
TRAIN, VALID, ROW = (X[:4000], y[:4000]), (X[4000:], y[4000:]), X[:1]
LIGHTGBM = {"objective": "binary", "learning_rate": 0.02, "num_threads": 1, "verbose": -1}


def _one_row(n_rounds: int) -> None:
    xgb_model = xgb.XGBClassifier(
        n_estimators=n_rounds,
        learning_rate=0.02,
        n_jobs=1,
        eval_metric=ours_xgb.mcc_eval,
        callbacks=[ours_xgb.ThresholdLogger(period=0)],
    ).fit(*TRAIN, eval_set=[VALID], verbose=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
        lgb_model = lgb.LGBMClassifier(n_estimators=n_rounds, n_jobs=1, **LIGHTGBM).fit(
            *TRAIN,
            eval_set=[VALID],
            eval_metric=ours_lgb.mcc_eval,
            callbacks=[ours_lgb.ThresholdLogger(period=0)],
        )
    xgb_booster, lgb_booster = xgb_model.get_booster(), lgb_model.booster_
    cases = {
        "XGBoost `Booster`": (ours_xgb, xgb_booster, lambda: xgb_booster.predict(xgb.DMatrix(ROW))),
        "`XGBClassifier`": (ours_xgb, xgb_model, partial(xgb_model.predict, ROW)),
        "LightGBM `Booster`": (ours_lgb, lgb_booster, partial(lgb_booster.predict, ROW)),
        "`LGBMClassifier`": (ours_lgb, lgb_model, partial(lgb_model.predict, ROW)),
    }
    rows = []
    for name, (adapter, model, own) in cases.items():
        own, ours = interleaved(
            {"own": own, "ours": partial(adapter.predict, model, ROW)}, 25
        ).values()
        cells = spread(own, milliseconds), spread(ours, milliseconds), spread(ours / own, times)
        rows.append([name, *cells])
    header = "Model", "Its own `predict`, ms", "Ours, ms", "Ratio"
    print_table(f"One row, {n_rounds:,} rounds", header, rows)


def _classifier() -> None:
    frame, rows = pd.DataFrame(X).add_prefix("x"), []
    for booster in lgb.LGBMClassifier(n_jobs=1, verbose=-1), xgb.XGBClassifier(n_jobs=1):
        for kind, table in ("an array", X), ("a DataFrame", frame):
            models = {"one": booster, "ours": ThresholdClassifier(booster)}
            calls = {
                name: partial(model.fit(table, y).predict, table[:1])
                for name, model in models.items()
            }
            own, ours = interleaved(calls, 25).values()
            cells = spread(own, milliseconds), spread(ours, milliseconds), spread(ours / own, times)
            rows.append([f"`{type(booster).__name__}`, from {kind}", *cells])
    header = "Estimator", "One model, ms", "The classifier's five, ms", "Ratio"
    print_table("One row through `ThresholdClassifier`", header, rows)


def _drop_ins(n_rows: int) -> None:
    many, rows = np.resize(X, (n_rows, X.shape[1])), []
    quiet = {"verbose": False, "allow_writing_files": False}
    for plain, drop_in, params in (
        (xgb.XGBClassifier, ours_xgb.XGBClassifier, {}),
        (lgb.LGBMClassifier, ours_lgb.LGBMClassifier, {"verbose": -1}),
        (cb.CatBoostClassifier, ours_cb.CatBoostClassifier, quiet),
    ):
        for labels in y, y + (X[:, 0] > 1):
            models = [kind(n_estimators=100, **params).fit(X, labels) for kind in (plain, drop_in)]
            cells = []
            for table in many, ROW:
                calls = {at: partial(model.predict, table) for at, model in enumerate(models)}
                own, ours = interleaved(calls, 15).values()
                cells += spread(own, milliseconds), spread(ours / own, times)
            rows.append([f"`{plain.__name__}`, {labels.max() + 1} classes", *cells])
    header = f"The host's, {n_rows:,} rows, ms", "Ours over it", "One row, ms", "Ours over it"
    print_table("A drop-in's `predict`, 100 rounds", ["Drop-in", *header], rows)


def main(quick: bool) -> None:
    _drop_ins(1000 if quick else 100_000)
    _one_row(50 if quick else 1000)
    _classifier()
