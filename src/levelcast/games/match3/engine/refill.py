"""The one source of new pieces."""

from levelcast.core.compiled import inlined
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.engine.board import create, line_colours, put, random_colour, roll, wide
from levelcast.games.match3.engine.mechanics import cannons
from levelcast.games.match3.engine.state import Refill, State


@inlined
def refill(state: State, spawner: int, landing: int) -> bool:
    """Emit a spawner's next piece; says whether it has reached its `landing` already.

    A candy goes straight there. A cannon's piece starts at the spawner, since it may stop sooner.
    """
    kind = cannons.next_kind(state, spawner) if state.armed else Kind.CANDY.value
    avoided = line_colours(state, landing) if state.refill == Refill.CALM else 0
    colour = random_colour(state, avoided)
    if kind == Kind.CANDY:
        put(state, landing, Kind.CANDY, colour, 0)
        return True
    create(state, spawner, kind, colour, wide(0))
    return False


@inlined
def refill_candy(state: State, landing: int) -> None:
    """What `refill` comes to when it is random and no cannon is ready."""
    put(state, landing, Kind.CANDY, 1 << roll(state, state.colours), 0)
