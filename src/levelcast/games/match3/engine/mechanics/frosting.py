"""Frosting fills a cell, and loses a layer with each hit."""

from levelcast.core.compiled import helper
from levelcast.games.match3.engine.board import credit_piece, vacate
from levelcast.games.match3.engine.state import State

POINTS = 20


@helper
def hit(state: State, cell: int) -> None:
    credit_piece(state, cell)
    state.score += POINTS
    if state.count[cell] > 1:
        state.count[cell] -= 1
    else:
        vacate(state, cell)
