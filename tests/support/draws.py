"""Random trainings. A draw takes a `random.Random` and returns a `Trial`."""

from collections.abc import Callable
from typing import NamedTuple

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import scipy.sparse
import xgboost as xgb
from catboost_host import CAT
from class_cases import native_softmax_loss, softmax_loss
from hosts import LGB, XGB, Part, logistic_loss, native_loss

from boostmetrics import Cost, FBeta

# Words of the hosts' own model formats.
ODD_NAMES = "Tree", "leaf_value", "f0", "größe=1"


class Trial(NamedTuple):
    ours: object  # The adapter.
    train: Callable  # Returns the model, which carries its threshold.
    log: object
    valid: Part  # The watched rows.
    data: Callable  # Returns those rows anew, as `predict` takes them.
    settings: list  # To show if the trial fails.
    alone: Callable  # Trains this many rounds with nothing of ours, and with no stopper.
    labels: tuple  # What `predict` calls each class. Of two, the second is the positive one.


def some(rng, chance, **options):
    """Each option with this chance, set to one of its values."""
    return {name: rng.choice(values) for name, values in options.items() if rng.random() < chance}


def draw_metric(rng, rows):
    """The keywords of a `ThresholdMetric`."""
    if "n_classes" in rows:
        return some(rng, 0.5, smooth=[True], objective=["f1", FBeta(2), "balanced_accuracy"])
    options = some(rng, 0.3, smooth=[True], objective=["f1", FBeta(2), Cost(1, 8)])
    options |= some(rng, 0.1, objective=["balanced_accuracy"], prevalence=[0.02])
    return options | some(rng, 0.1, max_flagged=[0.1], min_recall=[0.7], min_precision=[0.4])


def draw_labels(rng, rows, choice, may_be_text):
    """A label for each class, in any order. This adds `pos_label` to the metric's keywords."""
    n_classes = rows.get("n_classes", 2)
    is_text = may_be_text and rng.random() < 0.4
    labels = ["fine", "fraud", "loss", "spam", "theft"] if is_text else [0, 1, 2, 3, 4]
    labels = labels[:n_classes]
    if is_text or (n_classes == 2 and rng.random() < 0.3):
        rng.shuffle(labels)
        choice |= {"pos_label": labels[1]} if n_classes == 2 else {}
    return np.array(labels)


def draw_rows(rng, forms=("float64", "float32", "sparse", "frame", "categories")):
    """Training rows, validation rows and other training rows, and what was drawn."""
    drawn = {"form": rng.choice(forms)}
    drawn |= some(rng, 0.3, decimals=[0, 1], missing=[0.1], weights=["quarters", "any"])
    drawn |= some(rng, 0.15, offset=[True], far=[1e6, 1e-6])
    drawn |= some(rng, 0.25, n_classes=[3, 5])
    drawn |= some(rng, 0.3, names=[ODD_NAMES])
    if drawn["form"] == "categories":
        drawn |= some(rng, 0.5, absent=["valid", "train"], level=[0, 3, 7])
    numbers = np.random.default_rng(rng.getrandbits(32))
    return (*(_part(numbers, role, **drawn) for role in ("train", "valid", "train")), drawn)


def _part(numbers, role, form, decimals=None, missing=0, far=None, absent="", level=7, **more):
    x = numbers.normal(size=(500, 4))
    codes = numbers.choice([c for c in range(8) if c != level or role != absent], len(x))
    risk = x[:, 0] + x[:, 1] * x[:, 2] + codes % 3 + numbers.normal(size=len(x))
    n_classes = more.get("n_classes", 2)
    y = np.digitize(risk, sorted([2.7, -1, 1.7, 3.7][: n_classes - 1]))
    weights = {
        "quarters": numbers.integers(0, 9, len(x)) / 4,
        "any": numbers.lognormal(size=len(x)).astype(np.float32),
    }.get(more.get("weights"))
    offset = (x[:, 3] / 2 - 1).astype(np.float32) if more.get("offset") else None
    if offset is not None and n_classes > 2:
        offset = np.outer(offset, np.arange(n_classes, dtype=np.float32)) / 2
    x = x if decimals is None else x.round(decimals)
    x = x if far is None else x * far + (far > 1) * far * 1e3
    x[numbers.random(x.shape) < missing] = np.nan
    if form == "float32":
        x = x.astype(np.float32)
    elif form == "sparse":
        x = scipy.sparse.csr_matrix(np.where(x > 0, x, 0))
    elif form != "float64":
        x = pd.DataFrame(x, columns=list(more.get("names", ["a", "b c", "d", "e"])))
    if form == "categories":
        levels = np.array(list("stuvwxyz"))
        # XGBoost refuses a level that the training's dtype lacks. Before 3.1 it reads only codes.
        shares_dtype = absent == "train" or not hasattr(xgb.Booster, "get_categories")
        x["city"] = pd.Categorical(levels[codes], levels if shares_dtype else None)
    return Part(x, y, weights, offset)


