"""Dealing the first board, and shuffling one that has no legal move."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import COLOURED, Kind
from levelcast.games.match3.engine.board import line_colours, plain_cells, random_colour, roll, wide
from levelcast.games.match3.engine.matches import mark_lines
from levelcast.games.match3.engine.state import TRAITS, State
from levelcast.games.match3.engine.swaps import find_swaps

TRIES = 200


@helper
def deal(state: State) -> None:
    for index in range(state.cell_count):
        cell = wide(state.cells[index])
        if TRAITS[0, state.kind[cell]] & COLOURED and not state.colour[cell]:
            state.colour[cell] = random_colour(state, line_colours(state, cell))
        if state.kind[cell] == Kind.CHAMELEON:
            state.count[cell] = random_colour(state, wide(state.colour[cell]))


@helper
def shuffle(state: State) -> bool:
    """Permute the plain candies until there is a move and no match; says whether that worked."""
    size = 0
    for cell in plain_cells(state):
        state.group[size] = cell
        state.held[size] = state.colour[cell]
        size += 1
    for _ in range(TRIES):
        _redeal(state, size)
        if not mark_lines(state):
            find_swaps(state)
            if state.legal_count:
                return True
    for index in range(size):
        state.colour[state.group[index]] = state.held[index]
    return False


@helper
def _redeal(state: State, size: int) -> None:
    """Pick the candies up, and lay them down in a random order that avoids lines if it can."""
    for index in range(size):
        state.hand[index] = state.held[index]
        state.colour[state.group[index]] = 0
    for left in range(size, 0, -1):
        cell = wide(state.group[left - 1])
        avoided, pick = line_colours(state, cell), roll(state, left)
        for _ in range(left):
            if not state.hand[pick] & avoided:
                break
            pick = (pick + 1) % left
        state.colour[cell] = state.hand[pick]
        state.hand[pick] = state.hand[left - 1]
