"""What a swap does when it pairs two specials, or a colour bomb and a candy."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import SPECIAL, Goal, Kind
from levelcast.games.match3.engine.board import (
    credit,
    credit_piece,
    is_loose,
    put,
    queue_blast,
    roll,
    vacate,
    wide,
)
from levelcast.games.match3.engine.state import DOWN, RIGHT, Blast, State


@helper
def combine(state: State, first: int, second: int) -> bool:
    """Use up the swapped pair if it combines. Blasts centre on `second`."""
    low, high = (first, second) if state.kind[first] <= state.kind[second] else (second, first)
    if state.kind[high] == Kind.COLOUR_BOMB:
        _with_colour_bomb(state, high, low)
    elif state.kind[low] == Kind.COLOUR_BOMB:
        _with_colour_bomb(state, low, high)
    elif not state.traits[first] & state.traits[second] & SPECIAL:
        return False
    elif state.kind[low] == Kind.WRAPPED:
        credit(state, Goal.WRAPPED_WRAPPED)
        for cell in (first, second):
            _spend(state, cell)
            put(state, cell, Kind.PRIMED, 0, 2 if cell == second else 0)
        state.primed = True
        queue_blast(state, Blast.SQUARE, second, 2)
    else:
        reach = 1 if state.kind[high] == Kind.WRAPPED else 0
        credit(state, Goal.STRIPED_WRAPPED if reach else Goal.STRIPED_STRIPED)
        _spend(state, first)
        _spend(state, second)
        for offset in range(-reach, reach + 1):
            queue_blast(state, Blast.ROW, second + offset * DOWN, 0)
            queue_blast(state, Blast.COLUMN, second + offset * RIGHT, 0)
    return True


@helper
def _with_colour_bomb(state: State, bomb: int, partner: int) -> None:
    kind, colour = wide(state.kind[partner]), wide(state.colour[partner])
    if kind == Kind.COLOUR_BOMB:
        credit(state, Goal.TWO_COLOUR_BOMBS)
        _spend(state, partner)
        queue_blast(state, Blast.BOARD, bomb, 0)
    elif colour:
        if state.traits[partner] & SPECIAL:
            _spread(state, kind, colour)
        queue_blast(state, Blast.COLOUR, bomb, colour)
    else:
        return
    _spend(state, bomb)


@helper
def _spread(state: State, kind: int, colour: int) -> None:
    """Turn every plain candy of a colour into the special."""
    striped = kind in (Kind.STRIPED_ROW.value, Kind.STRIPED_COLUMN.value)
    if striped:
        credit(state, Goal.STRIPED_COLOUR_BOMB)
    elif kind == Kind.WRAPPED:
        credit(state, Goal.WRAPPED_COLOUR_BOMB)
    for index in range(state.cell_count):
        cell = wide(state.cells[index])
        if (
            state.kind[cell] == Kind.CANDY
            and state.colour[cell] == colour
            and is_loose(state, cell)
        ):
            put(state, cell, Kind.STRIPED_ROW + roll(state, 2) if striped else kind, colour, 0)


@helper
def _spend(state: State, cell: int) -> None:
    credit_piece(state, cell)
    vacate(state, cell)