def _labelled(labels, *parts):
    return (part._replace(y=labels[part.y]) for part in parts)


def _logger(rng, ours):
    options = some(rng, 0.6, early_stopping_rounds=[1, 4, 50]) | some(rng, 0.1, min_delta=[0.01])
    return ours.ThresholdLogger(period=0, **options)


def custom_losses(params, rows):
    """A custom objective as the estimator takes it, and as `train` does."""
    if params["objective"] != "custom":
        return None, None
    return (
        (softmax_loss, native_softmax_loss) if "n_classes" in rows else (logistic_loss, native_loss)
    )


def draw_xgboost_params(rng, rows):
    has_categories = rows["form"] == "categories"
    params = some(rng, 0.35, max_depth=[1, 3, 8], eta=[1e-4, 0.05, 1], subsample=[0.5])
    params |= some(rng, 0.15, gamma=[5, 1e3], alpha=[5, 1e3], min_child_weight=[0, 30])
    params |= some(rng, 0.15, colsample_bynode=[0.4], max_delta_step=[0.1], max_bin=[4, 32])
    params |= some(rng, 0.1, base_score=[0.01, 0.5], scale_pos_weight=[20], max_cat_to_onehot=[99])
    params |= some(rng, 0.1, num_parallel_tree=[2], grow_policy=["lossguide"])
    params |= some(rng, 0.3, tree_method=["approx", "hist", *["exact"] * (not has_categories)])
    if params.get("tree_method") == "exact":
        params = {k: v for k, v in params.items() if k not in ("colsample_bynode", "grow_policy")}
    booster = rng.choice(["gbtree"] * 4 + ["dart"] + ["gblinear"] * (not has_categories))
    if booster == "dart":
        params |= {"booster": "dart", **some(rng, 0.6, rate_drop=[0.3], one_drop=[1])}
        params |= some(rng, 0.3, skip_drop=[0.5], normalize_type=["forest"])
    if booster == "gblinear":
        params = {"booster": "gblinear", **some(rng, 0.3, alpha=[0.01], updater=["coord_descent"])}
    others = "binary:logitraw", "binary:hinge", "reg:squarederror", "reg:logistic", "count:poisson"
    objective = rng.choice(
        ["binary:logistic"] * 5 + ["custom", "custom", "binary:logitraw", "multi:softprob", *others]
    )
    params |= {"objective": objective, "seed": rng.randrange(99), "nthread": 1}
    if "n_classes" in rows:
        params.pop("scale_pos_weight", None)
        objective = objective if objective == "custom" else "multi:softprob"
        return params | {"objective": objective, "num_class": rows["n_classes"]}
    return params | ({"num_class": 2} if objective == "multi:softprob" else {})


