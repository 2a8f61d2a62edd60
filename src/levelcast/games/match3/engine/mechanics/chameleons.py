"""A chameleon switches between its two colours after each move."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import may_hold
from levelcast.games.match3.engine.cell_sets import equal
from levelcast.games.match3.engine.state import State


@helper
def switch(state: State) -> bool:
    """Says whether any did."""
    switched = False
    if may_hold(state, Kind.CHAMELEON):
        for cell in equal(state.kind, Kind.CHAMELEON):
            state.colour[cell], state.count[cell] = state.count[cell], state.colour[cell]
            switched = True
    return switched
