"""What a swap does when it pairs two specials, or a wild piece and a candy."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import SPECIAL, WILD, Goal, Kind
from levelcast.games.match3.engine.board import (
    credit,
    credit_piece,
    plain_cells,
    put,
    queue_blast,
    roll,
    vacate,
    wide,
)
from levelcast.games.match3.engine.cell_sets import equal
from levelcast.games.match3.engine.hits import Cause, hit
from levelcast.games.match3.engine.mechanics import fish, jelly, wheels
from levelcast.games.match3.engine.state import DOWN, RIGHT, Blast, State


@helper
def combine(state: State, first: int, second: int) -> None:
    """Set off the pair that has just been swapped, if it combines."""
    if not (state.traits[first] | state.traits[second]) & SPECIAL:
        return
    for lead in (Kind.COCONUT_WHEEL, Kind.UFO, Kind.COLOUR_BOMB, Kind.FISH):
        if state.kind[second] == lead:
            _led_by(state, second, first)
            return
        if state.kind[first] == lead:
            _led_by(state, first, second)
            return
    if state.traits[first] & state.traits[second] & SPECIAL:
        _stripes_and_wraps(state, first, second)


@helper
def _led_by(state: State, cell: int, partner: int) -> None:
    kind, special = state.kind[cell], state.traits[partner] & SPECIAL != 0
    if not (special or (state.traits[cell] & WILD and state.colour[partner])):
        return
    if kind == Kind.UFO:
        hit(state, cell, Cause.MATCH)
    else:
        _spend(state, cell)
    if kind == Kind.COLOUR_BOMB:
        _with_colour_bomb(state, partner)
    elif kind == Kind.FISH:
        carried = wide(state.kind[partner])
        _spend(state, partner)
        fish.release(state, cell, fish.SCHOOL * (2 if carried == Kind.FISH else 1), carried)
    else:
        if kind == Kind.COCONUT_WHEEL:
            wheels.launch(state, cell, cell - partner, special)
        if special:
            hit(state, partner, Cause.MATCH)


@helper
def _stripes_and_wraps(state: State, first: int, second: int) -> None:
    """The blast centres on `second`, the lower or right-hand cell."""
    wraps = (state.kind[first] == Kind.WRAPPED) + (state.kind[second] == Kind.WRAPPED)
    credit(state, (Goal.STRIPED_STRIPED, Goal.STRIPED_WRAPPED, Goal.WRAPPED_WRAPPED)[wraps])
    _spend(state, first)
    _spend(state, second)
    if wraps == 2:
        put(state, second, Kind.PRIMED, 0, 2)
        state.primed = True
        queue_blast(state, Blast.SQUARE, second, 2)
        return
    for offset in range(-wraps, wraps + 1):
        queue_blast(state, Blast.ROW, second + offset * DOWN, 0)
        queue_blast(state, Blast.COLUMN, second + offset * RIGHT, 0)


@helper
def _with_colour_bomb(state: State, partner: int) -> None:
    kind, colour = wide(state.kind[partner]), wide(state.colour[partner])
    if kind == Kind.COLOUR_BOMB:
        credit(state, Goal.TWO_COLOUR_BOMBS)
        _spend(state, partner)
        queue_blast(state, Blast.BOARD, partner, 0)
        return
    if state.traits[partner] & SPECIAL:
        _spread(state, kind, colour)
    queue_blast(state, Blast.COLOUR, partner, colour)


@helper
def _spread(state: State, kind: int, colour: int) -> None:
    """Turn every plain candy of a colour into the special."""
    striped = Kind.STRIPED_ROW <= kind <= Kind.STRIPED_COLUMN
    if striped:
        credit(state, Goal.STRIPED_COLOUR_BOMB)
    elif kind == Kind.WRAPPED:
        credit(state, Goal.WRAPPED_COLOUR_BOMB)
    for cell in plain_cells(state) & equal(state.colour, colour):
        put(state, cell, Kind.STRIPED_ROW + roll(state, 2) if striped else kind, colour, 0)


@helper
def _spend(state: State, cell: int) -> None:
    """Remove a special without its own effect."""
    credit_piece(state, cell)
    vacate(state, cell)
    state.removed += 1
    jelly.wipe(state, cell)
