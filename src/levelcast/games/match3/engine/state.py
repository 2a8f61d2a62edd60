"""One attempt as a record, and the sets of its cells. A batch is an array of records."""

import operator
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, Protocol, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from levelcast.games.match3.elements import (
    CANNONS,
    FALLS,
    MAX_SIDE,
    MIXER_OUTPUTS,
    ORDERED_AS,
    Cover,
    Goal,
    Kind,
    traits_of,
)

# One attempt, as a record. A batch is an array of them.
#
# The board lies in a 16×16 grid, so that two cells of border surround the largest level and
# a cell's neighbours can be read without a bounds check. A cell is its index in that grid.


State: TypeAlias = Any

BORDER = 2
DOWN = MAX_SIDE + 2 * BORDER
RIGHT = 1
GRID = DOWN * DOWN
MAX_CELLS = MAX_SIDE * MAX_SIDE
NOWHERE = 0  # a corner of the border

# Passes over this constant range compile to a few vector instructions.
FIRST, LAST = BORDER * DOWN, GRID - BORDER * DOWN

CACHE_LINE = 64
MAX_BLASTS = 384
GOALS = len(Goal)
NO_GOAL = GOALS  # a spare slot, of which nothing is ever needed

TRAITS = np.array([[traits_of(kind, cover) for kind in Kind] for cover in Cover], np.uint8)
# One more trait, for gravity's sake: a gap, or a piece that falls as far as it can.
FLOWS = 128
TRAITS[TRAITS & FALLS != 0] |= FLOWS
TRAITS[Cover.NONE, Kind.EMPTY] |= FLOWS
TRAITS[Cover.NONE, Kind.INGREDIENT] ^= FLOWS
GOAL_OF_KIND = np.array([ORDERED_AS.get(kind, NO_GOAL) for kind in Kind], np.uint8)

# In the engine a colour is one bit, so that `a & b & c` tests for a line.
COLOUR_BIT = np.array([0, 1, 2, 4, 8, 16, 32], np.uint8)
COLOUR_NUMBER = np.array([bit.bit_length() for bit in range(33)], np.uint8)


class Blast(IntEnum):
    ROW = 0
    COLUMN = 1
    SQUARE = 2  # its argument is the radius
    COLOUR = 3  # its argument is the colour, or 0 for the commonest
    BOARD = 4
    FISH = 5  # its argument is the kind of special that it carries
    WHEEL = 6  # its argument is the next cell on its way
    LONG_WHEEL = 7


class Refill(IntEnum):
    RANDOM = 0
    CALM = 1  # avoids making lines, to end a runaway cascade
    TABLE = 2  # the n-th piece of each column follows from `table` alone
    EASED = 3  # a piece has the `favoured` colour with a chance of `favour` per cent


def _layers(*names: str) -> list[tuple]:
    return [(name, np.uint8, GRID) for name in names]


def _numbers(*names: str) -> list[tuple]:
    return [(name, np.int64) for name in names]


def _record(fields: list[tuple]) -> np.dtype:
    """Each layer starts a cache line, as does the next record, which vector instructions like."""
    fields = sorted(fields, key=lambda field: np.dtype([field]).itemsize % CACHE_LINE != 0)
    size = np.dtype(fields, align=True).itemsize
    return np.dtype([*fields, ("padding", np.uint8, CACHE_LINE - size % CACHE_LINE)], align=True)


