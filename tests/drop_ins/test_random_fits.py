"""Whatever the host's parameters, a drop-in keeps its promise, and its trees are the host's.

`BOOSTMETRICS_DRAWS` sets the seeds, as for the other random trainings.
"""

import os
import random
import warnings

import draws
import lightgbm as lgb
import numpy as np
import oracle
import pytest
from catboost_host import CAT as CATBOOST
from draws import draw_labels, draw_metric, draw_rows, some
from drop_ins import CAT, LGB, XGB, each_library

PARAMS = {
    XGB: draws.draw_xgboost_params,
    LGB: draws.draw_lightgbm_params,
    CAT: draws.draw_catboost_params,
}
SEEDS = range(*map(int, os.environ.get("BOOSTMETRICS_DRAWS", "25").split(":")))
# LightGBM itself ruins such a model, or parts it from the scores that it evaluates.
REFUSALS = "DART found no split", "the forest found no split"
STOPPING = "early_stopping_rounds", "use_best_model", "best_model_min_trees", "num_class"


def draw(library, rng):
    """Two estimators, the drop-in first, with the arguments of each one's `fit`."""
    train, valid, _, rows = draw_rows(rng)
    train, valid = train._replace(offset=None), valid._replace(offset=None)
    params, choice = PARAMS[library](rng, rows), draw_metric(rng, rows)
    params = {name: value for name, value in params.items() if name not in STOPPING}
    if params.get("objective") == "custom":
        params["objective"], train = (
            draws.custom_losses(params, rows)[0],
            train._replace(weights=None),
        )
    elif "n_classes" not in rows:
        params.pop("objective", None)  # The others are those of regressors.
    if "linear_tree" in params:
        params.pop("zero_as_missing", None)
    if lgb.__version__.startswith("4.0."):
        params.pop("use_quantized_grad", None)
    has_classes = "n_classes" in rows or "loss_function" not in params
    labels = draw_labels(rng, rows, choice, may_be_text=library is not XGB and has_classes)
    train, valid = (part._replace(y=labels[part.y]) for part in (train, valid))

    way = {"rounds": rng.choice([1, 6, 20])} | some(rng, 0.4, patience=[1, 4])
    has_set, fit = rng.random() < 0.7, {"X": train.x, "y": train.y, "sample_weight": train.weights}
    if library is CAT:
        params |= {} if "patience" in way else {"use_best_model": False}
        fit = {
            "X": CATBOOST.dataset(train),
            "eval_set": CATBOOST.dataset(valid) if has_set else None,
        }
    elif has_set:
        fit |= {"eval_set": [valid[:2]], **library.weighted(None, valid.weights), **library.silence}
    params |= (
        {"enable_categorical": True} if library is XGB and "categories" in rows["form"] else {}
    )
    metric = library.ours.ThresholdMetric(**choice)
    if has_set and "n_classes" not in rows and not choice and "patience" not in way:
        metric = library.auc
    made = library.make(metric=metric, **way | params), library.make(plain=True, **way | params)
    return [(model, fit | more) for model, more in made], has_set, "patience" in way, valid


@each_library
@pytest.mark.timeout(0 if "BOOSTMETRICS_DRAWS" in os.environ else 300)
def test_the_promise_holds_and_the_trees_are_the_hosts(library):
    faults, n_checked = [], 0
    for seed in SEEDS:
        ((model, fit), (plain, plain_fit)), has_set, stops, valid = draw(
            library, random.Random(seed)
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                point, decided = model.fit(**fit).point_, model.predict(valid.x).ravel()
            except ValueError as error:
                if not any(words in str(error) for words in (*REFUSALS, "No threshold meets")):
                    faults.append(f"seed {seed}: {error!r:.300}")
                continue
            own = plain.get_params()
            # Under DART with a custom objective, LightGBM alone makes other trees each time.
            if not stops and not (own.get("boosting") == "dart" and callable(own["objective"])):
                scores = model.predict_proba(valid.x), plain.fit(**plain_fit).predict_proba(valid.x)
                faults += [] if np.array_equal(*scores) else [f"seed {seed}: other trees"]
        n_checked += 1
        if has_set:  # Each class's shares are compared, since `prevalence` scales the negatives.
            found = np.array(oracle.table(valid.y, decided, point.labels, valid.weights))
            shares = [
                table / table.sum(axis=1, keepdims=True) for table in (found, point.confusion)
            ]
            faults += (
                [] if np.allclose(*shares, rtol=1e-9, atol=0) else [f"seed {seed}: other counts"]
            )
    assert not faults, "\n".join(faults)
    assert n_checked >= 0.7 * len(SEEDS)
