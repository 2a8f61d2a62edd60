"""A conveyor is a closed loop of cells, whose pieces shift one cell after each move."""

from levelcast.core.compiled import helper
from levelcast.games.match3.engine.board import disturb, exchange, wide
from levelcast.games.match3.engine.state import State


@helper
def shift(state: State) -> bool:
    """Says whether the level has any. A loop's rotation is stored as a run of exchanges."""
    for index in range(state.belt_count):
        cell, other = wide(state.belt_swaps[index, 0]), wide(state.belt_swaps[index, 1])
        exchange(state, cell, other)
        state.cover[cell], state.cover[other] = state.cover[other], state.cover[cell]
        disturb(state, cell)
        disturb(state, other)
    return state.belt_count > 0