def draw_xgboost(rng):
    train, valid, other, rows = draw_rows(rng)
    params, choice = draw_xgboost_params(rng, rows), draw_metric(rng, rows)
    if params.get("num_class") == 2:
        train, valid, other = (part._replace(offset=None) for part in (train, valid, other))
    way = {"rounds": rng.choice([1, 6, 25]), "interface": rng.choice(["train", "estimator"])}
    way |= some(rng, 0.2, start=["same rows", "other rows"], with_train=[True])
    way |= some(rng, 0.25, stopper=["first", "last"], save_best=[True])
    if way["interface"] == "train" and params.get("tree_method", "hist") == "hist":
        way |= {} if "booster" in params else some(rng, 0.3, quantile=["ref", "no ref"])
    if rows.get("absent") == "train" and not hasattr(xgb.Booster, "get_categories"):
        way.pop("quantile", None)  # Here bins alone hide a level that training never saw.
    if params.get("booster") == "gblinear" and rows["form"] == "frame":
        way.pop("start", None)  # XGBoost raises as it asks the old model for its categories.
    labels = draw_labels(rng, rows, choice, may_be_text=False)
    watched, (train, valid, other) = valid, _labelled(labels, train, valid, other)
    log, metric = _logger(rng, XGB.ours), XGB.ours.ThresholdMetric(**choice)
    own_loss, loss = custom_losses(params, rows)
    plain = "multi:softprob" if "n_classes" in rows else "binary:logistic"
    native = params | ({"objective": plain} if loss else {})

    def matrix(part, kind=xgb.DMatrix, **options):
        options |= {"weight": part.weights, "base_margin": part.offset}
        return kind(part.x, part.y, enable_categorical=True, **options)

    def run():
        callbacks = [log]
        if "stopper" in way:
            save_best = "save_best" in way and params.get("booster") != "gblinear"
            name = metric.__name__
            theirs = xgb.callback.EarlyStopping(
                rounds=3, metric_name=name, maximize=True, save_best=save_best
            )
            callbacks.insert(way["stopper"] == "last", theirs)
        return train_with(way["rounds"], metric, callbacks)

    def train_with(rounds, metric=None, callbacks=None):
        start = None
        if "start" in way:
            earlier = train if way["start"] == "same rows" else other
            start = xgb.train(native, matrix(earlier), 3, obj=loss)
        by_interface = by_train if way["interface"] == "train" else by_estimator
        return by_interface(rounds, metric, callbacks, start)

    def by_train(rounds, metric, callbacks, start):
        dtrain, dvalid = matrix(train), matrix(valid)
        if "quantile" in way:
            bins = {"max_bin": params.get("max_bin", 256)}
            dtrain = matrix(train, xgb.QuantileDMatrix, **bins)
            is_allowed = way["quantile"] == "no ref" and xgb.__version__ < "3"
            dvalid = matrix(valid, xgb.QuantileDMatrix, ref=None if is_allowed else dtrain, **bins)
        evals = [(dtrain, "train")] * ("with_train" in way) + [(dvalid, "valid")]
        options = {"custom_metric": metric, "callbacks": callbacks, "verbose_eval": False}
        return xgb.train(native, dtrain, rounds, evals=evals, obj=loss, xgb_model=start, **options)

    def by_estimator(rounds, metric, callbacks, start):
        model = xgb.XGBClassifier(
            **params | ({"objective": own_loss} if loss else {}),
            n_estimators=rounds,
            enable_categorical=rows["form"] == "categories",
            eval_metric=metric,
            callbacks=callbacks,
        )
        sets = [train] * ("with_train" in way) + [valid]
        return model.fit(
            train.x,
            train.y,
            sample_weight=None if loss else train.weights,
            base_margin=train.offset,
            eval_set=[part[:2] for part in sets],
            sample_weight_eval_set=[part.weights for part in sets],
            base_margin_eval_set=[part.offset for part in sets],
            xgb_model=start,
            verbose=False,
        )

    def data():
        return valid.x if valid.offset is None else matrix(valid)

    return Trial(
        XGB.ours, run, log, watched, data, [rows, params, choice, way], train_with, tuple(labels)
    )


def draw_lightgbm_params(rng, rows):
    params = some(rng, 0.35, num_leaves=[2, 6], learning_rate=[1e-13, 1e-4, 0.3, 1])
    params |= some(rng, 0.15, min_gain_to_split=[3, 15, 1e3], lambda_l1=[5, 30], max_bin=[4, 32])
    params |= some(rng, 0.15, min_data_in_leaf=[1, 150], feature_fraction=[0.3], path_smooth=[5])
    params |= some(rng, 0.1, sigmoid=[1 / 3, 2], is_unbalance=[True], boost_from_average=[False])
    params |= some(rng, 0.1, zero_as_missing=[True], use_missing=[False], extra_trees=[True])
    params |= some(rng, 0.07, linear_tree=[True], use_quantized_grad=[True], max_delta_step=[0.1])
    params |= some(rng, 0.1, pred_early_stop=[True]) | {"pred_early_stop_margin": 0.5}
    params |= {"min_data_per_group": 10, "boosting": rng.choice(["gbdt"] * 3 + ["dart", "rf"])}
    if params["boosting"] == "rf" or rng.random() < 0.3:
        params |= {"bagging_fraction": 0.5, "bagging_freq": 1}
    elif rng.random() < 0.1:
        params |= {"data_sample_strategy": "goss"}
    if params["boosting"] == "dart":
        params |= some(rng, 0.5, drop_rate=[0.5], skip_drop=[0], xgboost_dart_mode=[True])
    others = "cross_entropy", "cross_entropy_lambda", "regression", "poisson", "multiclass"
    objective = rng.choice(
        ["binary"] * 6 + ["custom"] * 2 * (params["boosting"] != "rf") + [*others]
    )
    params |= {"objective": objective, "seed": rng.randrange(99), "num_threads": 1, "verbose": -1}
    if "n_classes" in rows:
        several = rng.choice(["multiclass", "multiclass", "multiclassova"])
        objective = objective if objective == "custom" else several
        return params | {"objective": objective, "num_class": rows["n_classes"]}
    return params | ({"num_class": 2} if objective == "multiclass" else {})