STATE = _record(
    [
        # The piece in each cell: these four move together. `count` holds a blocker's layers,
        # a bomb's fuse or a chameleon's other colour.
        *_layers("kind", "colour", "count", "traits"),
        *_layers("cover", "jelly", "mixer_timer"),
        # Progress.
        ("random", np.uint64),
        *_numbers("ending", "moves_left", "moves_made", "score", "shuffles", "refill"),
        *_numbers("usual_refill", "removed"),
        *_numbers("chocolate_removed", "chocolate_paused", "cannons_ready"),
        *[(name, np.uint8, len(CANNONS)) for name in ("cannon_loaded", "cannon_due")],
        ("needed", np.int32, GOALS + 1),
        ("table", np.uint64),
        ("drawn", np.int32, DOWN),  # from each column's table
        # The legal moves, kept up to date.
        *_numbers("legal_count"),
        ("legal", np.uint16, 2 * MAX_CELLS),
        *_layers("swaps"),
        # The level, which play never changes.
        *_numbers("score_attack", "no_specials"),
        *_numbers("colours", "first_star", "only_score", "cell_count", "chute_count", "armed"),
        *_numbers("kinds", "fuse", "mixer_amount", "mixer_every", "mixer_choices", "belt_count"),
        ("boosters", np.uint8, len(Kind)),
        ("mixer_makes", np.uint8, (len(MIXER_OUTPUTS), 3)),
        ("supplies", np.int32, (len(CANNONS), 3)),
        ("belt_swaps", np.uint8, (MAX_CELLS, 2)),
        ("loop_bottom", np.uint8, MAX_CELLS),
        ("cannons", np.uint16, GRID),
        ("asked", np.int32, GOALS),
        ("cells", np.uint8, MAX_CELLS),
        ("chute_cells", np.uint8, MAX_CELLS),
        ("chute_start", np.uint8, MAX_CELLS + 1),
        # The ends of each chute that is one upright run under its only spawner, or NOWHERE.
        *[(name, np.uint8, MAX_CELLS) for name in ("straight_top", "straight_bottom")],
        *_layers("chute_of", "closed_left", "closed_right"),
        *_layers("spawner", "exit", "exit_nearness", "on_belt", "cake_corner"),
        # Working space within one move.
        *_numbers("depth", "primed", "blast_count", "made_count", "match_number", "touched_count"),
        ("matchable", np.uint8, GRID + CACHE_LINE),  # the search for swaps reads past the end
        *_layers("in_line", "vacated", "nudged_by"),
        *_layers("unsettled"),  # by chute, not by cell
        *[(name, np.uint8, MAX_CELLS) for name in ("group", "held", "hand", "choices")],
        ("tally", np.uint8, 32),
        ("made", np.uint8, (MAX_CELLS, 4)),
        ("blasts", np.uint8, (MAX_BLASTS, 3)),
        *[(name, np.uint8) for name in ("favoured", "favour")],
    ]
)

# What nearly every move reads or writes.
BUSIEST = (
    *("kind", "colour", "count", "traits", "jelly", "random", "refill", "needed", "swaps"),
    *("colours", "armed", "kinds", "asked", "chute_of", "straight_top", "straight_bottom"),
    *("depth", "match_number", "matchable", "in_line", "vacated", "nudged_by", "unsettled"),
    *("group", "removed", "score_attack"),
)


def cell_at(row: Any, column: Any) -> Any:
    return (row + BORDER) * DOWN + column + BORDER


def board_view(states: np.ndarray, layer: str, shape: tuple[int, int]) -> np.ndarray:
    """A layer without its border, (n, rows, columns). It aliases the states."""
    grid = states[layer].reshape(len(states), DOWN, DOWN)
    return grid[:, BORDER : BORDER + shape[0], BORDER : BORDER + shape[1]]


# Advice to the compiler and the processor. None of it changes what the engine does.


def _marker(attribute: str) -> Callable[[], None]:
    """A statement that gives the function around it one of LLVM's attributes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if attribute == "noinline":  # Numba hands `inlined` down to all that such a function calls
            builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.add(attribute)
        return context.get_dummy_value()

    return cast(Callable[[], None], intrinsic(lambda context: (types.none(), lower)))


never_inline = _marker("noinline")
"""For a long function with many callers, whose copies would slow both compiling and play."""

never_unroll = _marker("optsize")
"""For loops of a few turns, where unrolling only adds branches that cannot be predicted."""


def _prefetch(context: Any, state: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, pointer = cgutils.int32_t, cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        lines = set()
        for name in BUSIEST:
            start = state.offset(name)
            end = start + min(STATE[name].itemsize, LAST)
            lines |= set(range(start // CACHE_LINE, (end - 1) // CACHE_LINE + 1))
        record = builder.bitcast(arguments[0], pointer)
        for line in sorted(lines):
            address = builder.gep(record, [word(line * CACHE_LINE)])
            builder.call(fetch, [address, word(0), word(3), word(1)])  # to read, to keep, as data
        return context.get_dummy_value()

    return types.none(state), lower


prefetch = cast(Callable[[Any], None], intrinsic(_prefetch))
"""Start bringing what a move will use of a state into the cache, which a whole batch outgrows."""


# Sets of cells for compiled code: `for cell in equal(state.kind, Kind.BOMB): ...`.
#
# A set has a bit for each place in a layer, and a few vector instructions read it off the layer.
# A loop over one skips the other cells, and with them branches that no processor can predict.
# Numba has no vector types, so this module is written in LLVM's, which suit every processor.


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

ANY = 255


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
