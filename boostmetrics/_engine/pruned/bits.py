"""Operations on bits, and on 64 rows at once, which numba lacks or does not vectorise.

Each is a plain function for Python, and a few generic LLVM instructions for kernels, which LLVM
lowers for whatever processor runs them. A mask is a uint64 with one bit for each of 64 rows.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from ..._types import Array
from .jit import F, helper
from .tuning import BATCH

WIDTH = 64


def _compiled_as(typer: Callable[..., Any], emit: Callable[..., Any]) -> Callable[[F], F]:
    """`typer` gives the result's type, and `emit` writes the instructions."""

    def register(function: F) -> F:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, numba.types.VarArg(numba.types.Any))(emit)
        return function

    return register


def _reinterpreter(source: str, target: str) -> Any:
    """A function that reads the bits of a `source` number as a `target`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], signature.args[0], getattr(numba, source))
        return builder.bitcast(value, context.get_value_type(signature.return_type))

    register = _compiled_as(lambda value: getattr(numba, target), emit)
    return register(lambda value: np.asarray(value, dtype=source).view(target)[()])


float32_bits = _reinterpreter("float32", "int32")
float64_bits = _reinterpreter("float64", "int64")
float64_from_bits = _reinterpreter("int64", "float64")


@_compiled_as(lambda mask: numba.int64, lambda _c, builder, _s, masks: builder.ctpop(masks[0]))
def count_rows(mask: Any) -> int:
    return int(mask).bit_count()


@helper
def append_rows(mask: Any, start: int, positions: Array, count: int) -> int:
    """Add the mask's rows to the first `count` of `positions`, and return the new count.

    They are written four at a time, needed or not, so that the loop's end is predictable.
    """
    at, end = np.uint64(count), count + count_rows(mask)
    while True:
        for _ in range(4):
            positions[at] = start + count_rows(~mask & (mask - np.uint64(1)))
            at, mask = at + np.uint64(1), mask & (mask - np.uint64(1))
        if not mask:
            return end


@helper
def is_due(count: int, start: int, n_rows: int) -> bool:
    """Whether the appended rows must be handled now: room is short, or no more will come."""
    return count > BATCH - 2 * WIDTH or start + WIDTH >= n_rows


@helper
def rows_from(start: int, n_rows: int) -> Any:
    """The mask of those of the 64 rows from `start` that exist."""
    return ~np.uint64(0) >> np.uint64(WIDTH - (n_rows - start) if n_rows - start < WIDTH else 0)


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The 64 elements of the array `arguments[0]` from `arguments[1]`, with 0 beyond its end."""
    array, start = (
        context.make_array(signature.args[0])(context, builder, arguments[0]),
        arguments[1],
    )
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), WIDTH)
    source, n_left = builder.gep(array.data, [start]), builder.sub(array.nitems, start)
    is_short = builder.icmp_signed("<", n_left, n_left.type(WIDTH))
    padded = cgutils.alloca_once(builder, vector)
    with builder.if_then(is_short, likely=False):
        builder.store(vector(None), padded)
        cgutils.raw_memcpy(builder, padded, source, n_left, array.itemsize)
    address = builder.select(is_short, padded, builder.bitcast(source, vector.as_pointer()))
    return builder.load(address, align=1)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    indices = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
    return builder.shuffle_vector(vector, vector, indices)


def _comparison(operator: str, compare: Callable[[Any, Any], Array]) -> Any:
    """A function (array, start, value) that gives the mask of `array[row] operator value`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, dtype = _load(context, builder, signature, arguments), signature.args[0].dtype
        value = context.cast(builder, arguments[2], signature.args[2], dtype)
        values = builder.insert_element(vector.type(None), value, ir.IntType(32)(0))
        instruction = builder.fcmp_ordered if dtype in types.real_domain else builder.icmp_signed
        results = instruction(operator, vector, _pick(builder, values, [0] * WIDTH))
        return builder.bitcast(results, ir.IntType(WIDTH))

    @_compiled_as(lambda array, start, value: numba.uint64, emit)
    def mask(array: Array, start: int, value: Any) -> Any:
        hits = np.flatnonzero(compare(array[start : start + WIDTH], array.dtype.type(value)))
        return np.uint64(sum(1 << int(row) for row in hits))

    return mask


rows_at_least, rows_equal = _comparison(">=", np.greater_equal), _comparison("==", np.equal)


def _emit_sum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = _load(context, builder, signature, arguments)
    chosen = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), WIDTH))
    terms = builder.select(chosen, vector, vector.type(None))
    if signature.args[0].dtype == numba.float32:
        terms = builder.fpext(terms, ir.VectorType(ir.DoubleType(), WIDTH))
    while (half := terms.type.count // 2) > 0:
        halves = (_pick(builder, terms, range(start, start + half)) for start in (0, half))
        terms = builder.fadd(*halves)
    return builder.extract_element(terms, ir.IntType(32)(0))


@_compiled_as(lambda array, start, mask: numba.float64, _emit_sum)
def sum_rows(array: Array, start: int, mask: Any) -> float:
    """The float64 sum of the masked rows. They are added in pairs, so it is rounded six times."""
    rows = [start + row for row in range(WIDTH) if int(mask) >> row & 1]
    return float(array[rows].sum(dtype=np.float64))
