"""The grid that holds a board, and sets of its cells for compiled code.

The board lies in a 16×16 grid, so that two cells of border surround the largest level and a cell's
neighbours can be read without a bounds check. A cell is its index in that grid.

A set has a bit for each cell, and a few vector instructions read it off a layer. A loop such as
`for cell in equal(state.kind, Kind.BOMB)` skips the other cells, and with them branches that no
processor can predict. Numba has no vector types, so the sets are written in LLVM's.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any, Protocol, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from levelcast.games.match3.elements import MAX_SIDE

BORDER = 2
DOWN = MAX_SIDE + 2 * BORDER
RIGHT = 1
GRID = DOWN * DOWN
MAX_CELLS = MAX_SIDE * MAX_SIDE
NOWHERE = 0  # a corner of the border
ANY = 255  # every bit of a byte, for `having`

# Passes over this constant range compile to a few vector instructions.
FIRST, LAST = BORDER * DOWN, GRID - BORDER * DOWN


def cell_at(row: Any, column: Any) -> Any:
    return (row + BORDER) * DOWN + column + BORDER


def board_view(states: np.ndarray, layer: str, shape: tuple[int, int]) -> np.ndarray:
    """A layer without its border, (n, rows, columns). It aliases the states."""
    grid = states[layer].reshape(len(states), DOWN, DOWN)
    return grid[:, BORDER : BORDER + shape[0], BORDER : BORDER + shape[1]]


class Cells(Protocol):
    """A set runs in reading order, and later writes to its layer do not change it.

    Numba fails to type one that is named with `:=`.
    """

    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...
    def __and__(self, other: "Cells") -> "Cells": ...
    def __or__(self, other: "Cells") -> "Cells": ...
    def __sub__(self, other: "Cells") -> "Cells": ...
    def __lshift__(self, step: int) -> "Cells":
        """Each cell moved `step` places on in the grid."""

    def __rshift__(self, step: int) -> "Cells": ...


class _IteratorType(types.SimpleIteratorType):
    pass


class _SetType(types.SimpleIterableType):
    pass


_ITERATOR = _IteratorType("cell_iterator", types.int64)
_SET = _SetType("cells", _ITERATOR)
_BITS, _BYTES = ir.IntType(GRID), ir.VectorType(ir.IntType(8), GRID)
_NONE, _ZEROS = _BITS(0), ir.Constant(_BYTES, None)

register_model(_SetType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BITS))
register_model(_IteratorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _BITS.as_pointer())
)


def _selector(test: Callable[..., Any]) -> Callable[[np.ndarray, int], Cells]:
    """Compile a test of a layer's bytes against one value into the set of those that pass."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        layer = builder.load(builder.bitcast(array.data, _BYTES.as_pointer()), align=1)
        value = context.cast(builder, arguments[1], signature.args[1], types.uint8)
        first = builder.insert_element(_ZEROS, value, cgutils.int32_t(0))
        everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, GRID), None)
        values = builder.shuffle_vector(first, _ZEROS, everywhere)
        return builder.bitcast(test(builder, layer, values), _BITS)

    def select(context: Any, layer: Any, value: Any) -> Any:
        whole_layer = types.NestedArray(types.uint8, (GRID,))
        return (_SET(layer, value), lower) if layer == whole_layer else None

    return cast(Callable[[np.ndarray, int], Cells], intrinsic(select))


equal = _selector(lambda builder, layer, value: builder.icmp_unsigned("==", layer, value))
"""`equal(layer, value)`: the cells that hold the value."""

having = _selector(
    lambda builder, layer, bits: builder.icmp_unsigned("!=", builder.and_(layer, bits), _ZEROS)
)
"""`having(layer, bits)`: the cells that have any of the bits."""


def _copy_row(context: Any, layer: Any, cell: Any, target: Any, start: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, goal = (
            builder.gep(context.make_array(kind)(context, builder, array).data, [index])
            for kind, array, index in zip(
                signature.args[::2], arguments[::2], arguments[1::2], strict=True
            )
        )
        cgutils.raw_memcpy(builder, goal, source, cgutils.intp_t(DOWN), 1)
        return context.get_dummy_value()

    return types.none(layer, types.int64, target, types.int64), lower


copy_row = cast(Callable[[np.ndarray, int, np.ndarray, int], None], intrinsic(_copy_row))
"""`copy_row(layer, cell, target, start)` copies `DOWN` bytes, in one instruction and unchecked."""


def _define(operation: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Give sets an operation, which `emit` builds from LLVM's builder and the operands."""

    def accept(*operands: Any) -> Any:
        return signature if tuple(map(types.unliteral, operands)) == signature.args else None

    # Numba reads the number of operands off the function.
    typer = (lambda a: accept(a)) if len(signature.args) == 1 else (lambda a, b: accept(a, b))
    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, *signature.args)(
        lambda context, builder, _, operands: emit(builder, *operands)
    )


_define(operator.and_, _SET(_SET, _SET), lambda builder, a, b: builder.and_(a, b))
_define(operator.or_, _SET(_SET, _SET), lambda builder, a, b: builder.or_(a, b))
_define(operator.sub, _SET(_SET, _SET), lambda builder, a, b: builder.and_(a, builder.not_(b)))
_define(
    operator.lshift,
    _SET(_SET, types.int64),
    lambda builder, a, step: builder.shl(a, builder.zext(step, _BITS)),
)
_define(
    operator.rshift,
    _SET(_SET, types.int64),
    lambda builder, a, step: builder.lshr(a, builder.zext(step, _BITS)),
)
_define(bool, types.boolean(_SET), lambda builder, a: builder.icmp_unsigned("!=", a, _NONE))
_define(len, types.int64(_SET), lambda builder, a: builder.trunc(builder.ctpop(a), ir.IntType(64)))


@lower_builtin("getiter", _SetType)
def _start(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.alloca_once_value(builder, arguments[0])


@lower_builtin("iternext", _IteratorType)
@iternext_impl(RefType.UNTRACKED)
def _take_first(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    left = builder.load(arguments[0])
    result.set_valid(builder.icmp_unsigned("!=", left, _NONE))
    result.yield_(builder.trunc(builder.cttz(left, cgutils.false_bit), ir.IntType(64)))
    builder.store(builder.and_(left, builder.sub(left, _BITS(1))), arguments[0])
