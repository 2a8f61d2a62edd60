"""A cake bomb: four quarters of two slices, which clear the board once all are gone."""

from levelcast.core.compiled import helper
from levelcast.games.match3.engine.board import queue_blast, vacate, wide
from levelcast.games.match3.engine.state import DOWN, RIGHT, Blast, State

SLICE_POINTS = 20


@helper
def hit(state: State, cell: int) -> None:
    if not state.count[cell]:
        return
    state.count[cell] -= 1
    state.score += SLICE_POINTS
    corner = wide(state.cake_corner[cell])
    quarters = (corner, corner + RIGHT, corner + DOWN, corner + DOWN + RIGHT)
    slices = 0
    for quarter in quarters:
        slices += state.count[quarter]
    if not slices:
        for quarter in quarters:
            vacate(state, quarter)
            state.vacated[quarter] = False  # so that the blast reaches the jelly under it
        queue_blast(state, Blast.BOARD, cell, 0)
