"""What all stored formats share: a name, a version, and floats that survive strict JSON."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# The version of each format that this release writes. It reads every earlier one too.
VERSIONS = {
    "point": 2,
    "rounds": 2,
    "curve": 2,
    "assessment": 2,
    "metric": 2,
    "logger": 2,
    "classifier": 1,
    "scorer": 1,
}
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_LONGEST_QUOTE = 200


def stamp(kind: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {"format": f"boostmetrics.{kind}", "version": VERSIONS[kind], **fields}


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
        if version <= VERSIONS[kind]:
            yield fields
            return
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(
            f"This is not boostmetrics.{kind} data, or it is damaged: {_start_of(cause)}. "
            "Pass the unedited content of what was saved."
        ) from error
    raise ValueError(
        f"This boostmetrics.{kind} data has format version {_start_of(version)}, which is newer "
        f"than this release reads ({VERSIONS[kind]}). Upgrade boostmetrics."
    )


def _start_of(value: object) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def write_number(value: float) -> float | str:
    """JSON has no infinities, so they are spelled as text."""
    return str(float(value)) if math.isinf(value) else value


def read_number(stored: object) -> float:
    if stored in ("inf", "-inf"):
        return float(str(stored))
    if isinstance(stored, bool) or not isinstance(stored, int | float) or math.isnan(stored):
        raise ValueError(f"{stored!r} is not a number")
    return stored
