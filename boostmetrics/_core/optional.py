"""Importing a package that boostmetrics does not require."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_INSTALLED_AS = {"sklearn": "scikit-learn"}


@contextmanager
def needing(package: str, needed_by: str, extra: str) -> Iterator[None]:
    """Goes around a plain import statement, which is all that tools like PyInstaller find."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        name = _INSTALLED_AS.get(package, package)
        raise ModuleNotFoundError(
            f"{needed_by} needs {name}. Run `pip install {name}`, or install boostmetrics with its "
            f'"{extra}" extra.',
            name=package,
        ) from error


def frame_of(data: Any, **options: Any) -> Any:
    with needing("pandas", "to_frame", "all"):
        import pandas
    return pandas.DataFrame(data, **options)
