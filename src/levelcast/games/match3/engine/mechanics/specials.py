"""Striped and wrapped candies and colour bombs, going off alone."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import put, queue_blast, vacate, wide
from levelcast.games.match3.engine.cell_sets import equal
from levelcast.games.match3.engine.state import Blast, State


@helper
def fire(state: State, cell: int, kind: int) -> None:
    """Set off a special that has just been removed from the cell."""
    queue_effect(state, cell, kind)
    if kind == Kind.WRAPPED:
        put(state, cell, Kind.PRIMED, 0, 1)
        state.primed = True


@helper
def queue_effect(state: State, cell: int, kind: int) -> None:
    if kind == Kind.STRIPED_ROW:
        queue_blast(state, Blast.ROW, cell, 0)
    elif kind == Kind.STRIPED_COLUMN:
        queue_blast(state, Blast.COLUMN, cell, 0)
    elif kind == Kind.COLOUR_BOMB:
        queue_blast(state, Blast.COLOUR, cell, 0)
    elif kind == Kind.WRAPPED:
        queue_blast(state, Blast.SQUARE, cell, 1)


@helper
def fire_primed(state: State) -> None:
    """Give each wrapped candy its second blast, where it has landed."""
    state.primed = False
    for cell in equal(state.kind, Kind.PRIMED):
        queue_blast(state, Blast.SQUARE, cell, wide(state.count[cell]))
        vacate(state, cell)
        state.vacated[cell] = False  # so that this blast reaches the jelly under it
