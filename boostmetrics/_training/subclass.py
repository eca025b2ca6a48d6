"""Keeping the attributes that a user's subclass adds."""

import copy
from typing import Any, ClassVar

from .._core.storage import stamp


class Subclassable:
    _OUR_ATTRIBUTES: ClassVar[set[str]]

    def _stamp(self, kind: str, fields: dict[str, Any]) -> dict[str, Any]:
        added = {name: v for name, v in vars(self).items() if name not in self._OUR_ATTRIBUTES}
        return stamp(kind, fields | {"attributes": added})

    def __deepcopy__(self, memo: Any) -> Any:
        twin: Any = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin
