"""Jelly lies under a cell, and loses a layer with each removal there."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Goal
from levelcast.games.match3.engine.board import credit
from levelcast.games.match3.engine.state import State

POINTS = 1000


@helper
def wipe(state: State, cell: int) -> None:
    if state.jelly[cell]:
        state.jelly[cell] -= 1
        state.score += POINTS
        credit(state, Goal.JELLY)
