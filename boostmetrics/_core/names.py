"""A pickle names the module in which a class was written, so a class that moves is listed here."""

import sys

# For each public module, the private ones that released pickles name in its place and that no
# longer exist.
_OLD_MODULES = {
    "boostmetrics": (
        "_assessment",
        "_class_thresholds",
        "_curve",
        "_multiclass_point",
        "_objectives",
        "_point",
        "_threshold",
    ),
    "boostmetrics.xgboost": ("_bake", "_model"),
    "boostmetrics.lightgbm": ("_bake", "_model"),
    "boostmetrics.catboost": ("_bake", "_model"),
}


def serve_old_pickles(name: str) -> None:
    """Let the public module `name` stand in for its private ones that are gone."""
    for old in _OLD_MODULES[name]:
        sys.modules[f"{name}.{old}"] = sys.modules[name]
