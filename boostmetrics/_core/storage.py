"""What all stored formats share: a name, a version, and floats that survive strict JSON."""

import copy
import json
import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, TypeVar

# The newest version of each format. This release reads every earlier one too.
VERSIONS = {
    "point": 2,
    "multiclass_point": 1,
    "rounds": 3,
    "evaluation": 1,
    "comparison": 1,
    "curve": 2,
    "assessment": 2,
    "metric": 3,
    "logger": 3,
    "classifier": 2,
    "scorer": 1,
}
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_LONGEST_QUOTE = 200


def stamp(kind: str, fields: dict[str, Any], version: int | None = None) -> dict[str, Any]:
    """Pass an earlier `version` if that can hold the fields, so that earlier releases read them."""
    return {"format": f"boostmetrics.{kind}", "version": version or VERSIONS[kind], **fields}


Self = TypeVar("Self", bound="Subclassable")


class Subclassable:
    """Copies and pickles keep the attributes that a user's subclass adds to a stored format."""

    _OUR_ATTRIBUTES: ClassVar[set[str]]

    def _added(self) -> dict[str, Any]:
        return {name: v for name, v in vars(self).items() if name not in self._OUR_ATTRIBUTES}

    def _stamp(self, kind: str, fields: dict[str, Any], version: int = 2) -> dict[str, Any]:
        added = {}
        for name, value in self._added().items():
            # An open file or a lock must not keep a whole model from being pickled.
            with suppress(AttributeError, RecursionError, TypeError, pickle.PicklingError):
                added[name] = pickle.dumps(value) and value
        return (
            stamp(kind, fields | {"attributes": added}) if added else stamp(kind, fields, version)
        )

    def __deepcopy__(self: Self, memo: dict[int, Any]) -> Self:
        twin: Any = object.__new__(type(self))
        memo[id(self)] = twin
        vars(twin).update(self._added())  # What cannot be copied is shared.
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin  # type: ignore[no-any-return]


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
