"""Specials that a player brings along, each in place of a random candy."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import create, pick_plain, roll, wide
from levelcast.games.match3.engine.state import NOWHERE, State


@helper
def place(state: State) -> None:
    for kind in range(len(state.boosters)):
        for _ in range(state.boosters[kind]):
            cell = pick_plain(state)
            if cell != NOWHERE:
                turned = kind + roll(state, 2) if kind == Kind.STRIPED_ROW else kind
                create(state, cell, turned, wide(state.colour[cell]), wide(0))
