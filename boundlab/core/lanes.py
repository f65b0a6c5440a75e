"""Vectors of 16 floats for compiled loops, with +, -, * and / between two vectors or a vector and a number.

Numba leaves a short row of numbers scalar. This type is LLVM's own vector, which becomes whatever SIMD the machine
has. Nothing here checks an index, and none of it can be called from Python.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
from numpy.typing import DTypeLike

from boundlab.core.arrays import Array

LANES = 16
_CACHE_LINE = 64
_operation: Callable[..., Callable[..., Any]] = intrinsic  # its callers leave out the first argument


def vectors_for(count: int) -> int:
    return -(-count // LANES)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array that starts on a cache line, so that no vector straddles more lines than it must."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _converted(context: Any, builder: Any, value: Any, kind: Any, wanted: _Vector) -> Any:
    """A number in every lane, or a vector in another precision."""
    target = context.get_value_type(wanted)
    if not isinstance(kind, _Vector):
        first = builder.insert_element(
            target(None), context.cast(builder, value, kind, wanted.dtype), ir.IntType(32)(0)
        )
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
    if kind == wanted:
        return value
    return (builder.fpext if kind.dtype < wanted.dtype else builder.fptrunc)(value, target)


def _widest(kinds: Any) -> _Vector:
    return _Vector(max(kind.dtype for kind in kinds if isinstance(kind, _Vector)))


def _alike(context: Any, builder: Any, values: Any, kinds: Any) -> list[Any]:
    return [_converted(context, builder, *pair, _widest(kinds)) for pair in zip(values, kinds, strict=True)]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, place = signature.args[:2]
    start = context.make_array(array)(context, builder, arguments[0]).data
    vectors = builder.bitcast(start, context.get_value_type(_Vector(array.dtype)).as_pointer())
    return builder.gep(vectors, [context.cast(builder, arguments[1], place, types.intp)])


@_operation
def load(typing: Any, array: Any, place: Any) -> Any:
    """Vector number `place` of a C-contiguous array, whatever its shape."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_Vector(array.dtype)(array, place), generate) if array.layout == "C" else None


@_operation
def store(typing: Any, array: Any, place: Any, value: Any) -> Any:

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _converted(context, builder, arguments[2], value, _Vector(array.dtype))
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    return (types.void(array, place, value), generate) if array.layout == "C" else None


@_operation
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Start to bring that vector into the cache. It may lie outside the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, whole, whole, whole])
        reading, keep_everywhere, data = whole(0), whole(3), whole(1)
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"),
            [address, reading, keep_everywhere, data],
        )

    return types.void(array, place), generate


@_operation
def filled(typing: Any, array: Any, value: Any) -> Any:
    """A number in every lane, in the precision of the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _converted(context, builder, arguments[1], value, signature.return_type)

    return _Vector(array.dtype)(array, value), generate


@_operation
def above(typing: Any, a: Any, b: Any) -> Any:
    """A bit for each lane, the first lane lowest, that says whether a > b."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_ordered(">", *_alike(context, builder, arguments, signature.args))
        return builder.bitcast(flags, ir.IntType(LANES))

    return types.uint16(a, b), generate


@_operation
def choose(typing: Any, bits: Any, a: Any, b: Any) -> Any:
    """a in the lanes whose bit is set, and b in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(flags, *_alike(context, builder, arguments[1:], signature.args[1:]))

    return _widest([a, b])(types.uint16, a, b), generate


@_operation
def larger_size(typing: Any, size: Any, value: Any) -> Any:
    """max(size, |value|) for a size of 0 or more. It compares the bits, by which NaN is larger than everything."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width, vectors = signature.return_type.dtype.bitwidth, _alike(context, builder, arguments, signature.args)
        integers = ir.VectorType(ir.IntType(width), LANES)
        a, b = (builder.bitcast(vector, integers) for vector in vectors)
        b = builder.and_(b, integers([2 ** (width - 1) - 1] * LANES))
        return builder.bitcast(builder.select(builder.icmp_signed(">", a, b), a, b), vectors[0].type)

    return _widest([size, value])(size, value), generate


def _define(symbols: tuple[Callable[..., Any], ...], instruction: str) -> None:
    class Typing(AbstractTemplate):
        def generic(self, kinds: Any, keywords: Any) -> Any:
            return _widest(kinds)(*kinds) if any(isinstance(kind, _Vector) for kind in kinds) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*_alike(context, builder, arguments, signature.args), flags=["contract"])

    for symbol in symbols:
        infer_global(symbol)(Typing)
        for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
            lower_builtin(symbol, *kinds)(generate)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv,), "fdiv")
