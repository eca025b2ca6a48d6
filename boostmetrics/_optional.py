"""Importing a package that boostmetrics does not require."""

import importlib
from typing import Any


def require(package: str, needed_by: str, extra: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise ModuleNotFoundError(
            f"{needed_by} needs {package}. Run `pip install {package}`, or install boostmetrics "
            f'with its "{extra}" extra.',
            name=package,
        ) from error