def draw_lightgbm(rng):
    train, valid, other, rows = draw_rows(rng)
    params, choice = draw_lightgbm_params(rng, rows), draw_metric(rng, rows)
    way = {"rounds": rng.choice([1, 6, 25]), "interface": rng.choice(["train", "estimator"])}
    way |= some(rng, 0.2, start=["same rows", "other rows"], with_train=[True], stopper=[True])
    way |= some(rng, 0.3, keeps_rows=[True], keeps_booster=[True])
    if params.get("num_class") == 2:
        train, valid, other = (part._replace(offset=None) for part in (train, valid, other))
    if params["boosting"] == "rf":  # LightGBM refuses these.
        train = train._replace(offset=None)
        way.pop("start", None)
    if lgb.__version__.startswith("4.0."):
        params.pop("use_quantized_grad", None)  # It crashes on categories and custom objectives.
    if "linear_tree" in params:
        params.pop("zero_as_missing", None)
    if params["objective"] == "cross_entropy_lambda":  # It refuses weights of 0.
        train, valid, other = (part._replace(weights=None) for part in (train, valid, other))
    labels = draw_labels(rng, rows, choice, way["interface"] == "estimator" and "start" not in way)
    watched, (train, valid, other) = valid, _labelled(labels, train, valid, other)
    log, metric = _logger(rng, LGB.ours), LGB.ours.ThresholdMetric(**choice)
    own_loss, loss = custom_losses(params, rows)
    native = params | ({"objective": loss} if loss else {})

    def dataset(part):
        options = {"weight": part.weights, "free_raw_data": "keeps_rows" not in way}
        return lgb.Dataset(part.x, part.y, init_score=part.offset, **options)

    def run():
        callbacks = [log, *[lgb.early_stopping(3, verbose=False)] * ("stopper" in way)]
        return train_with(way["rounds"], metric, callbacks)

    def train_with(rounds, metric=None, callbacks=None):
        start = None
        if "start" in way:
            start = lgb.train(native, dataset(train if way["start"] == "same rows" else other), 3)
        sets = [train] * ("with_train" in way) + [valid]
        if way["interface"] == "train":
            dtrain = dataset(train)
            return lgb.train(
                native,
                dtrain,
                rounds,
                valid_sets=[dtrain if part is train else dataset(part) for part in sets],
                feval=metric,
                callbacks=callbacks,
                init_model=start,
                keep_training_booster="keeps_booster" in way,
            )
        own = params | ({"objective": own_loss} if loss else {})
        return lgb.LGBMClassifier(n_estimators=rounds, **own).fit(
            train.x,
            train.y,
            sample_weight=train.weights,
            init_score=train.offset,
            eval_set=[part[:2] for part in sets],
            eval_sample_weight=[part.weights for part in sets],
            eval_init_score=[part.offset for part in sets],
            eval_metric=metric,
            callbacks=callbacks,
            init_model=start,
        )

    def data():
        return valid.x if valid.offset is None else dataset(watched)

    return Trial(
        LGB.ours, run, log, watched, data, [rows, params, choice, way], train_with, tuple(labels)
    )


_FOR_TWO_CLASSES = "scale_pos_weight", "boost_from_average", "boosting_type"


def with_text_or_embedding(part, kind):
    """One more column, which tells something of the class."""
    numbers = np.random.default_rng(part.y.sum())
    hints = part.y + numbers.normal(size=(2, len(part.y)))
    if kind == "vector":
        return part._replace(x=part.x.assign(vector=list(hints.T.astype(np.float32))))
    words = np.array(["calm", "odd", "late", "large"])[np.digitize(hints, [0, 0.5, 1.5])]
    return part._replace(x=part.x.assign(note=[" ".join(pair) for pair in words.T]))


