"""Falling and refilling.

A chute is a run of cells that feed one another, listed from the bottom up. A spawner emits candy,
unless it is also a cannon and another kind of piece is due. Some cannons emit no candy.
"""

import numpy as np

from levelcast.core.compiled import (
    GAMMA,
    helper,
    inlined,
    never_inline,
    never_unroll,
    splitmix_below,
)
from levelcast.games.match3.elements import CANNONS, FALLS, Goal, Kind
from levelcast.games.match3.engine.cells import (
    ANY,
    DOWN,
    NOWHERE,
    RIGHT,
    equal,
    having,
)
from levelcast.games.match3.engine.state import (
    CANNON_ONLY,
    FLOWS,
    SPAWNS_CANDY,
    Refill,
    State,
    copy_piece,
    create,
    exchange,
    int64,
    is_loose,
    line_colours,
    mark_unsettled,
    pick_listed,
    plain_cells,
    put,
    random_colour,
    roll,
)

_CANNON_KINDS = np.array(list(CANNONS.values()), np.int64)
_INGREDIENT_CANNON = list(CANNONS).index("ingredient")
EVERY, KEEP, MOST = range(3)  # the columns of `supplies`, as in `level.Supply`


@helper
def settle(state: State) -> None:
    """Let pieces fall straight, then slide into gaps that nothing feeds, until all is still."""
    never_inline()
    never_unroll()
    if state.armed:
        _count_due(state)
        if state.cannons_ready:
            for cell in equal(state.spawner, CANNON_ONLY) & equal(state.kind, Kind.EMPTY):
                mark_unsettled(state, cell)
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
    top, end = int64(state.straight_top[chute]), int64(state.chute_start[chute + 1])
    is_simple = top != NOWHERE and state.refill == Refill.RANDOM
    while state.unsettled[chute]:
        start = end - state.unsettled[chute]
        while (start > state.chute_start[chute]) & _is_gap(state, max(start - 1, 0)):
            start -= 1  # a gap that a blocker had kept
        state.unsettled[chute] = 0
        if is_simple and not _cannon_is_ready(state, top):
            if _fall_straight(state, int64(state.chute_cells[start]), top):
                return
        elif state.loop_bottom[chute] != NOWHERE:
            _cut_portal_loop(state, chute)
        _fall(state, start, end)


@inlined
def _is_gap(state: State, index: int) -> bool:
    return state.kind[state.chute_cells[index]] == Kind.EMPTY


@inlined
def _fall_straight(state: State, bottom: int, top: int) -> bool:
    """`_fall` for an upright chute with random refills. Returns False at an ingredient."""
    never_unroll()
    cell = landing = bottom
    while cell >= top:
        traits = state.traits[cell]
        if traits & FLOWS:
            copy_piece(state, cell, landing)
            landing -= DOWN * (traits & FALLS)
        else:
            while landing > cell:
                put(state, landing, Kind.EMPTY, 0, 0)
                landing -= DOWN
            if traits & FALLS:
                return False
            landing -= DOWN
        cell -= DOWN
    seen = 1 - state.blind
    while landing >= top:
        put(state, landing, Kind.CANDY, seen << roll(state, state.colours), 0)
        landing -= DOWN
    return True


@helper
def _fall(state: State, start: int, end: int) -> None:
    """In a chute's part of `chute_cells`, from `start` up."""
    never_inline()
    never_unroll()
    landing, spawner = start, -1
    for index in range(start, end):
        cell = int64(state.chute_cells[index])
        traits = state.traits[cell]
        if traits & FLOWS:
            # Gaps are copied too, and then overwritten: that is faster than telling them apart.
            copy_piece(state, cell, int64(state.chute_cells[landing]))
            landing += traits & FALLS
        elif traits & FALLS:
            _empty(state, landing, index)
            stop = index  # an ingredient, which falls no further than an exit
            while stop > landing and not state.exit[state.chute_cells[stop]]:
                stop -= 1
            exchange(state, cell, int64(state.chute_cells[stop]))
            landing = stop + 1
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
        put(state, int64(state.chute_cells[index]), Kind.EMPTY, 0, 0)


@helper
def _top_up(state: State, landing: int, spawner: int) -> None:
    """Fill a chute's gap from its top spawner or, if that has nothing to emit, from one below."""
    never_unroll()
    while landing <= spawner:
        source = int64(state.chute_cells[spawner])
        kind = _next_from_cannon(state, source) if state.armed else Kind.CANDY.value
        if kind == Kind.CANDY and state.spawner[source] != SPAWNS_CANDY:
            spawner -= 1
        elif _refill(state, source, int64(state.chute_cells[landing]), kind):
            landing += 1
        else:
            mark_unsettled(state, source)
            return


