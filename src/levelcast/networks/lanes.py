"""`LANES` float32 numbers as one value of compiled code.

Numba would keep a running sum of rows in memory; as an LLVM vector it stays in registers, on
any processor. Nothing here is fused or reordered, so results do not depend on the vector unit.
`load` and `store` check no bounds: they take C-ordered float32 matrices of whole lanes.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from levelcast.networks.params import LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Callers leave out the first parameter, which is Numba's typing context."""
    return intrinsic(definition)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row_start = builder.mul(arguments[1], builder.extract_value(matrix.shape, 1))
    element = builder.gep(matrix.data, [builder.add(row_start, arguments[2])])
    return builder.bitcast(element, _VECTOR.as_pointer())


def _is_matrix(array: Any) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float32, 2, "C")


@_operation
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return (_LANES(matrix, types.intp, types.intp), emit) if _is_matrix(matrix) else None


@_operation
def store(_: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    signature = types.void(matrix, types.intp, types.intp, _LANES)
    return (signature, emit) if _is_matrix(matrix) else None


@_operation
def repeat(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float32), emit


@_operation
def add(_: Any, left: Any, right: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _context, builder, _types, pair: builder.fadd(*pair)


@_operation
def multiply(_: Any, left: Any, right: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _context, builder, _types, pair: builder.fmul(*pair)


@_operation
def relu(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        positive = builder.fcmp_ordered(">", arguments[0], _VECTOR(None))
        return builder.select(positive, arguments[0], _VECTOR(None))

    return _LANES(_LANES), emit


@_operation
def total(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, half = arguments[0], LANES // 2
        while half:
            order = ir.VectorType(ir.IntType(32), LANES)([lane ^ half for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, order))
            half //= 2
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), emit
