"""How a trial's model differs from what its host makes alone, the kept round and our record apart.

For each host, a function returns the traits of our model and those of the host's.
"""

import json
from functools import partial

import catboost as cb
import numpy as np
import pytest
import xgboost as xgb
from catboost_host import CAT

from boostmetrics.lightgbm._text import without_record


def flat(tree, path=""):
    if not isinstance(tree, dict):
        return {path: tree}
    return {k: v for name, part in tree.items() for k, v in flat(part, f"{path}/{name}").items()}


def rounds_before(trial):
    return int(trial.log.to_frame()["round"][0]) - 1


def xgboost_traits(trial, model):
    def traits(model):
        booster = model if isinstance(model, xgb.Booster) else model.get_booster()
        stored, config = json.loads(booster.save_raw("json")), json.loads(booster.save_config())
        for name in "boostmetrics", "best_iteration", "best_score":
            stored["learner"]["attributes"].pop(name, None)
        config["learner"]["generic_param"].pop("rng_state", None)  # A slice keeps the whole's.
        own = {} if model is booster else model.get_params()
        for name in "n_estimators", "eval_metric", "callbacks", "missing":  # The last is NaN.
            own.pop(name, None)
        gains = booster.get_score()
        found = flat({"file": stored, "config": config, "params": own, "importances": gains})
        if "save_best" in trial.settings[-1] and not trial.log.early_stopping_rounds:
            # XGBoost's own slice keeps the weights that DART's later rounds gave the trees.
            return {name: value for name, value in found.items() if "weight_drop" not in name}
        return found

    booster = model if isinstance(model, xgb.Booster) else model.get_booster()
    return traits(model), traits(trial.alone(booster.num_boosted_rounds() - rounds_before(trial)))


def lightgbm_traits(trial, model):
    log, (_, params, _, way) = trial.log, trial.settings
    if (params["boosting"], params["objective"]) == ("dart", "custom"):
        return {}, {}  # LightGBM alone makes other trees each time.
    n_run = len([*log.history.values()][-1])
    # DART's later rounds change its earlier trees, so the logger keeps a copy of the best round.
    is_copy = params["boosting"] == "dart" and log.early_stopping_rounds
    plain = trial.alone(log.best_n_rounds - rounds_before(trial) if is_copy else n_run)
    n_kept = getattr(model, "booster_", model).current_iteration()

    def traits(model):
        booster = getattr(model, "booster_", model)
        lines = without_record(booster.model_to_string(num_iteration=n_kept)).splitlines()
        own = {} if model is booster else model.get_params()
        found = {
            "file": dict(enumerate(line for line in lines if "[num_iterations:" not in line)),
            "params": booster.params | {"num_iterations": None},
            "estimator": own | {"n_estimators": None},
            "importances": booster.feature_importance(iteration=n_kept).tolist(),
        }
        is_live = way["interface"] == "train" and "keeps_booster" in way and not is_copy
        if is_live and params["objective"] != "custom":
            for _ in range(3):
                booster.update()
            found["later rounds"] = booster.dump_model(num_iteration=-1)["tree_info"]
        return flat(found)

    return traits(model), traits(plain)


def catboost_traits(trial, model):
    # Trees that cannot be removed are set to 0.
    leaf = np.flatnonzero(model.get_leaf_values())[-1] // np.size(model.get_scale_and_bias()[1])
    n_kept = int(np.searchsorted(np.cumsum(model.get_tree_leaf_counts()), leaf, "right")) + 1
    plain, rows = trial.alone(n_kept - rounds_before(trial)), CAT.dataset(trial.valid)

    def traits(model, numbers):
        metadata = model.get_metadata()
        found = {
            "file": {name: json.loads(metadata[name]) for name in ("params", "output_options")},
            "metadata": {*metadata} - {"boostmetrics"},
            "params": model.get_params() | {"eval_metric": None},
            "all params": model.get_all_params(),
            "margins": numbers(cb.CatBoost.predict(model, rows, "RawFormulaVal").ravel().tolist()),
            "importances": numbers(model.feature_importances_.tolist()),
        }
        return flat(found)

    # The trees' scale is restored only up to rounding after model_shrink_rate.
    ours, theirs = (
        traits(model, lambda exact: exact),
        traits(plain, partial(pytest.approx, abs=1e-6)),
    )
    _, params, _, way = trial.settings
    # CatBoost itself rescales wrongly where it resumes a training, or cuts one that has a bias.
    is_cut_with_bias = "boost_from_average" in params and params.get("use_best_model", True)
    if params.keys() & {"model_shrink_rate", "langevin"} and ("start" in way or is_cut_with_bias):
        for name in "/margins", "/importances":
            del ours[name], theirs[name]
    return ours, theirs


TRAITS = {"xgboost": xgboost_traits, "lightgbm": lightgbm_traits, "catboost": catboost_traits}


def traces_in(host, trial, model):
    """Each trait that differs, with our value and the host's."""
    ours, theirs = TRAITS[host](trial, model)
    pairs = {name: (ours.get(name), theirs.get(name)) for name in ours | theirs}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
