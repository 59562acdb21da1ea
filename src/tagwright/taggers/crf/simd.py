"""Eight numbers at a time, for kernels.

Rows of label scores are too short for the compiler's own vectoriser, so kernels name the vector operations.
LLVM lowers them for whatever processor it finds. Positions count elements from the start of a C-ordered
array, whatever its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 8
_CACHE_LINE = 64
_I32 = ir.IntType(32)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """A matrix that starts on a cache line, so that no vector in it straddles two."""
    size = rows * columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(rows, columns)


class _Vector(types.Type):  # type: ignore[misc]
    """Eight float32, or eight int32."""

    def __init__(self, scalar: Any) -> None:
        self.real = isinstance(scalar, types.Float)
        self.scalar = types.float32 if self.real else types.int32
        self.llvm = ir.VectorType(ir.FloatType() if self.real else _I32, LANES)
        super().__init__(f"Vector({self.scalar})")


register_model(_Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.llvm))


def _operation(result_type: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(context, builder, argument types, *values)`."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(context, builder, signature.args, *values)

        def one(_: Any, a: Any) -> Any:
            return result_type(a)(a), generate

        def two(_: Any, a: Any, b: Any) -> Any:
            return result_type(a)(a, b), generate

        def three(_: Any, a: Any, b: Any, c: Any) -> Any:
            return result_type(a)(a, b, c), generate

        return intrinsic((one, two, three)[emit.__code__.co_argcount - 4])

    return define


def _address(context: Any, builder: Any, kinds: Any, array: Any, position: Any, pointee: Any) -> Any:
    data = context.make_array(kinds[0])(context, builder, array).data
    index = context.cast(builder, position, kinds[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _stored(context: Any, array: Any) -> Any:
    return ir.VectorType(context.get_data_type(array.dtype), LANES)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    scalar = context.cast(builder, value, kind, vector.scalar)
    first = builder.insert_element(ir.Constant(vector.llvm, None), scalar, _I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, LANES), None))


def _compare(builder: Any, sign: str, kind: _Vector, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if kind.real else builder.icmp_signed)(sign, left, right)


def _larger(builder: Any, kind: _Vector, left: Any, right: Any) -> Any:
    return builder.select(_compare(builder, ">", kind, left, right), left, right)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Reduce in a fixed order, so that sums of floats are the same on every processor."""
    for distance in (4, 2, 1):
        swap = ir.Constant(ir.VectorType(_I32, LANES), [lane ^ distance for lane in range(LANES)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, swap))
    return builder.extract_element(vector, _I32(0))


@_operation(lambda array: _Vector(array.dtype))
def load(context: Any, builder: Any, kinds: Any, array: Any, position: Any) -> Any:
    """Eight elements. Narrow integers are widened."""
    vector = builder.load(
        _address(context, builder, kinds, array, position, _stored(context, kinds[0])), align=1
    )
    return vector if kinds[0].dtype.bitwidth == 32 else builder.sext(vector, _Vector(types.int32).llvm)


@_operation(lambda array: types.void)
def store(context: Any, builder: Any, kinds: Any, array: Any, position: Any, vector: Any) -> Any:
    stored = _stored(context, kinds[0])
    narrow = vector if kinds[0].dtype.bitwidth == 32 else builder.trunc(vector, stored)
    builder.store(narrow, _address(context, builder, kinds, array, position, stored), align=1)
    return context.get_dummy_value()


@_operation(lambda array: types.uint64)
def load_bytes(context: Any, builder: Any, kinds: Any, array: Any, position: Any) -> Any:
    """Eight bytes as one number."""
    return builder.load(_address(context, builder, kinds, array, position, ir.IntType(64)), align=1)


@_operation(lambda array: types.void)
def prefetch(context: Any, builder: Any, kinds: Any, array: Any, position: Any) -> Any:
    address = _address(context, builder, kinds, array, position, ir.IntType(8))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))
    return context.get_dummy_value()


@_operation(_Vector)
def spread(context: Any, builder: Any, kinds: Any, value: Any) -> Any:
    """One number in every lane."""
    return _spread(context, builder, value, kinds[0], _Vector(kinds[0]))


@_operation(lambda vector: vector)
def larger(context: Any, builder: Any, kinds: Any, left: Any, right: Any) -> Any:
    return _larger(builder, kinds[0], left, _spread(context, builder, right, kinds[1], kinds[0]))


@_operation(lambda vector: vector.scalar)
def largest(context: Any, builder: Any, kinds: Any, vector: Any) -> Any:
    return _fold(builder, vector, lambda left, right: _larger(builder, kinds[0], left, right))


@_operation(lambda vector: vector.scalar)
def total(context: Any, builder: Any, kinds: Any, vector: Any) -> Any:
    return _fold(builder, vector, builder.fadd if kinds[0].real else builder.add)


@_operation(lambda vector: types.int64)
def lanes_at_least(context: Any, builder: Any, kinds: Any, vector: Any, limit: Any) -> Any:
    """A bit for each lane that reaches the limit."""
    reached = _compare(builder, ">=", kinds[0], vector, _spread(context, builder, limit, kinds[1], kinds[0]))
    return builder.zext(builder.bitcast(reached, ir.IntType(LANES)), ir.IntType(64))


@_operation(lambda bits: types.int64)
def lowest_bit(context: Any, builder: Any, kinds: Any, bits: Any) -> Any:
    """The place of the lowest set bit of 64."""
    return builder.cttz(bits, ir.IntType(1)(0))


@_operation(lambda vector: vector)
def root(context: Any, builder: Any, kinds: Any, vector: Any) -> Any:
    return _call(builder, "llvm.sqrt.v8f32", vector.type, vector)


@_operation(lambda vector: vector)
def power_of_two(context: Any, builder: Any, kinds: Any, exponent: Any) -> Any:
    """2 ** exponent to about five digits, for exponents between -120 and 120."""

    def constant(value: float) -> Any:
        return ir.Constant(exponent.type, [float(np.float32(value))] * LANES)

    # Adding 1.5 * 2**23 rounds to a whole number, and leaves that number in the low bits.
    shifted = builder.fadd(exponent, constant(3 << 22))
    fraction = builder.fsub(exponent, builder.fsub(shifted, constant(3 << 22)))
    result = constant(0)
    for degree, factorial in ((5, 120), (4, 24), (3, 6), (2, 2), (1, 1), (0, 1)):
        result = builder.fadd(builder.fmul(result, fraction), constant(np.log(2) ** degree / factorial))
    whole = _Vector(types.int32).llvm
    scale = builder.shl(builder.bitcast(shifted, whole), ir.Constant(whole, [23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(result, whole), scale), exponent.type)


def _define_operator(sign: Any, real: str, whole: str) -> None:
    """`vector sign vector` and `vector sign number`."""
    type_callable(sign)(lambda _: lambda left, right: left if isinstance(left, _Vector) else None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.args[0]
        right = _spread(context, builder, values[1], signature.args[1], kind)
        return getattr(builder, real if kind.real else whole)(values[0], right)

    lower_builtin(sign, _Vector, types.Any)(generate)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.iadd, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "sdiv")
