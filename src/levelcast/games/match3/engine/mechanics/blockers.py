"""Frosting, swirls and popcorn: pieces that only take hits, a layer at a time."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import credit_piece, promise, vacate, wide
from levelcast.games.match3.engine.state import State

LAYER_POINTS = 20


@helper
def chip(state: State, cell: int) -> bool:
    """Take a layer off any blocker; says whether that was its last."""
    if state.kind[cell] != Kind.POPCORN or state.count[cell] == 1:  # orders count whole popcorns
        credit_piece(state, cell)
    state.score += LAYER_POINTS
    if state.count[cell] > 1:
        state.count[cell] -= 1
        return False
    vacate(state, cell)
    return True


@helper
def pop(state: State, cell: int) -> None:
    """Leave the colour bomb of a popcorn that has gone."""
    promise(state, cell, wide(Kind.COLOUR_BOMB), wide(0), wide(0))
