"""Type names that every layer uses."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Label: TypeAlias = Hashable  # Any value that names a class. None stands for no label.
