"""The small acts that every mechanic is made of."""

import numpy as np

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import COLOURED, FALLS, Kind
from levelcast.games.match3.engine.state import (
    BORDER,
    COLOUR_NUMBER,
    DOWN,
    GOAL_OF_KIND,
    MAX_BLASTS,
    NOWHERE,
    RIGHT,
    TRAITS,
    Cells,
    State,
    equal,
    having,
    never_unroll,
)

PROMISED = 2  # in `vacated`
GAMMA = np.uint64(0x9E3779B97F4A7C15)


@inlined
def roll(state: State, sides: int) -> int:
    """A number in `range(sides)` from the attempt's own stream (SplitMix64)."""
    state.random += GAMMA
    return scramble(state.random, sides)


@inlined
def scramble(key: np.uint64, sides: int) -> int:
    """The number in `range(sides)` that a stream has at this key. Its keys are `GAMMA` apart."""
    mixed = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (wide(mixed >> np.uint64(32)) * sides) >> 32


wide: type[int] = np.int64  # type: ignore[assignment]
"""Widens a stored byte, since Numba would compile a helper again for each type of argument."""


@inlined
def put(state: State, cell: int, kind: int, colour: int, count: int) -> None:
    state.kind[cell] = kind
    state.colour[cell] = colour
    state.count[cell] = count
    state.traits[cell] = TRAITS[0, wide(kind)]


@helper
def set_cover(state: State, cell: int, cover: int) -> None:
    state.cover[cell] = cover
    state.traits[cell] = TRAITS[state.cover[cell], state.kind[cell]]
    disturb(state, cell)


@helper
def may_hold(state: State, kind: Kind) -> bool:
    """Whether the level can ever have this kind, so that a mechanic it lacks costs nothing."""
    return state.kinds >> kind.value & 1 != 0


@helper
def count_kind(state: State, kind: int) -> int:
    return len(equal(state.kind, kind))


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
def disturb(state: State, cell: int) -> None:
    """Have gravity look at this cell's chute again."""
    state.unsettled[state.chute_of[cell]] = True


@helper
def vacate(state: State, cell: int) -> None:
    put(state, cell, Kind.EMPTY, 0, 0)
    state.vacated[cell] = True
    disturb(state, cell)


@helper
def credit(state: State, goal: int) -> None:
    index = wide(goal)
    state.needed[index] = max(0, state.needed[index] - 1)


@helper
def credit_piece(state: State, cell: int) -> None:
    credit(state, wide(GOAL_OF_KIND[state.kind[cell]]))
    credit_colour(state, cell)


@helper
def credit_colour(state: State, cell: int) -> None:
    if state.colour[cell]:
        credit(state, wide(COLOUR_NUMBER[state.colour[cell]]))


@helper
def is_wanted(state: State, cell: int) -> bool:
    """Whether removing this piece would count towards an order."""
    colour = COLOUR_NUMBER[state.colour[cell]]
    by_colour = colour > 0 and state.needed[colour] > 0
    return by_colour or state.needed[GOAL_OF_KIND[state.kind[cell]]] > 0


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
    return wide(state.choices[roll(state, size)]) if size else NOWHERE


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
def promise(state: State, cell: int, kind: int, colour: int, layers: int) -> None:
    """Reserve an emptied cell for a piece that appears once this round's blasts are over."""
    state.vacated[cell] = PROMISED
    for column, value in enumerate((cell, kind, colour, layers)):
        state.made[state.made_count, column] = value
    state.made_count += 1


@helper
def keep_promises(state: State) -> None:
    never_unroll()
    for index in range(state.made_count):
        made = state.made
        cell, kind = wide(made[index, 0]), wide(made[index, 1])
        create(state, cell, kind, wide(made[index, 2]), wide(made[index, 3]))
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
