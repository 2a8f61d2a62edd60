"""The legal moves. A move's code is twice its upper or left cell, plus one if it is vertical."""

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import FALLS, SPECIAL, WILD
from levelcast.games.match3.engine.board import wide
from levelcast.games.match3.engine.state import DOWN, FIRST, GRID, LAST, RIGHT, State


@helper
def cells_of(code: int) -> tuple[int, int]:
    return code >> 1, (code >> 1) + (DOWN if code & 1 else RIGHT)


@helper
def is_legal(state: State, code: int) -> bool:
    return 0 <= code < 2 * GRID and state.swaps[code >> 1] >> (code & 1) & 1 != 0


@helper
def find_swaps(state: State) -> None:
    """List the legal moves. `mark_lines` must have seen the board as it now stands."""
    for cell in range(FIRST, LAST):
        sideways, down = _can_swap(state, cell, RIGHT, DOWN), _can_swap(state, cell, DOWN, RIGHT)
        state.swaps[cell] = sideways | down << 1
    count = 0
    for index in range(state.cell_count):
        cell = wide(state.cells[index])
        # Writing always and counting only when legal is faster than a branch that is a coin toss.
        state.legal[count] = 2 * cell
        count += state.swaps[cell] & 1
        state.legal[count] = 2 * cell + 1
        count += state.swaps[cell] >> 1
    state.legal_count = count


@inlined
def _can_swap(state: State, cell: int, along: int, across: int) -> bool:
    other = cell + along
    colour, other_colour = state.matchable[cell], state.matchable[other]
    traits, other_traits = state.traits[cell], state.traits[other]
    line = other_colour & _awaited(state, cell, -along, across)
    line |= colour & _awaited(state, other, along, across)
    wild = (traits & WILD != 0) & (other_colour != 0) | (other_traits & WILD != 0) & (colour != 0)
    both = traits & other_traits
    return (both & FALLS != 0) & ((line | both & SPECIAL != 0) | wild)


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
