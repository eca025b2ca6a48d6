"""Finding a booster's host, without importing one that the user has not."""

from typing import Any

from .._training.trainer import Trainer


def trainer_of(model: Any) -> Trainer | None:
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(model).__mro__}
    trainer: Any = None
    # The full names, since Python's modulefinder takes "..xgboost" for the host itself.
    if ("xgboost", "XGBClassifier") in kinds:
        from boostmetrics.xgboost import _fit as trainer
    elif ("lightgbm", "LGBMClassifier") in kinds:
        from boostmetrics.lightgbm import _fit as trainer
    elif ("catboost", "CatBoostClassifier") in kinds:
        from boostmetrics.catboost import _fit as trainer
    return trainer  # type: ignore[no-any-return]
