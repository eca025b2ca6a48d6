"""Importing a package that boostmetrics does not require."""

import importlib
from typing import Any

_INSTALLED_AS = {"sklearn": "scikit-learn"}


def require(package: str, needed_by: str, extra: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        name = _INSTALLED_AS.get(package, package)
        raise ModuleNotFoundError(
            f"{needed_by} needs {name}. Run `pip install {name}`, or install boostmetrics with its "
            f'"{extra}" extra.',
            name=package,
        ) from error
