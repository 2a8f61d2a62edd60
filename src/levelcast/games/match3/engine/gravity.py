"""Falling and refilling."""

import numpy as np

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import FALLS, Kind
from levelcast.games.match3.engine import mechanics
from levelcast.games.match3.engine.board import (
    GAMMA,
    copy_piece,
    create,
    disturb,
    exchange,
    is_loose,
    line_colours,
    put,
    random_colour,
    roll,
    scramble,
    wide,
)
from levelcast.games.match3.engine.state import (
    ANY,
    DOWN,
    FLOWS,
    GRID,
    NOWHERE,
    RIGHT,
    Refill,
    State,
    equal,
    having,
    never_inline,
    never_unroll,
)

# The one source of new pieces.


@inlined
def refill(state: State, spawner: int, landing: int) -> bool:
    """Emit a spawner's next piece; says whether it has reached its `landing` already.

    A candy goes straight there. A cannon's piece starts at the spawner, since it may stop sooner.
    """
    kind = mechanics.next_from_cannon(state, spawner) if state.armed else Kind.CANDY.value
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


# Falling. A chute is a run of cells that feed one another, listed from the bottom up.


@helper
def settle(state: State) -> None:
    """Let pieces fall straight, then slide into gaps that nothing feeds, until all is still."""
    never_inline()
    never_unroll()
    if state.armed:
        mechanics.take_stock(state)
        first = roll(state, state.chute_count)  # or the leftmost cannon would always fire first
        for chute in having(state.unsettled, ANY):
            if chute >= first:
                _drain(state, chute)
    for chute in having(state.unsettled, ANY):
        _drain(state, chute)
    sliding = True
    while sliding:  # this ends, since the layout closes every slope that would make a circuit
        sliding = bool(equal(state.kind, Kind.EMPTY)) and _slide(state)


@inlined
def _drain(state: State, chute: int) -> None:
    never_unroll()
    top = wide(state.straight_top[chute])
    if (
        top != NOWHERE
        and state.refill == Refill.RANDOM
        and not mechanics.cannon_is_ready(state, top)
    ):
        state.unsettled[chute] = not _fall_straight(state, wide(state.straight_bottom[chute]), top)
    while state.unsettled[chute]:
        state.unsettled[chute] = False
        if state.loop_bottom[chute] != NOWHERE:
            mechanics.cut_portal_loop(state, chute)
        _fall(state, chute)


@inlined
def _fall_straight(state: State, bottom: int, top: int) -> bool:
    """`_fall` for the commonest chute. It gives up at an ingredient, and says if it finished."""
    never_unroll()
    cell = landing = bottom
    while cell >= top:
        traits = state.traits[cell]
        if traits & FLOWS:
            copy_piece(state, cell, _unsigned(landing))
            landing -= DOWN * (traits & FALLS)
        else:
            while landing > cell:
                put(state, _unsigned(landing), Kind.EMPTY, 0, 0)
                landing -= DOWN
            if traits & FALLS:
                return False
            landing -= DOWN
        cell -= DOWN
    while landing >= top:
        refill_candy(state, _unsigned(landing))
        landing -= DOWN
    return True


@inlined
def _unsigned(cell: int) -> int:
    """The same cell, in a form that spares Numba its test for a negative index."""
    return cell & GRID - 1


@helper
def _fall(state: State, chute: int) -> None:
    never_inline()
    never_unroll()
    start, end = wide(state.chute_start[chute]), wide(state.chute_start[chute + 1])
    landing, spawner = start, -1
    for index in range(start, end):
        cell = wide(state.chute_cells[index])
        traits = state.traits[cell]
        if traits & FLOWS:
            # Gaps are copied too, and then overwritten: that is faster than telling them apart.
            copy_piece(state, cell, wide(state.chute_cells[landing]))
            landing += traits & FALLS
        elif traits & FALLS:
            _empty(state, landing, index)
            landing = mechanics.resting_place(state, index, landing)
            exchange(state, cell, wide(state.chute_cells[landing]))
            landing += 1
        else:
            _empty(state, landing, index)
            if landing <= spawner:
                _top_up(state, landing, spawner)
            landing = index + 1
        if state.spawner[cell]:
            spawner = index
    _empty(state, landing, end)
    _top_up(state, landing, spawner)


@inlined
def _empty(state: State, start: int, end: int) -> None:
    never_unroll()
    for index in range(start, end):
        put(state, wide(state.chute_cells[index]), Kind.EMPTY, 0, 0)


@helper
def _top_up(state: State, landing: int, spawner: int) -> None:
    never_unroll()
    for index in range(landing, spawner + 1):
        source = wide(state.chute_cells[spawner])
        if not refill(state, source, wide(state.chute_cells[index])):
            disturb(state, source)
            return


@helper
def _slide(state: State) -> bool:
    """Slide a piece diagonally into each gap that can take one, from the top down."""
    never_inline()
    slid, gap = False, _next_gap(state, wide(NOWHERE))
    while gap != NOWHERE:
        left, right = gap - DOWN - RIGHT, gap - DOWN + RIGHT
        from_left = _can_slide(state, left) and not state.closed_left[gap]
        from_right = _can_slide(state, right) and not state.closed_right[gap]
        if from_left or from_right:
            source = left if from_left and not (from_right and roll(state, 2)) else right
            exchange(state, source, gap)
            for cell in (gap, source):
                disturb(state, cell)
                _drain(state, wide(state.chute_of[cell]))
            slid = True
        gap = _next_gap(state, gap)
    return slid


@helper
def _next_gap(state: State, after: int) -> int:
    """The next gap that has a loose piece diagonally above it, or NOWHERE."""
    loose = having(state.traits, FALLS)
    for gap in equal(state.kind, Kind.EMPTY) & (loose << DOWN - RIGHT | loose << DOWN + RIGHT):
        if gap > after:
            return gap
    return NOWHERE


@helper
def _can_slide(state: State, source: int) -> bool:
    leaving = state.exit[source] and state.kind[source] == Kind.INGREDIENT
    return is_loose(state, source) and not leaving
