"""The one source of new pieces."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import line_colours, put, random_colour
from levelcast.games.match3.engine.state import Refill, State


@helper
def refill(state: State, cell: int) -> None:
    """Put a spawner's next piece in the cell where it comes to rest."""
    avoided = line_colours(state, cell) if state.refill == Refill.CALM else 0
    put(state, cell, Kind.CANDY, random_colour(state, avoided), 0)
