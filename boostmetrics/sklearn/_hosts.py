"""Finding a booster's host, without importing one that the user has not."""

from typing import Any

from .._serving.host import Host


def host_of(model: Any) -> Host | None:
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(model).__mro__}
    host: Any = None
    # The full names, since Python's modulefinder takes "..xgboost" for the host itself.
    if ("xgboost", "XGBClassifier") in kinds:
        from boostmetrics.xgboost import _host as host
    elif ("lightgbm", "LGBMClassifier") in kinds:
        from boostmetrics.lightgbm import _host as host
    elif ("catboost", "CatBoostClassifier") in kinds:
        from boostmetrics.catboost import _host as host
    return host  # type: ignore[no-any-return]
