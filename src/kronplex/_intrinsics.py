"""Everything that reaches below Numba's stable interface: vector instructions, and pointers.

Recheck this file, and no other, before raising the bound on Numba's version.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT, LANES)


class _Vector(types.Type):  # type: ignore[misc]
    """Eight float32 numbers in one register."""


VECTOR = _Vector("Lanes")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _INTS(order))


def _spread(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == VECTOR:
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(_FLOATS(None), number, _INT(0)), [0] * LANES)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    index = [
        context.cast(builder, value, part, types.intp)
        for value, part in zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1])  # noqa: B905
    ]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


def _load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return (VECTOR(array, index), generate) if array.dtype == types.float32 else None


def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, index, VECTOR), generate) if array.dtype == types.float32 else None


def _add_to(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        wide = ir.VectorType(ir.DoubleType(), LANES)
        address = builder.bitcast(_address(context, builder, signature, values), wide.as_pointer())
        summed = builder.fadd(builder.load(address, align=8), builder.fpext(values[2], wide))
        builder.store(summed, address, align=8)

    return (types.void(array, index, VECTOR), generate) if array.dtype == types.float64 else None


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, _INT(0), _INT(3), _INT(1)])  # read, keep, data

    return types.void(array, index), generate


def _lanewise(operation: Callable[..., Any]) -> Any:
    """The code of an operation on vectors, whose arguments may also be numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = zip(signature.args, values, strict=True)
        return operation(builder, *(_spread(context, builder, *each) for each in arguments))

    return generate


def _unary(operation: Callable[..., Any], result: Any = VECTOR) -> Any:
    return intrinsic(lambda typing, value: (result(value), _lanewise(operation)))


def _binary(operation: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, left, right: (VECTOR(left, right), _lanewise(operation)))


def _define_operator(function: Any, operation: Callable[..., Any]) -> None:
    """Give an operator a meaning where one side is a vector. Other types never reach this code."""
    type_callable(function)(lambda _: lambda a, b: VECTOR if VECTOR in (a, b) else None)
    for kinds in ((VECTOR, VECTOR), (VECTOR, types.Number), (types.Number, VECTOR)):
        lower_builtin(function, *kinds)(_lanewise(operation))


def _arithmetic(name: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: getattr(builder, name)(left, right, flags=["contract"])


def _choice(relation: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(relation, a, b), a, b)


def _across(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def fold(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = _shuffled(builder, vector, [lane ^ distance for lane in range(LANES)])
            vector = operation(builder, vector, partners)
        return builder.extract_element(vector, _INT(0))

    return _unary(fold, types.float32)


def _with_partner(distance: int) -> Any:
    order = [lane ^ distance for lane in range(LANES)]
    return _unary(lambda builder, vector: builder.fadd(vector, _shuffled(builder, vector, order)))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INTS), _INTS(127))
    return builder.bitcast(builder.shl(biased, _INTS(23)), _FLOATS)


def _exponent(builder: Any, value: Any) -> Any:
    biased = builder.lshr(builder.bitcast(value, _INTS), _INTS(23))
    return builder.sitofp(builder.sub(biased, _INTS(127)), _FLOATS)


load, store, add_to, prefetch = map(intrinsic, (_load, _store, _add_to, _prefetch))
spread = _unary(lambda builder, vector: vector)
total, largest = _across(_arithmetic("fadd")), _across(_choice(">"))
plus_next, plus_second, plus_fourth = map(_with_partner, (1, 2, 4))
maximum, minimum = _binary(_choice(">")), _binary(_choice("<"))
two_to_the, floor_log2 = _unary(_power_of_two), _unary(_exponent)
truncated = _unary(lambda builder, vector: builder.sitofp(builder.fptosi(vector, _INTS), _FLOATS))
for _name in ("add", "sub", "mul"):
    _define_operator(getattr(operator, _name), _arithmetic("f" + _name))
    _define_operator(getattr(operator, "i" + _name), _arithmetic("f" + _name))
_define_operator(operator.truediv, _arithmetic("fdiv"))


@intrinsic  # type: ignore[untyped-decorator]
def pointer_to(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = cgutils.alloca_once_value(builder, values[0])
        return builder.bitcast(pointer, context.get_value_type(signature.return_type))

    return types.CPointer(value)(value), generate


@intrinsic  # type: ignore[untyped-decorator]
def pointed_at(typing: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = context.get_value_type(pointer.dtype).as_pointer()
        value = builder.load(builder.bitcast(values[0], stored))
        return imputils.impl_ret_borrowed(context, builder, pointer.dtype, value)

    return pointer.dtype(pointer), generate
