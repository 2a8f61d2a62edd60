"""Blasts, and the swaps of two specials that set them off.

Blasts wait in a queue. One may hit further specials, whose blasts join the queue.
"""

from levelcast.core.compiled import helper, never_inline, never_unroll
from levelcast.games.match3.elements import (
    BRITTLE,
    COLOURED,
    FALLS,
    IMMUNE,
    SPECIAL,
    STOPS_BEAM,
    WILD,
    Goal,
    Kind,
)
from levelcast.games.match3.engine.cells import (
    ANY,
    DOWN,
    NOWHERE,
    RIGHT,
    Cells,
    equal,
    having,
)
from levelcast.games.match3.engine.film import Moment, film
from levelcast.games.match3.engine.hits import (
    BLAST_POINTS,
    BOMB_POINTS,
    FISH_IN_SCHOOL,
    Cause,
    hit,
    hit_matched,
    launch_wheel,
    prime,
    queue_effect,
    release_fish,
    remove,
)
from levelcast.games.match3.engine.state import (
    RESERVED,
    Blast,
    State,
    cells_ahead,
    credit,
    credit_piece,
    int64,
    is_plain,
    mark_unsettled,
    pick,
    plain_cells,
    put,
    queue_blast,
    roll,
    vacate,
)

WHEEL_STRIPES = 3


@helper
def run_blasts(state: State) -> None:
    never_inline()
    never_unroll()
    done = 0
    while done < state.blast_count:
        blast = state.blasts[done, 0]
        cell, argument = int64(state.blasts[done, 1]), int64(state.blasts[done, 2])
        done += 1
        if blast == Blast.ROW or blast == Blast.COLUMN:
            _beam(state, cell, RIGHT if blast == Blast.ROW else DOWN)
        elif blast == Blast.SQUARE:
            for row in range(-argument, argument + 1):
                for column in range(-argument, argument + 1):
                    hit(state, cell + row * DOWN + column, Cause.BLAST)
        elif blast == Blast.COLOUR:
            _remove_colour(state, argument if argument else _commonest_colour(state))
        elif blast == Blast.BOARD:
            for index in range(state.cell_count):
                hit(state, int64(state.cells[index]), Cause.BLAST)
        elif blast == Blast.FISH:
            _swim(state, argument)
        elif blast == Blast.DROP:
            _drop_wrapped(state)
        else:
            _roll_wheel(state, cell, argument - cell, blast == Blast.LONG_WHEEL)
        film(state, Moment.BLAST)
    state.blast_count = 0


@helper
def _beam(state: State, origin: int, step: int) -> None:
    never_unroll()
    hit(state, origin, Cause.BLAST)
    for direction in (-step, step):
        for distance in range(1, cells_ahead(origin, direction) + 1):
            cell = origin + distance * direction
            stopped = state.traits[cell] & STOPS_BEAM
            hit(state, cell, Cause.BLAST)
            if stopped:
                break


@helper
def fire_primed(state: State) -> None:
    """Give each wrapped candy its second blast, where it has landed."""
    state.primed = False
    for cell in equal(state.kind, Kind.PRIMED):
        queue_blast(state, Blast.SQUARE, cell, int64(state.count[cell]))
        vacate(state, cell)
        state.vacated[cell] = False  # so that this blast reaches the jelly under it


@helper
def _swim(state: State, carried: int) -> None:
    """A fish hits its target, and adds the effect of the kind of special that it carries."""
    spent = equal(state.kind, Kind.CAKE) & equal(state.count, 0)
    shunned = equal(state.kind, Kind.BOBBER) | equal(state.kind, Kind.POPCORN) | spent
    cells = having(state.traits, ANY ^ IMMUNE) | having(state.cover, ANY)
    cell = _target(state, cells - having(state.traits, IMMUNE) - shunned)
    if cell != NOWHERE:
        hit(state, cell, Cause.BLAST)
        queue_effect(state, cell, carried)


@helper
def _target(state: State, cells: Cells) -> int:
    """One of the cells that has jelly; failing that, a blocker, or else any piece."""
    never_inline()
    jelly = having(state.jelly, ANY) - having(state.vacated, ANY)
    blockers = having(state.cover, ANY) | having(state.traits, BRITTLE | STOPS_BEAM)
    if cells & jelly:
        return pick(state, cells & jelly)
    if cells & blockers:
        return pick(state, cells & blockers)
    return pick(state, cells & having(state.traits, FALLS))


@helper
def _drop_wrapped(state: State) -> None:
    """A UFO's wrapped candy takes the place of a candy or a simple blocker, and goes off."""
    never_inline()
    kind = state.kind
    blockers = equal(kind, Kind.FROSTING) | equal(kind, Kind.SWIRL) | equal(kind, Kind.CHOCOLATE)
    targets = equal(kind, Kind.CANDY) | equal(kind, Kind.EMPTY) | blockers
    targets = targets - having(state.traits, IMMUNE) - equal(state.vacated, RESERVED)
    cell = _target(state, targets)
    if cell == NOWHERE:  # a blast has just emptied the board
        cell = pick(state, targets)
    if cell != NOWHERE:
        while kind[cell] != Kind.EMPTY:
            hit(state, cell, Cause.BLAST)
        credit(state, Goal.WRAPPED)  # real levels with UFOs order more than matches could make
        prime(state, cell, int64(1))
        mark_unsettled(state, cell)


