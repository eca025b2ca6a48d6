"""Where pickles find our classes and functions: in a public module, wherever they are written."""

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


def publish(name: str) -> None:
    """Make the module `name` the home of the classes in its `__all__`."""
    module = sys.modules[name]
    for member in map(vars(module).get, module.__all__):
        if isinstance(member, type):
            member.__module__ = name
    for old in _OLD_MODULES.get(name, ()):
        sys.modules[f"{name}.{old}"] = module
