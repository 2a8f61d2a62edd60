"""The legal moves. A move's code is twice its upper or left cell, plus one if it is vertical."""

import numpy as np

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import FALLS, SPECIAL, WILD
from levelcast.games.match3.engine.cell_sets import ANY, having
from levelcast.games.match3.engine.matches import note_colours
from levelcast.games.match3.engine.state import DOWN, FIRST, GRID, LAST, RIGHT, State


@helper
def cells_of(code: int) -> tuple[int, int]:
    return code >> 1, (code >> 1) + (DOWN if code & 1 else RIGHT)


@helper
def is_legal(state: State, code: int) -> bool:
    return 0 <= code < 2 * GRID and state.swaps[code >> 1] >> (code & 1) & 1 != 0


@helper
def find_swaps(state: State) -> None:
    """List the legal moves."""
    note_colours(state)
    for cell in range(FIRST, LAST):
        sideways, down = _can_swap(state, cell, RIGHT, DOWN), _can_swap(state, cell, DOWN, RIGHT)
        state.swaps[cell] = (1 if sideways else 0) | (2 if down else 0)
    count = 0
    for cell in having(state.swaps, ANY):
        # Writing always and counting only when legal is faster than a branch that is a coin toss.
        swaps = state.swaps[cell]
        state.legal[np.uint64(count)] = 2 * cell
        count += swaps & 1
        state.legal[np.uint64(count)] = 2 * cell + 1
        count += swaps >> 1
    state.legal_count = count


@inlined
def _can_swap(state: State, cell: int, along: int, across: int) -> bool:
    other = cell + along
    colour, other_colour = state.matchable[cell], state.matchable[other]
    traits, other_traits = state.traits[cell], state.traits[other]
    line = other_colour & _awaited(state, cell, -along, across)
    line |= colour & _awaited(state, other, along, across)
    wild = _has(traits, WILD) & (other_colour != 0) | _has(other_traits, WILD) & (colour != 0)
    both = np.uint8(traits & other_traits)
    return _has(both, FALLS) & (_has(np.uint8(line), ANY) | _has(both, SPECIAL) | wild)


@inlined
def _has(byte: np.uint8, bits: int) -> bool:
    """Tested as a byte, or a vector would hold only an eighth as many cells."""
    return np.uint8(byte & bits) != np.uint8(0)


@inlined
def _awaited(state: State, cell: int, ahead: int, across: int) -> int:
    """The colours that would complete a line on arriving in the cell, heading `ahead`."""
    colour = state.matchable
    one_side, other_side = colour[cell - across], colour[cell + across]
    return (
        colour[cell + ahead] & colour[cell + 2 * ahead]
        | one_side & (colour[cell - 2 * across] | other_side)
        | other_side & colour[cell + 2 * across]
    )