@helper
def _slide(state: State) -> bool:
    """Slide a piece diagonally into each gap that can take one, from the top down."""
    never_inline()
    slid, gap = False, _next_gap(state, int64(NOWHERE))
    while gap != NOWHERE:
        left, right = gap - DOWN - RIGHT, gap - DOWN + RIGHT
        from_left = _can_slide(state, left) and not state.closed_left[gap]
        from_right = _can_slide(state, right) and not state.closed_right[gap]
        if from_left or from_right:
            source = left if from_left and not (from_right and roll(state, 2)) else right
            exchange(state, source, gap)
            for cell in (gap, source):
                mark_unsettled(state, cell)
                _drain(state, int64(state.chute_of[cell]))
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


@helper
def _cut_portal_loop(state: State, chute: int) -> None:
    """Turn a looped chute so that it starts where pieces come to rest.

    That is on a fixed piece if there is one. Otherwise they would fall forever, and the loop is
    cut at a set place.
    """
    never_inline()
    never_unroll()
    start = int64(state.chute_start[chute])
    size, turn = state.chute_start[chute + 1] - start, 0
    for index in range(size):
        cell = int64(state.chute_cells[start + index])
        if state.kind[cell] != Kind.EMPTY and not is_loose(state, cell):
            turn = index
            break
        if cell == state.loop_bottom[chute]:
            turn = index
    if turn:
        for index in range(size):
            state.choices[index] = state.chute_cells[start + (index + turn) % size]
        for index in range(size):
            state.chute_cells[start + index] = state.choices[index]


# New pieces.


@inlined
def _refill(state: State, spawner: int, landing: int, kind: int) -> bool:
    """Emit a spawner's next piece. Returns whether it has reached its `landing` already.

    A candy goes straight there. A cannon's piece starts at the spawner, since it may stop sooner.
    """
    if state.refill == Refill.TABLE:
        column = spawner % DOWN  # an entry follows from its index, so a table is never stored
        index = np.uint64(state.drawn[column] * DOWN + column)
        state.drawn[column] += 1
        colour = 1 << splitmix_below(state.table + index * GAMMA, state.colours)
    elif state.refill == Refill.EASED and roll(state, 100) < state.favour:
        colour = int64(state.favoured)
    else:
        avoided = line_colours(state, landing) if state.refill == Refill.CALM else 0
        colour = 0 if state.blind else random_colour(state, avoided)
    if kind == Kind.CANDY:
        put(state, landing, Kind.CANDY, colour, 0)
        return True
    create(state, spawner, kind, colour, int64(0))
    return False


@helper
def tick_cannons(state: State) -> None:
    """Load those whose interval is over. No swirl comes in the move after one was removed."""
    if state.armed:
        state.swirls_paused, state.swirl_removed = state.swirl_removed, False
        for cannon in range(len(_CANNON_KINDS)):
            every = state.supplies[cannon, EVERY]
            if every and state.moves_made % every == 0:
                state.cannon_loaded[cannon] = True


@helper
def place_ingredients(state: State) -> None:
    """Put those that are due at the start in place of the candies in their spawners."""
    _count_due(state)
    for _ in range(state.cannon_due[_INGREDIENT_CANNON]):
        size = 0
        for cell in plain_cells(state) - having(state.exit, ANY):
            state.choices[size] = cell
            size += state.cannons[cell] >> _INGREDIENT_CANNON & 1
        if size:
            put(state, pick_listed(state, size), Kind.INGREDIENT, 0, 0)


@helper
def _count_due(state: State) -> None:
    """Work out how many of each kind are due, before pieces fall."""
    state.cannons_ready = 0
    for cannon in range(len(_CANNON_KINDS)):
        if not state.armed >> cannon & 1:
            continue
        kind = _CANNON_KINDS[cannon]
        present = len(equal(state.kind, kind))
        if kind == Kind.STRIPED_ROW:
            present += len(equal(state.kind, Kind.STRIPED_COLUMN))
        due = max(state.supplies[cannon, KEEP] - present, int64(state.cannon_loaded[cannon]))
        if state.supplies[cannon, MOST]:
            due = min(due, state.supplies[cannon, MOST] - present)
        if kind == Kind.INGREDIENT:
            due = min(due, state.needed[Goal.INGREDIENTS.value] - present)
        elif kind == Kind.SWIRL and state.swirls_paused:
            due = 0
        state.cannon_due[cannon] = min(max(0, due), state.cell_count)
        state.cannons_ready |= int64(due > 0) << cannon


@inlined
def _cannon_is_ready(state: State, spawner: int) -> bool:
    """Whether the spawner may have more than candy to emit in this fall."""
    return state.cannons_ready != 0 and state.cannons[spawner] & state.cannons_ready != 0


@helper
def _next_from_cannon(state: State, spawner: int) -> int:
    """What this spawner emits now."""
    if _cannon_is_ready(state, spawner) and state.refill != Refill.CALM:
        for cannon in range(len(_CANNON_KINDS)):
            if state.cannons[spawner] >> cannon & 1 and state.cannon_due[cannon]:
                state.cannon_due[cannon] -= 1
                state.cannon_loaded[cannon] = False
                kind = _CANNON_KINDS[cannon]
                return kind + roll(state, 2) if kind == Kind.STRIPED_ROW else kind
    return Kind.CANDY.value
