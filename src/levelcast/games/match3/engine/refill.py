"""The one source of new pieces."""

import numpy as np

from levelcast.core.compiled import inlined
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import (
    GAMMA,
    create,
    line_colours,
    put,
    random_colour,
    roll,
    scramble,
    wide,
)
from levelcast.games.match3.engine.mechanics import cannons
from levelcast.games.match3.engine.state import DOWN, Refill, State


@inlined
def refill(state: State, spawner: int, landing: int) -> bool:
    """Emit a spawner's next piece; says whether it has reached its `landing` already.

    A candy goes straight there. A cannon's piece starts at the spawner, since it may stop sooner.
    """
    kind = cannons.next_kind(state, spawner) if state.armed else Kind.CANDY.value
    if state.refill == Refill.TABLE:
        colour = _next_in_table(state, spawner % DOWN)
    elif state.refill == Refill.EASED and roll(state, 100) < state.favour:
        colour = wide(state.favoured)
    else:
        avoided = line_colours(state, landing) if state.refill == Refill.CALM else 0
        colour = random_colour(state, avoided)
    if kind == Kind.CANDY:
        put(state, landing, Kind.CANDY, colour, 0)
        return True
    create(state, spawner, kind, colour, wide(0))
    return False


@inlined
def _next_in_table(state: State, column: int) -> int:
    """An entry is worked out from its place, so a table takes no room and never runs out."""
    place = state.drawn[column] * DOWN + column
    state.drawn[column] += 1
    return 1 << scramble(state.table + np.uint64(place) * GAMMA, state.colours)


@inlined
def refill_candy(state: State, landing: int) -> None:
    """What `refill` comes to when it is random and no cannon is ready."""
    put(state, landing, Kind.CANDY, 1 << roll(state, state.colours), 0)
