"""A UFO drops three wrapped blasts on random cells."""

from levelcast.core.compiled import helper
from levelcast.games.match3.engine.board import (
    queue_blast,
    roll,
    wide,
)
from levelcast.games.match3.engine.state import Blast, State

DROPS = 3


@helper
def launch(state: State) -> None:
    for _ in range(DROPS):
        queue_blast(state, Blast.SQUARE, wide(state.cells[roll(state, state.cell_count)]), 1)
