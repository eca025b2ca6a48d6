"""What can be learnt about a booster through its public interface."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np
import xgboost as xgb

from .._serving.host import wrong_model_error
from .._training.eval_sets import is_copy

RECORD_ATTRIBUTE = "boostmetrics"


class Kind(NamedTuple):
    linear: bool
    drops_trees: bool  # DART, which rescales earlier trees in every round.
    n_classes: int
    objective: str
    updater: str
    n_metrics: int  # The built-in ones that it logs.

    @property
    def updates_trees(self) -> bool:
        """process_type="update", which the configuration hides. It bars slices part-way."""
        return bool(self.updater) and "grow_" not in self.updater

    @property
    def can_be_sliced(self) -> bool:
        return not (self.linear or self.drops_trees or self.updates_trees)

    @property
    def gives_probabilities(self) -> bool:
        return self.objective in ("binary:logistic", "reg:logistic")

    @property
    def gives_margins(self) -> bool:
        return self.objective == "binary:logitraw"


def booster_of(model: Any) -> xgb.Booster:
    if isinstance(model, xgb.Booster):
        return model
    if not hasattr(model, "get_booster"):  # Spark's models have this too, and no common base.
        raise wrong_model_error("an XGBoost Booster or a fitted estimator", model)
    return cast(xgb.Booster, model.get_booster())


def first(booster: xgb.Booster, n_rounds: int) -> tuple[int, int]:
    """The `iteration_range` of the first rounds. A linear model takes only that of all rounds."""
    return 0, 0 if n_rounds == booster.num_boosted_rounds() else n_rounds


def missing_of(holder: Any) -> float | None:
    """What an estimator or a matrix takes for a missing value, if that is not NaN."""
    missing = getattr(holder, "missing", None)  # On a Spark model, this is only a description.
    return float(missing) if isinstance(missing, Real) and not math.isnan(missing) else None


def kind_of(booster: xgb.Booster) -> Kind:
    learner = json.loads(booster.save_config())["learner"]
    inner = learner["gradient_booster"]
    # Newer releases name DART "gbtree" too, so only its parameters tell.
    dart = inner.get("dart_train_param", {})
    drops = float(dart.get("rate_drop", 0)) > 0 or dart.get("one_drop", "0") not in ("0", "false")
    outputs = (int(learner["learner_model_param"][name]) for name in ("num_class", "num_target"))
    trees = inner.get("gbtree", inner).get("gbtree_train_param", {})
    return Kind(
        inner["name"] == "gblinear",
        drops,
        max(outputs),
        learner["objective"]["name"],
        trees.get("updater", ""),
        len(learner["metrics"]),
    )


def predicts_alike_in_place(booster: xgb.Booster) -> bool:
    """A linear model cannot, and DART rounds otherwise. Categories need the checks of a matrix."""
    if kind_of(booster).linear or "c" in (booster.feature_types or ()):
        return False
    return b"weight_drop" not in booster.save_raw()  # All that shows DART in a loaded model.


def is_training_set(booster: xgb.Booster, rows: xgb.DMatrix, dtrain: xgb.DMatrix) -> bool:
    """Also for a second matrix of the same rows, which has the same labels and scores."""
    if rows is dtrain:
        return True
    if rows.num_row() != dtrain.num_row() or not rows.num_row():
        return False
    scores, trained = (booster.predict(each, validate_features=False) for each in (rows, dtrain))
    return is_copy((rows.get_label(), scores), (dtrain.get_label(), trained))


def has_categories(booster: xgb.Booster) -> bool:
    """Whether it re-codes a frame's categories to those of its training, as from XGBoost 3.1."""
    if "c" not in (booster.feature_types or ()):  # A linear model would raise if it were asked.
        return False
    return hasattr(booster, "get_categories") and not booster.get_categories().empty()


def threads_of(booster: xgb.Booster) -> int:
    """No matrix inherits them. In a forked process, using more than the user asked for can hang."""
    return int(json.loads(booster.save_config())["learner"]["generic_param"]["nthread"])


def empty_like(booster: xgb.Booster) -> xgb.Booster:
    """One to load a model into, on as many threads as `booster` has."""
    row = xgb.DMatrix(np.zeros((1, booster.num_features())), nthread=1)
    empty = xgb.Booster({"nthread": threads_of(booster)}, [row])
    empty.save_config()  # Older releases apply the parameter only now. That needs the row.
    return empty


