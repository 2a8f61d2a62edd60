"""What happens to a cell that a match or a blast reaches: the mechanics, in their order."""

from enum import IntEnum

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import BRITTLE, Kind
from levelcast.games.match3.engine.board import credit_piece, vacate, wide
from levelcast.games.match3.engine.mechanics import frosting, jelly, specials
from levelcast.games.match3.engine.state import DOWN, RIGHT, State

BLAST_POINTS = 60


class Cause(IntEnum):
    MATCH = 0
    NEIGHBOUR = 1  # a match beside the cell
    BLAST = 2


@helper
def hit(state: State, cell: int, cause: Cause) -> None:
    kind = wide(state.kind[cell])
    if kind == Kind.EMPTY:
        if not state.vacated[cell]:
            jelly.wipe(state, cell)
    elif kind == Kind.FROSTING:
        frosting.hit(state, cell)
    elif kind != Kind.HOLE and kind != Kind.PRIMED:
        credit_piece(state, cell)
        vacate(state, cell)
        jelly.wipe(state, cell)
        if cause == Cause.BLAST:
            state.score += BLAST_POINTS
        if kind != Kind.CANDY:
            specials.fire(state, cell, kind)


@helper
def hit_matched(state: State, cell: int, cause: Cause) -> None:
    """Hit a cell, and the brittle pieces beside it that this match has not yet hurt."""
    hit(state, cell, cause)
    for beside in (cell - DOWN, cell - RIGHT, cell + RIGHT, cell + DOWN):
        if state.traits[beside] & BRITTLE and state.nudged_by[beside] != state.match_number:
            state.nudged_by[beside] = state.match_number
            hit(state, beside, Cause.NEIGHBOUR)
