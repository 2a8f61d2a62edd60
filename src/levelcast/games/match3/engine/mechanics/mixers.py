"""A magic mixer turns candies into blockers whenever it is left alone for long enough."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Cover, Kind
from levelcast.games.match3.engine.board import (
    create,
    may_hold,
    pick_plain,
    queue_blast,
    roll,
    set_cover,
    wide,
)
from levelcast.games.match3.engine.cell_sets import ANY, equal, having
from levelcast.games.match3.engine.state import NOWHERE, Blast, State


@helper
def tick(state: State) -> None:
    if may_hold(state, Kind.MIXER):
        for cell in equal(state.kind, Kind.MIXER) & equal(state.cover, Cover.NONE):
            state.mixer_timer[cell] += 1


@helper
def interrupt(state: State, cell: int, destroyed: bool) -> None:
    state.mixer_timer[cell] = 0
    if destroyed:
        queue_blast(state, Blast.SQUARE, cell, 1)


@helper
def spew(state: State) -> None:
    if not may_hold(state, Kind.MIXER):
        return
    for mixer in having(state.mixer_timer, ANY):
        if state.mixer_timer[mixer] >= state.mixer_every:
            state.mixer_timer[mixer] = 0
            choice = roll(state, state.mixer_choices)
            kind, layers = wide(state.mixer_makes[choice, 0]), wide(state.mixer_makes[choice, 1])
            for _ in range(state.mixer_amount):
                cell = pick_plain(state)
                if cell != NOWHERE:
                    create(state, cell, kind, wide(state.colour[cell]), layers)
                    set_cover(state, cell, wide(state.mixer_makes[choice, 2]))
