"""Locks, marmalade, and chests with their keys."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Cover
from levelcast.games.match3.engine.board import set_cover, wide
from levelcast.games.match3.engine.cell_sets import ANY, having
from levelcast.games.match3.engine.state import State

POINTS = 20


@helper
def free(state: State, cell: int) -> None:
    """Take the lock or marmalade off a piece, which stays."""
    state.score += POINTS
    set_cover(state, cell, Cover.NONE)


@helper
def turn_key(state: State) -> None:
    for cell in having(state.cover, ANY):
        if state.cover[cell] >= Cover.CHEST_1:
            state.score += POINTS
            thinner = wide(state.cover[cell]) - 1
            set_cover(state, cell, thinner if thinner >= Cover.CHEST_1 else Cover.NONE.value)