def draw_catboost_params(rng, rows):
    params = some(rng, 0.35, depth=[1, 6], learning_rate=[1e-4, 0.1, 1], border_count=[2, 64])
    params |= some(rng, 0.15, bootstrap_type=["No", "Bayesian"], rsm=[0.4], nan_mode=["Max"])
    params |= some(rng, 0.15, one_hot_max_size=[99], counter_calc_method=["Full"], has_time=[True])
    params |= some(rng, 0.07, ctr_leaf_count_limit=[3], scale_pos_weight=[20], langevin=[True])
    params |= some(rng, 0.1, model_shrink_rate=[0.1], boost_from_average=[True])
    params |= some(rng, 0.25, metric_period=[2, 7], early_stopping_rounds=[3])
    params |= some(rng, 0.15, best_model_min_trees=[4, 30], custom_metric=[["MCC", "AUC"]])
    growth = some(rng, 0.3, grow_policy=["Depthwise", "Lossguide"])
    params |= growth or some(rng, 0.2, boosting_type=["Ordered"])
    if "n_classes" in rows:
        params = {k: v for k, v in params.items() if k not in _FOR_TWO_CLASSES}
        params["loss_function"] = rng.choice(["MultiClass", "MultiClass", "MultiClassOneVsAll"])
    elif "scale_pos_weight" not in params:
        losses = ["CrossEntropy", "Focal:focal_alpha=0.5;focal_gamma=2"]
        params |= some(rng, 0.25, loss_function=losses[: 2 - ("boost_from_average" in params)])
    return (
        params | some(rng, 0.6, use_best_model=[True, False]) | {"random_seed": rng.randrange(99)}
    )


class EverBetter:
    """A metric by which CatBoost neither stops nor cuts, and a callback that ends the training.

    So the parameters can be those of the training with our metric, down to `iterations`.
    """

    no_jit = True

    def __init__(self, rounds):
        self.rounds, self.n_calls = rounds, 0

    def evaluate(self, approxes, target, weight):
        self.n_calls += 1
        return self.n_calls, 1.0

    def get_final_error(self, error, weight):
        return error

    def is_max_optimal(self):
        return True

    def after_iteration(self, info):
        return info.iteration < self.rounds


def draw_catboost(rng):
    train, valid, other, rows = draw_rows(rng)
    params, choice = draw_catboost_params(rng, rows), draw_metric(rng, rows)
    way = {"rounds": rng.choice([1, 6, 25]), "interface": rng.choice(["train", "estimator"])}
    way |= some(rng, 0.25, start=["same rows", "other rows"], more_sets=[1, 2])
    if "offset" in rows:  # CatBoost refuses these.
        way.pop("start", None)
    if "start" in way or "offset" in rows:
        params.pop("boost_from_average", None)
    if isinstance(train.x, pd.DataFrame) and "start" not in way and rng.random() < 0.4:
        way["column"] = rng.choice(["note", "vector"])
        train, valid, other = (
            with_text_or_embedding(part, way["column"]) for part in (train, valid, other)
        )
    has_classes = "n_classes" in rows or "loss_function" not in params
    labels = draw_labels(rng, rows, choice, may_be_text=has_classes)
    if labels.dtype.kind == "U" and rng.random() < 0.5:  # It numbers the classes in this order.
        params["class_names"] = rng.sample(labels.tolist(), len(labels))
    log, metric = _logger(rng, CAT.ours), CAT.ours.ThresholdMetric(**choice)

    def pool(part):
        return CAT.dataset(part._replace(y=labels[part.y]))

    def estimator(**more):
        model = CAT.estimator(**{"loss_function": "Logloss"} | params | more)
        return cb.CatBoost(model.get_params()) if way["interface"] == "train" else model

    def run():
        return CAT.ours.attach(train_with(metric, log), log)

    def alone(rounds):
        steady = EverBetter(rounds)
        return train_with(steady, steady)

    def train_with(metric, callback):
        start, sets = None, [pool(part) for part in [other] * way.get("more_sets", 0) + [valid]]
        if "start" in way:
            earlier = pool(train if way["start"] == "same rows" else other)
            start = estimator(iterations=3, use_best_model=False).fit(earlier, eval_set=sets)
        model = estimator(iterations=way["rounds"], eval_metric=metric)
        return model.fit(pool(train), eval_set=sets, callbacks=[callback], init_model=start)

    def data():
        return valid.x if valid.offset is None else pool(valid)

    return Trial(CAT.ours, run, log, valid, data, [rows, params, choice, way], alone, tuple(labels))


DRAWS = {"xgboost": draw_xgboost, "lightgbm": draw_lightgbm, "catboost": draw_catboost}
