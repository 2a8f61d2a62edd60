"""One attempt as a NumPy record, and the basic operations on it. A batch is an array of records."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from levelcast.core.compiled import GAMMA, helper, inlined, never_unroll, signed, splitmix_below
from levelcast.games.match3.elements import (
    CANNONS,
    COLOURED,
    COLOURS,
    FALLS,
    MIXER_OUTPUTS,
    ORDER_POINTS,
    ORDERED_AS,
    Cover,
    Goal,
    Kind,
    traits_of,
)
from levelcast.games.match3.engine.cells import (
    BORDER,
    DOWN,
    GRID,
    LAST,
    MAX_CELLS,
    NOWHERE,
    RIGHT,
    Cells,
    equal,
    having,
)

State: TypeAlias = Any

CACHE_LINE = 64
MAX_BLASTS = 384
GOALS = len(Goal)
NO_GOAL = GOALS  # a spare slot, of which nothing is ever needed
RESERVED = 2  # in `vacated`: the cell awaits a deferred piece
SPAWNS_CANDY, CANNON_ONLY = 1, 2  # in `spawner`

int64 = signed

TRAITS = np.array([[traits_of(kind, cover) for kind in Kind] for cover in Cover], np.uint8)
# One more trait, for gravity's sake: a gap, or a piece that falls as far as it can.
FLOWS = 128
TRAITS[TRAITS & FALLS != 0] |= FLOWS
TRAITS[Cover.NONE, Kind.EMPTY] |= FLOWS
TRAITS[Cover.NONE, Kind.INGREDIENT] ^= FLOWS
GOAL_OF_KIND = np.array([ORDERED_AS.get(kind, NO_GOAL) for kind in Kind], np.uint8)
_ORDER_POINTS = np.array([*(ORDER_POINTS.get(goal, 0) for goal in Goal), 0], np.int32)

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
    DROP = 8  # of a wrapped candy, from a UFO


class Refill(IntEnum):
    RANDOM = 0
    CALM = 1  # avoids making lines, to end a runaway cascade
    TABLE = 2  # the n-th piece of each column follows from `table` alone
    EASED = 3  # a piece has the `favoured` colour with a chance of `favour` per cent


def _layers(*names: str) -> list[tuple]:
    return [(name, np.uint8, GRID) for name in names]


def _numbers(*names: str) -> list[tuple]:
    return [(name, np.int64) for name in names]


def _lines(fields: list[tuple], padding: str) -> list[tuple]:
    """Each layer starts a cache line, as does whatever follows, which vector instructions like."""
    fields = sorted(fields, key=lambda field: np.dtype([field]).itemsize % CACHE_LINE != 0)
    layout: Any = np.dtype([*fields, (padding, np.uint8)], align=True)
    size = layout.fields[padding][1]
    return [*fields, (padding, np.uint8, CACHE_LINE - size % CACHE_LINE)]


# What a move changes, and the next one reads.
_CHANGING = [
    # The piece in each cell: these four move together. `count` holds a blocker's layers,
    # a bomb's fuse or a chameleon's other colour.
    *_layers("kind", "colour", "count", "traits"),
    *_layers("cover", "jelly", "mixer_timer"),
    # Progress.
    ("random", np.uint64),
    *_numbers("ending", "moves_left", "moves_made", "score", "shuffles", "refill"),
    *_numbers("usual_refill", "removed", "blind"),  # in a blind copy, refills have no colour
    *_numbers("chocolate_removed", "chocolate_paused", "cannons_ready"),
    *_numbers("swirl_removed", "swirls_paused"),
    *[(name, np.uint8, len(CANNONS)) for name in ("cannon_loaded", "cannon_due")],
    ("needed", np.int32, GOALS + 1),
    ("table", np.uint64),
    ("drawn", np.int32, DOWN),  # from each column's table
    # Working space that must start a move as the last one left it.
    *_numbers("chain"),  # the matches so far in this cascade, which multiplies their points
    *_numbers("primed", "blast_count", "made_count", "match_number"),
    *_layers("vacated", "hit_by_match"),
    *_layers("unsettled"),  # by chute: the greatest `depth` that has changed, or zero
    ("chute_cells", np.uint8, MAX_CELLS),  # a loop of portals turns them
]
_REST = [
    # The legal moves, kept up to date.
    *_numbers("legal_count"),
    *_layers("swaps"),  # 1 for the swap to the right, plus 2 for the one downwards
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
    ("chute_start", np.uint8, MAX_CELLS + 1),
    ("straight_top", np.uint8, MAX_CELLS),  # of a chute that is one run under its only spawner
    *_layers("depth"),  # from 1 at the top of its chute. In a loop, all are the deepest
    *_layers("chute_of", "closed_left", "closed_right"),
    *_layers("spawner", "exit", "exit_nearness", "on_belt", "cake_corner"),
    # Working space that is written before it is read.
    *[(name, np.uint16) for name in ("film_length", "filmed", "moment")],  # see `film`
    ("matchable", np.uint8, GRID + CACHE_LINE),  # the search for swaps reads past the end
    *_layers("in_line", "unhurt", "ingredients_above", "cannons_above"),
    *[(name, np.uint8, MAX_CELLS) for name in ("group", "held", "hand", "choices")],
    ("tally", np.uint8, 32),
    ("made", np.uint8, (MAX_CELLS, 4)),
    ("blasts", np.uint8, (MAX_BLASTS, 3)),
    *[(name, np.uint8) for name in ("favoured", "favour")],
]
STATE = np.dtype([*_lines(_CHANGING, "gap"), *_lines(_REST, "padding")], align=True)
STATE_BYTES = STATE.itemsize
CHANGING_BYTES = np.dtype(_lines(_CHANGING, "gap"), align=True).itemsize

# What nearly every move reads or writes.
BUSIEST = (
    *("kind", "colour", "count", "traits", "jelly", "random", "refill", "needed", "swaps"),
    *("colours", "armed", "kinds", "asked", "chute_of", "straight_top", "depth"),
    *("chain", "match_number", "matchable", "in_line", "vacated", "hit_by_match", "unsettled"),
    *("group", "removed", "score_attack"),
)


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
"""Load the `BUSIEST` fields of a state into the processor's cache, which a batch outgrows."""


