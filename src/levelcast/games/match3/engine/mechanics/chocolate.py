"""Chocolate grows over one candy after each move that removed none."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Cover, Kind
from levelcast.games.match3.engine.board import (
    count_kind,
    is_loose,
    may_hold,
    pick_listed,
    put,
    wide,
)
from levelcast.games.match3.engine.cell_sets import equal
from levelcast.games.match3.engine.state import DOWN, RIGHT, State


@helper
def note_removal(state: State) -> None:
    state.chocolate_removed = True


@helper
def grow(state: State) -> None:
    removed, state.chocolate_removed = state.chocolate_removed, False
    if removed or not may_hold(state, Kind.CHOCOLATE):
        return
    # With none on the board, a spawner lets every other move go by.
    state.chocolate_paused = not (state.chocolate_paused or count_kind(state, wide(Kind.CHOCOLATE)))
    if state.chocolate_paused:
        return
    size = 0
    sources = equal(state.kind, Kind.CHOCOLATE) | equal(state.kind, Kind.CHOCOLATE_SPAWNER)
    for source in sources & equal(state.cover, Cover.NONE):
        for cell in (source - DOWN, source - RIGHT, source + RIGHT, source + DOWN):
            edible = is_loose(state, cell) and state.colour[cell] and not state.on_belt[cell]
            if edible and size < len(state.choices):
                state.choices[size] = cell
                size += 1
    if size:
        put(state, pick_listed(state, size), Kind.CHOCOLATE, 0, 0)
