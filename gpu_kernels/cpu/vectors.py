"""SIMD vectors as values in Numba code.

Numba's loops do not vectorise across a register tile, so kernels name their vectors. LLVM splits
a wide vector over as many registers as it takes, on any processor. Arrays are C-contiguous and
indexed flat, without bounds checks.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from mastaba.gpu_kernels.loops import CACHE_LINE, gap_to_line

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
TILE_BYTES = 256 if "+avx512f" in _FEATURES else 64
"""The width of a vector of which six, and their operands, fit the registers."""

CACHED_BYTES = 1 << 14
"""Of operands that should stay in the first cache, while results stream through it."""

_INDEX = ir.IntType(32)


def aligned(shape: tuple[int, ...], dtype: type[np.number]) -> np.ndarray:
    """An empty array that starts a cache line: a load across two lines costs twice as much."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, gap_to_line(memory))


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    pointer = context.get_value_type(kind).as_pointer()
    return builder.bitcast(builder.gep(array.data, [values[1]]), pointer)


def _splat(builder: Any, scalar: Any, lanes: int) -> Any:
    empty = ir.VectorType(scalar.type, lanes)(ir.Undefined)
    first = builder.insert_element(empty, scalar, _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, lanes)(None))


def _lanes(builder: Any, x: Any, y: Any, first: int, count: int) -> Any:
    picks = ir.VectorType(_INDEX, count)(list(range(first, first + count)))
    return builder.shuffle_vector(x, y, picks)


def _minimum(builder: Any, dtype: Any, x: Any, y: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.select(builder.fcmp_ordered("<", x, y), x, y)
    return builder.select(builder.icmp_unsigned("<", x, y), x, y)  # integers are never negative


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, vector), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def word(typing: Any, array: Any, start: Any) -> Any:
    """The eight bytes from a place, as one number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, types.uint64)
        return builder.load(address, align=1)

    return types.uint64(array, types.intp), emit


@intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Ask for a cache line ahead of its use. The place may be past the array's end."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, Vector(array.dtype, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read_data_soon = map(_INDEX, (0, 2, 1))
        builder.call(call, [builder.bitcast(address, cgutils.voidptr_t), *to_read_data_soon])

    return types.none(array, types.intp), emit


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """LLVM's intrinsic of that name, for the type of the first value."""
    vector = values[0].type
    kind = ir.FunctionType(result, [value.type for value in values])
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    return types.none(array, types.intp, Vector(array.dtype, vector.lanes)), emit


@intrinsic
def store_some(typing: Any, array: Any, start: Any, vector: Any, count: Any) -> Any:
    """Write no more than the first `count` lanes, narrowed to the array's floating-point type."""
    stored = Vector(array.dtype, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value, count = values[2:]
        if vector != stored:
            value = builder.fptrunc(value, context.get_value_type(stored))
        address = _address(context, builder, signature, values, stored)
        fits = builder.icmp_signed(">=", count, count.type(vector.lanes))
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                builder.store(value, address, align=1)
            with part:
                spare = cgutils.alloca_once(builder, value.type)
                builder.store(value, spare)
                cgutils.raw_memcpy(builder, address, spare, count, array.dtype.bitwidth // 8)

    return types.none(array, types.intp, vector, types.intp), emit


@intrinsic
def splat(typing: Any, scalar: Any, like: Any) -> Any:
    """A vector of the type of `like`, with the scalar in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _splat(builder, values[0], like.lanes)

    return like(like.dtype, like), emit


@intrinsic
def as_floats(typing: Any, vector: Any) -> Any:
    if isinstance(vector.dtype, types.Float):
        return vector(vector), lambda context, builder, signature, values: values[0]
    floats = Vector(types.float32, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(floats))

    return floats(vector), emit


@intrinsic
def minimum(typing: Any, x: Any, y: Any) -> Any:
    return x(x, x), lambda context, builder, signature, values: _minimum(builder, x.dtype, *values)


def _folded(builder: Any, rest: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while half := rest.type.count // 2:
        rest = combine(*(_lanes(builder, rest, rest, first, half) for first in (0, half)))
    return builder.extract_element(rest, _INDEX(0))


@intrinsic
def lowest(typing: Any, vector: Any) -> Any:
    """The least of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _folded(builder, values[0], partial(_minimum, builder, vector.dtype))

    return vector.dtype(vector), emit


@intrinsic
def total(typing: Any, floats: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _folded(builder, values[0], builder.fadd)

    return floats.dtype(floats), emit


@intrinsic
def gather(typing: Any, array: Any, start: Any, places: Any) -> Any:
    """`array[start + place]` for the place in each lane."""
    vector = Vector(array.dtype, places.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        first, found = builder.gep(data, [values[1]]), context.get_value_type(vector)(ir.Undefined)
        for lane in map(_INDEX, range(places.lanes)):
            value = builder.load(builder.gep(first, [builder.extract_element(values[2], lane)]))
            found = builder.insert_element(found, value, lane)
        return found

    return vector(array, types.intp, places), emit


@intrinsic
def pick(typing: Any, table: Any, places: Any) -> Any:
    """The lanes of `table` that the low bits of each place name: a shuffle, if it is a register."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low = builder.and_(values[1], values[1].type([table.lanes - 1] * places.lanes))
        parts = []
        for first in range(0, places.lanes, table.lanes):
            own, part = _lanes(builder, low, low, first, table.lanes), values[0]
            for lane in map(_INDEX, range(table.lanes)):
                value = builder.extract_element(values[0], builder.extract_element(own, lane))
                part = builder.insert_element(part, value, lane)
            parts.append(part)
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_lanes(builder, x, y, 0, 2 * x.type.count) for x, y in pairs]
        return parts[0]

    return Vector(table.dtype, places.lanes)(table, places), emit


@intrinsic
def reinterpreted(typing: Any, vector: Any) -> Any:
    """The bits of float32 lanes as int32, or the reverse."""
    other = Vector(types.int32 if vector.dtype == types.float32 else types.float32, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(other))

    return other(vector), emit


def _choice(comparison: str) -> Any:
    @intrinsic
    def choose(typing: Any, x: Any, y: Any, yes: Any, no: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            is_float = isinstance(x.dtype, types.Float)
            compare = builder.fcmp_ordered if is_float else builder.icmp_signed
            return builder.select(compare(comparison, *values[:2]), *values[2:])

        return yes(x, x, yes, yes), emit

    return choose


if_less, if_equal = _choice("<"), _choice("==")
"""Lane by lane, the third argument where the first two compare so, and elsewhere the fourth."""


@intrinsic
def magnitude(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(vector.dtype, types.Float):
            return _call(builder, "fabs", values[0].type, *values)
        return _call(builder, "abs", values[0].type, *values, cgutils.false_bit)

    return vector(vector), emit


@intrinsic
def bit_counts(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "ctpop", values[0].type, *values)

    return vector(vector), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, x: Any, y: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if isinstance(x.dtype, types.Float):
                return getattr(builder, f"f{instruction}")(*values, flags=["contract"])
            return getattr(builder, instruction)(*values)

        return x(x, x), emit

    @overload(operation, strict=False)
    def on_vectors(x: Any, y: Any) -> Any:
        if isinstance(x, Vector) and isinstance(y, types.Number):
            return lambda x, y: apply(x, splat(y, x))
        return (lambda x, y: apply(x, y)) if isinstance(x, Vector) else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.truediv, "div")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "ashr")
