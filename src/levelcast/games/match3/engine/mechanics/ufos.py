"""A UFO drops three wrapped candies on random cells, where each blasts twice at once."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Goal
from levelcast.games.match3.engine.board import credit, queue_blast, roll, wide
from levelcast.games.match3.engine.state import Blast, State

DROPS = 3


@helper
def launch(state: State) -> None:
    for _ in range(DROPS):
        cell = wide(state.cells[roll(state, state.cell_count)])
        credit(state, Goal.WRAPPED)  # real levels with UFOs order more than matches could make
        queue_blast(state, Blast.SQUARE, cell, 1)
        queue_blast(state, Blast.SQUARE, cell, 1)