def _copy_record(context: Any, target: Any, source: Any, size: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], arguments[2], 1)
        return context.get_dummy_value()

    return types.none(target, source, types.int64), lower


overwrite = cast(Callable[[State, State, int], None], intrinsic(_copy_record))
"""Copy the first so many bytes of a record."""


# The operations that the rules are made of.


@inlined
def roll(state: State, sides: int) -> int:
    """A number in `range(sides)` from the attempt's own stream (SplitMix64)."""
    state.random += GAMMA
    return splitmix_below(state.random, sides)


@inlined
def put(state: State, cell: int, kind: int, colour: int, count: int) -> None:
    state.kind[cell] = kind
    state.colour[cell] = colour
    state.count[cell] = count
    state.traits[cell] = TRAITS[0, int64(kind)]


@helper
def set_cover(state: State, cell: int, cover: int) -> None:
    state.cover[cell] = cover
    state.traits[cell] = TRAITS[state.cover[cell], state.kind[cell]]
    mark_unsettled(state, cell)


@helper
def may_hold(state: State, kind: Kind) -> bool:
    """Whether the level can ever have this kind, so that a mechanic it lacks costs nothing."""
    return state.kinds >> kind.value & 1 != 0


@inlined
def copy_piece(state: State, source: int, cell: int) -> None:
    state.kind[cell], state.colour[cell] = state.kind[source], state.colour[source]
    state.count[cell], state.traits[cell] = state.count[source], state.traits[source]


@helper
def exchange(state: State, cell: int, other: int) -> None:
    kind, colour = state.kind[cell], state.colour[cell]
    count, traits = state.count[cell], state.traits[cell]
    copy_piece(state, other, cell)
    state.kind[other], state.colour[other] = kind, colour
    state.count[other], state.traits[other] = count, traits


@inlined
def mark_unsettled(state: State, cell: int) -> None:
    """Have gravity look at this cell's chute again."""
    chute = state.chute_of[cell]
    state.unsettled[chute] = max(state.unsettled[chute], state.depth[cell])


@helper
def vacate(state: State, cell: int) -> None:
    put(state, cell, Kind.EMPTY, 0, 0)
    state.vacated[cell] = True
    mark_unsettled(state, cell)


