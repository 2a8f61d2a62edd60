"""A candy bomb counts down with each move, and ends the attempt at zero."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Cover, Kind
from levelcast.games.match3.engine.board import may_hold
from levelcast.games.match3.engine.cell_sets import equal
from levelcast.games.match3.engine.state import State

POINTS = 3000


@helper
def tick(state: State) -> None:
    """Done before the swap, so that a bomb which arrives during a move keeps its whole fuse."""
    if may_hold(state, Kind.BOMB):
        for cell in equal(state.kind, Kind.BOMB) - equal(state.cover, Cover.MARMALADE):
            state.count[cell] -= 1


@helper
def defuse(state: State) -> None:
    state.score += POINTS * state.depth


@helper
def explodes(state: State) -> bool:
    return may_hold(state, Kind.BOMB) and bool(equal(state.kind, Kind.BOMB) & equal(state.count, 0))
