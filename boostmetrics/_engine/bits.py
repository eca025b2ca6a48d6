"""Bit operations that numba lacks or is slow to compile.

Each is a generic LLVM instruction, which is lowered for whatever processor runs it.
"""

from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.extending import lower_builtin, type_callable


def _reinterpreter(source: str, target: str) -> Any:
    """A function that reads the bits of a `source` number as a `target`, compiled or not."""

    def reinterpret(value: Any) -> Any:
        return np.asarray(value, dtype=source).view(target)[()]

    source_type, target_type = getattr(numba, source), getattr(numba, target)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], signature.args[0], source_type)
        return builder.bitcast(value, context.get_value_type(target_type))

    type_callable(reinterpret)(lambda context: lambda value: target_type)
    lower_builtin(reinterpret, types.Number)(emit)
    return reinterpret


float32_bits = _reinterpreter("float32", "int32")
float64_bits = _reinterpreter("float64", "int64")
float32_from_bits = _reinterpreter("int32", "float32")
float64_from_bits = _reinterpreter("int64", "float64")


def trailing_zeros(word: Any) -> Any:
    """The position of the lowest set bit of a uint64."""
    return np.uint64((int(word) & -int(word)).bit_length() - 1)


def _emit_trailing_zeros(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))


type_callable(trailing_zeros)(lambda context: lambda word: numba.uint64)
lower_builtin(trailing_zeros, numba.uint64)(_emit_trailing_zeros)


def add_in_any_order(total: float, value: float) -> float:
    """A float64 addition that may be regrouped with others of its kind, so that a sum vectorises.

    Unlike `fastmath`, it assumes nothing about the values, and frees no other operation.
    """
    return total + value


def _emit_add_in_any_order(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.fadd(*arguments, flags=("reassoc",))


type_callable(add_in_any_order)(lambda context: lambda total, value: numba.float64)
lower_builtin(add_in_any_order, numba.float64, numba.float64)(_emit_add_in_any_order)
