"""What all stored formats share: a name, a version, and floats that survive strict JSON."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

VERSION = 1


def stamp(kind: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {"format": f"boostmetrics.{kind}", "version": VERSION, **fields}


@contextmanager
def reading(kind: str, stored: Any) -> Iterator[dict[str, Any]]:
    """Yield the fields of JSON text or plain data, and report any fault in them as damage."""
    try:
        fields = json.loads(stored) if isinstance(stored, str | bytes) else stored
        if fields["format"] != f"boostmetrics.{kind}":
            raise ValueError(f"its format is {fields['format']!r}")
        version = fields["version"]
        if type(version) is not int or version < 1:
            raise ValueError(f"its version is {version!r}")
        if version <= VERSION:
            yield fields
            return
    except (KeyError, IndexError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(
            f"This is not boostmetrics.{kind} data, or it is damaged: {cause}. "
            "Pass the unedited content of what was saved."
        ) from error
    raise ValueError(
        f"This boostmetrics.{kind} data has format version {version}, which is newer than this "
        f"release reads ({VERSION}). Upgrade boostmetrics."
    )


def write_number(value: float) -> float | str:
    """JSON has no infinities, so they are spelled as text."""
    return str(float(value)) if math.isinf(value) else value


def read_number(stored: object) -> float:
    if stored in ("inf", "-inf"):
        return float(str(stored))
    if isinstance(stored, bool) or not isinstance(stored, int | float) or math.isnan(stored):
        raise ValueError(f"{stored!r} is not a number")
    return stored
