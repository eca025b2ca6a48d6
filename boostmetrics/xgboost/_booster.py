"""What can be learnt about a booster through its public interface."""

import json
from typing import Any, NamedTuple

import numpy as np
import xgboost as xgb

from .._types import Array

RECORD_ATTRIBUTE = "boostmetrics"
# Margins are float32 sums, and another device may add the trees in another order.
FINGERPRINT_PRECISION = 1e-5


class Kind(NamedTuple):
    linear: bool
    drops_trees: bool  # DART, which rescales earlier trees in every round.
    n_classes: int

    @property
    def can_be_sliced(self) -> bool:
        return not (self.linear or self.drops_trees)


def kind_of(booster: xgb.Booster) -> Kind:
    learner = json.loads(booster.save_config())["learner"]
    inner = learner["gradient_booster"]
    # Newer releases name DART "gbtree" too, so only its parameters tell.
    dart = inner.get("dart_train_param", {})
    drops = float(dart.get("rate_drop", 0)) > 0 or dart.get("one_drop", "0") not in ("0", "false")
    n_classes = int(learner["learner_model_param"]["num_class"])
    return Kind(inner["name"] == "gblinear", drops, n_classes)


def probe_rows(booster: xgb.Booster) -> xgb.DMatrix:
    """Four made-up rows. Stored fingerprints depend on them, so they belong to the format."""
    rows = np.zeros((4, booster.num_features()), np.float32)
    rows[0], rows[2], rows[3, ::2] = np.nan, 1e9, 1
    return xgb.DMatrix(rows, nthread=1)


def predict_probe(booster: xgb.Booster, probe: xgb.DMatrix, **options: Any) -> Array:
    return booster.predict(probe, validate_features=False, **options).ravel()


def fingerprint(booster: xgb.Booster, probe: xgb.DMatrix, n_rounds: int = 0) -> list[float]:
    """The probe's margins after `n_rounds` rounds (0: all). Every tree adds a leaf to each."""
    margins = predict_probe(booster, probe, output_margin=True, iteration_range=(0, n_rounds))
    return [float(margin) for margin in margins]