@helper
def _roll_wheel(state: State, start: int, step: int, whole_line: bool) -> None:
    """A coconut wheel stripes the plain candies that it crosses, and sets them off."""
    never_inline()
    never_unroll()
    striped = Kind.STRIPED_COLUMN if abs(step) == RIGHT else Kind.STRIPED_ROW
    made = 0
    for distance in range(cells_ahead(start, step) + 1):
        cell = start + distance * step
        if is_plain(state, cell):
            put(state, cell, striped.value, int64(state.colour[cell]), int64(0))
            made += 1
        hit(state, cell, Cause.BLAST)
        if made == WHEEL_STRIPES and not whole_line:
            return


@helper
def _remove_colour(state: State, colour: int) -> None:
    """The points of each candy and bomb are multiplied by the number that go."""
    never_inline()
    state.match_number = state.match_number % 255 + 1
    cells = _of_colour(state, colour)
    loose = cells & having(state.traits, FALLS)
    points = BLAST_POINTS * len(loose) + BOMB_POINTS * len(loose & equal(state.kind, Kind.BOMB))
    state.score += points * (len(loose) - 1)  # the hits score them once
    for cell in cells:
        state.hit_by_match[cell] = state.match_number
    for cell in cells:
        hit_matched(state, cell, Cause.BLAST)


@helper
def _commonest_colour(state: State) -> int:
    commonest, most = 0, 0
    for number in range(6):
        count = len(_of_colour(state, 1 << number))
        if count > most:
            commonest, most = 1 << number, count
    return commonest


@helper
def _of_colour(state: State, colour: int) -> Cells:
    return having(state.colour, colour) & having(state.traits, COLOURED)


# What a swap does when it pairs two specials, or a wild piece and a candy.


@helper
def combine(state: State, first: int, second: int) -> None:
    """Set off the pair that has just been swapped, if it combines."""
    if not (state.traits[first] | state.traits[second]) & SPECIAL:
        return
    for lead in (Kind.COCONUT_WHEEL, Kind.UFO, Kind.COLOUR_BOMB, Kind.FISH):
        if state.kind[second] == lead:
            _combine_with(state, second, first)
            return
        if state.kind[first] == lead:
            _combine_with(state, first, second)
            return
    if state.traits[first] & state.traits[second] & SPECIAL:
        _stripes_and_wraps(state, first, second)


@helper
def _combine_with(state: State, cell: int, partner: int) -> None:
    kind, special = state.kind[cell], state.traits[partner] & SPECIAL != 0
    if not (special or (state.traits[cell] & WILD and state.colour[partner])):
        return
    if kind == Kind.UFO:
        hit(state, cell, Cause.MATCH)
    else:
        _consume(state, cell)
    if kind == Kind.COLOUR_BOMB:
        _with_colour_bomb(state, partner)
    elif kind == Kind.FISH:
        carried = int64(state.kind[partner])
        _consume(state, partner)
        release_fish(state, cell, FISH_IN_SCHOOL * (2 if carried == Kind.FISH else 1), carried)
    else:
        if kind == Kind.COCONUT_WHEEL:
            launch_wheel(state, cell, cell - partner, special)
        if special or kind == Kind.UFO:
            hit(state, partner, Cause.MATCH)


@helper
def _stripes_and_wraps(state: State, first: int, second: int) -> None:
    """The blast centres on `second`, the lower or right-hand cell."""
    wraps = (state.kind[first] == Kind.WRAPPED) + (state.kind[second] == Kind.WRAPPED)
    credit(state, (Goal.STRIPED_STRIPED, Goal.STRIPED_WRAPPED, Goal.WRAPPED_WRAPPED)[wraps])
    _consume(state, first)
    _consume(state, second)
    if wraps == 2:
        prime(state, second, int64(2))
        return
    for offset in range(-wraps, wraps + 1):
        queue_blast(state, Blast.ROW, second + offset * DOWN, 0)
        queue_blast(state, Blast.COLUMN, second + offset * RIGHT, 0)


@helper
def _with_colour_bomb(state: State, partner: int) -> None:
    kind, colour = int64(state.kind[partner]), int64(state.colour[partner])
    if kind == Kind.COLOUR_BOMB:
        credit(state, Goal.TWO_COLOUR_BOMBS)
        _consume(state, partner)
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
def _consume(state: State, cell: int) -> None:
    """Remove a special without its own effect."""
    credit_piece(state, cell)
    remove(state, cell, Cause.MATCH)