@helper
def credit(state: State, goal: int) -> None:
    """Count one towards a goal."""
    index = int64(goal)
    if state.needed[index]:
        state.needed[index] -= 1
        state.score += _ORDER_POINTS[index]


@helper
def credit_piece(state: State, cell: int) -> None:
    credit(state, int64(GOAL_OF_KIND[state.kind[cell]]))
    credit_colour(state, cell)


@helper
def credit_colour(state: State, cell: int) -> None:
    if state.colour[cell]:
        credit(state, int64(COLOUR_NUMBER[state.colour[cell]]))


@inlined
def wanted_colours(state: State) -> int:
    """The bits of those that an order still needs."""
    wanted = 0
    for number in range(len(COLOURS)):
        wanted |= (state.needed[Goal.BLUE.value + number] > 0) << number
    return wanted


@helper
def is_loose(state: State, cell: int) -> bool:
    """Whether the cell holds a piece that can fall and be swapped."""
    return state.traits[cell] & FALLS != 0


@helper
def is_plain(state: State, cell: int) -> bool:
    """Whether the cell holds an uncovered candy that is nothing more."""
    return state.kind[cell] == Kind.CANDY and is_loose(state, cell)


@helper
def pick_listed(state: State, size: int) -> int:
    """One of the first `size` cells in `choices`, or NOWHERE if there are none."""
    return int64(state.choices[roll(state, size)]) if size else NOWHERE


@helper
def pick(state: State, cells: Cells) -> int:
    """One of the cells, or NOWHERE if there are none."""
    skipped = roll(state, len(cells)) if cells else 0
    for index, cell in enumerate(cells):
        if index == skipped:
            return cell
    return NOWHERE


@helper
def plain_cells(state: State) -> Cells:
    return equal(state.kind, Kind.CANDY) & having(state.traits, FALLS)


@helper
def pick_plain(state: State) -> int:
    """A random plain candy that is not on a conveyor, or NOWHERE."""
    return pick(state, plain_cells(state) & equal(state.on_belt, 0))


@helper
def create(state: State, cell: int, kind: int, colour: int, layers: int) -> None:
    """Put a new piece in the cell, which takes the colour only if its kind has one."""
    count = layers
    if kind == Kind.BOMB:
        count = state.fuse
    elif kind == Kind.CHAMELEON:
        count = random_colour(state, colour)
    put(state, cell, kind, colour if TRAITS[0, kind] & COLOURED else 0, count)


@helper
def defer_piece(state: State, cell: int, kind: int, colour: int, layers: int) -> None:
    """Reserve an emptied cell for a piece that appears once this round's blasts are over."""
    state.vacated[cell] = RESERVED
    for column, value in enumerate((cell, kind, colour, layers)):
        state.made[state.made_count, column] = value
    state.made_count += 1


@helper
def place_deferred(state: State) -> None:
    never_unroll()
    for index in range(state.made_count):
        made = state.made
        cell, kind = int64(made[index, 0]), int64(made[index, 1])
        create(state, cell, kind, int64(made[index, 2]), int64(made[index, 3]))
    state.made_count = 0


@helper
def queue_blast(state: State, blast: int, cell: int, argument: int) -> None:
    if state.blast_count < MAX_BLASTS:
        state.blasts[state.blast_count, 0] = blast
        state.blasts[state.blast_count, 1] = cell
        state.blasts[state.blast_count, 2] = argument
        state.blast_count += 1


@helper
def cells_ahead(cell: int, step: int) -> int:
    """How many steps lead from the cell to the border."""
    along = cell % DOWN if abs(step) == RIGHT else cell // DOWN
    return DOWN - BORDER - 1 - along if step > 0 else along - BORDER


@helper
def line_colours(state: State, cell: int) -> int:
    """The colours that would complete a line of three in this cell."""
    colour, found = state.colour, 0
    for step in (RIGHT, DOWN):
        before, after = colour[cell - step], colour[cell + step]
        found |= before & (colour[cell - 2 * step] | after) | after & colour[cell + 2 * step]
    return found


@helper
def random_colour(state: State, avoided: int) -> int:
    """One of the level's colours, and none of `avoided` unless that leaves no choice."""
    if avoided & ((1 << state.colours) - 1) == (1 << state.colours) - 1:
        avoided = 0
    while True:
        colour = 1 << roll(state, state.colours)
        if not colour & avoided:
            return colour
