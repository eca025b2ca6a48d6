"""What all stored formats share: a name, a version, and floats that survive strict JSON."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager

from .migrations import STEPS, Fields

_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_LONGEST_QUOTE = 200
_POINTS = {"point": "OperatingPoint", "multiclass_point": "MulticlassPoint"}


def stamp(kind: str, fields: Fields) -> Fields:
    return {"format": f"boostmetrics.{kind}", "version": len(STEPS[kind]) + 1, **fields}


@contextmanager
def reading(kind: str, stored: str | bytes | Fields) -> Iterator[Fields]:
    """Yield the fields in the newest version, and report any fault in them as damage."""
    newest = len(STEPS[kind]) + 1
    try:
        fields = json.loads(stored) if isinstance(stored, str | bytes) else stored
        found, version = fields["format"].removeprefix("boostmetrics."), fields["version"]
        if found != kind and not {found, kind} <= _POINTS.keys():
            raise ValueError(f"its format is {fields['format']!r}")
        if type(version) is not int or version < 1:
            raise ValueError(f"its version is {version!r}")
        if found == kind and version <= newest:
            for step in STEPS[kind][version - 1 :]:
                fields = step(fields)
            yield fields
            return
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(
            f"This is not boostmetrics.{kind} data, or it is damaged: {_start_of(cause)}. "
            "Pass the unedited content of what was saved."
        ) from error
    if found != kind:
        raise ValueError(f"This is the other kind of point. Call {_POINTS[found]}.from_json.")
    raise ValueError(
        f"This boostmetrics.{kind} data has format version {_start_of(version)}, which is newer "
        f"than this release reads ({newest}). Upgrade boostmetrics."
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


def read_flag(fields: Fields, name: str) -> bool:
    if type(flag := fields[name]) is not bool:
        raise ValueError(f"its {name} is not true or false")
    return flag