class Snapshot(NamedTuple):
    """A booster as it was. Making a copy during its training would reseed that on old releases."""

    model: bytearray
    config: str

    @classmethod
    def of(cls, booster: xgb.Booster) -> "Snapshot":
        return cls(booster.save_raw(), booster.save_config())


def copy_of(booster: xgb.Booster, snapshot: Snapshot | None = None) -> xgb.Booster:
    """It has no cached scores. `Booster.copy` would load the trees on all cores."""
    model, config = snapshot or Snapshot.of(booster)
    twin = empty_like(booster)
    twin.load_model(model)
    twin.load_config(config)
    return twin


def first_rounds(booster: xgb.Booster, n_rounds: int) -> xgb.Booster:
    return restore_categories(booster[:n_rounds], booster)


def restore_categories(part: xgb.Booster, whole: xgb.Booster) -> xgb.Booster:
    """Give a slice back the categories that XGBoost 3.1.0 to 3.4.0 leave out of it."""
    if has_categories(whole) and not has_categories(part):
        model = model_of(part)
        forest_of(model)["cats"] = forest_of(model_of(whole))["cats"]
        config = part.save_config()  # Loading a model resets the training's parameters.
        load_into(part, model)
        part.load_config(config)
    return part


def model_of(booster: xgb.Booster) -> Any:
    return json.loads(booster.save_raw("json"))


def load_into(target: Any, model: Any) -> None:
    """The reverse of `model_of`, for a booster or an estimator."""
    target.load_model(bytearray(json.dumps(model, ensure_ascii=False), "utf-8"))


def forest_of(model: Any) -> Any:
    inner = model["learner"]["gradient_booster"]
    return inner.get("gbtree", inner)["model"]


def numeric_splits(trees: list[Any]) -> Iterator[tuple[int, float]]:
    """The column and the value of each."""
    for tree in trees:
        values = np.array(tree["split_conditions"], np.float32).tolist()
        nodes = tree["left_children"], tree["split_type"], tree["split_indices"], values
        for child, is_categorical, column, value in zip(*nodes, strict=False):
            if child != -1 and not is_categorical:
                yield column, value


def is_estimator(model: Any) -> bool:
    """`xgboost.sklearn` imports scikit-learn, which a program with only boosters is spared."""
    if isinstance(model, xgb.Booster):
        return False
    from xgboost.sklearn import XGBModel

    return isinstance(model, XGBModel)


def matrix_for(model: Any, data: Any, missing: float | None = None) -> xgb.DMatrix:
    """`data` as `model`, a booster or an estimator, reads it."""
    if not is_estimator(model):
        n_threads = threads_of(booster_of(model))
        return xgb.DMatrix(data, enable_categorical=True, missing=missing, nthread=n_threads)
    options: Any = {"feature_types": model.feature_types, "nthread": model.n_jobs}
    missing = model.missing if missing is None else missing
    return xgb.DMatrix(data, enable_categorical=True, missing=missing, **options)


def probe_rows(n_features: int) -> xgb.DMatrix:
    """Four made-up rows. Stored fingerprints depend on them, so they belong to the format."""
    rows = np.zeros((4, n_features), np.float32)
    rows[0], rows[2], rows[3, ::2] = np.nan, 1e9, 1
    return xgb.DMatrix(rows, nthread=1)


_shared_probe = lru_cache(maxsize=8)(probe_rows)


def current_fingerprint(
    booster: xgb.Booster, n_rounds: int, rows: Sequence[int] = (0, 1, 2, 3)
) -> list[float]:
    """For a finished model. It must not answer from its cache, so the probe is a new copy."""
    probe = _shared_probe(booster.num_features()).slice([*rows])
    return margins_of(booster, probe, first(booster, n_rounds))


def margins_of(
    booster: xgb.Booster, probe: xgb.DMatrix, rounds: tuple[int, int] = (0, 0)
) -> list[float]:
    """The fingerprint, since every tree adds a leaf to each of the probe's rows."""
    margins = booster.predict(
        probe, validate_features=False, output_margin=True, iteration_range=rounds
    )
    return [*map(float, margins.ravel())]


def softmax_error() -> ValueError:
    return ValueError(
        "The multiclass model gives class numbers, as multi:softmax does, and thresholds need "
        'probabilities. Train with objective="multi:softprob".'
    )
