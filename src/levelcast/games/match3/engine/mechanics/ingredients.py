"""Ingredients fall until they reach an exit, where they are collected."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import credit_piece, is_loose, may_hold, vacate
from levelcast.games.match3.engine.cell_sets import ANY, equal, having
from levelcast.games.match3.engine.state import State

POINTS = 10_000


@helper
def resting_place(state: State, index: int, landing: int) -> int:
    """Where in its chute an ingredient stops on falling from `index` towards `landing`."""
    while index > landing and not state.exit[state.chute_cells[index]]:
        index -= 1
    return index


@helper
def collect(state: State) -> bool:
    """Says whether there was any to collect."""
    collected = False
    if may_hold(state, Kind.INGREDIENT):
        for cell in equal(state.kind, Kind.INGREDIENT) & having(state.exit, ANY):
            if is_loose(state, cell):
                credit_piece(state, cell)
                vacate(state, cell)
                state.score += POINTS
                collected = True
    return collected


@helper
def on_their_way(state: State) -> float:
    """Partial credit for those on the board: under one each, and more the nearer an exit."""
    nearness = 0
    for cell in equal(state.kind, Kind.INGREDIENT):
        nearness += state.exit_nearness[cell]
    return nearness / 256
