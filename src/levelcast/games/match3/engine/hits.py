"""What a match, a blast or a pair of specials does to the cells that it reaches."""

from enum import IntEnum

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import (
    BRITTLE,
    COLOURED,
    IMMUNE,
    SPECIAL,
    STOPS_BEAM,
    WILD,
    Goal,
    Kind,
)
from levelcast.games.match3.engine import mechanics
from levelcast.games.match3.engine.board import (
    cells_ahead,
    credit,
    credit_colour,
    credit_piece,
    is_plain,
    plain_cells,
    put,
    queue_blast,
    roll,
    vacate,
    wide,
)
from levelcast.games.match3.engine.state import (
    DOWN,
    NOWHERE,
    RIGHT,
    Blast,
    Cells,
    State,
    equal,
    having,
    never_inline,
    never_unroll,
)

# What happens to a cell that a match or a blast reaches: the mechanics, in their order.


BLAST_POINTS = 60


class Cause(IntEnum):
    MATCH = 0
    NEIGHBOUR = 1  # a match beside the cell
    BLAST = 2


@inlined
def hit(state: State, cell: int, cause: Cause) -> None:
    if is_plain(state, cell):  # as nearly all are, so this case costs no call
        credit_colour(state, cell)
        _remove(state, cell, cause)
    else:
        _hit_other(state, cell, cause)


@helper
def _remove(state: State, cell: int, cause: Cause) -> None:
    vacate(state, cell)
    state.removed += 1
    mechanics.wipe_jelly(state, cell)
    if cause == Cause.BLAST:
        state.score += BLAST_POINTS


@helper
def _hit_other(state: State, cell: int, cause: Cause) -> None:
    never_inline()
    kind, traits = wide(state.kind[cell]), state.traits[cell]
    if traits & IMMUNE:
        return
    if state.cover[cell]:
        mechanics.remove_cover(state, cell)
    elif traits & (COLOURED | SPECIAL):
        colour = wide(state.colour[cell])
        credit_piece(state, cell)
        _remove(state, cell, cause)
        _after_removal(state, cell, kind, colour)
    elif kind != Kind.EMPTY:
        _hit_blocker(state, cell, kind)
    elif not state.vacated[cell]:
        mechanics.wipe_jelly(state, cell)


@helper
def _after_removal(state: State, cell: int, kind: int, colour: int) -> None:
    if kind == Kind.FISH:
        mechanics.release_fish(state, cell, wide(mechanics.FISH_IN_SCHOOL), wide(Kind.CANDY))
    elif kind == Kind.COCONUT_WHEEL:
        mechanics.launch_wheel_anywhere(state, cell)
    elif kind == Kind.UFO:
        mechanics.launch_ufo(state)
    elif kind == Kind.BOMB:
        mechanics.defuse_bomb(state)
    elif kind == Kind.KEY:
        mechanics.turn_key(state)
    elif kind == Kind.MYSTERY:
        mechanics.open_mystery(state, cell, colour)
    elif kind == Kind.LUCKY:
        mechanics.open_lucky(state, cell, colour)
    else:
        mechanics.fire_special(state, cell, kind)


@helper
def _hit_blocker(state: State, cell: int, kind: int) -> None:
    if kind == Kind.CAKE:
        mechanics.hit_cake(state, cell)
    elif kind == Kind.BOBBER:
        mechanics.release_fish(state, cell, wide(1), wide(Kind.CANDY))
    else:
        gone = mechanics.chip_blocker(state, cell)
        if kind == Kind.CHOCOLATE:
            mechanics.note_chocolate_removal(state)
        elif kind == Kind.MIXER:
            mechanics.interrupt_mixer(state, cell, gone)
        elif kind == Kind.POPCORN and gone:
            mechanics.pop_popcorn(state, cell)


@inlined
def hit_matched(state: State, cell: int, cause: Cause) -> None:
    """Hit a cell, and the brittle pieces beside it that this match has not yet hurt."""
    hit(state, cell, cause)
    traits = state.traits
    vertical = traits[cell - DOWN] | traits[cell + DOWN]
    if (vertical | traits[cell - RIGHT] | traits[cell + RIGHT]) & BRITTLE:
        _nudge(state, cell)


@helper
def _nudge(state: State, cell: int) -> None:
    never_inline()
    never_unroll()
    for beside in (cell - DOWN, cell - RIGHT, cell + RIGHT, cell + DOWN):
        if state.traits[beside] & BRITTLE and state.nudged_by[beside] != state.match_number:
            state.nudged_by[beside] = state.match_number
            _hit_other(state, beside, Cause.NEIGHBOUR)


# The queue of blasts. A blast may set off specials, whose blasts join the queue.


@helper
def run_blasts(state: State) -> None:
    never_inline()
    never_unroll()
    done = 0
    while done < state.blast_count:
        blast = state.blasts[done, 0]
        cell, argument = wide(state.blasts[done, 1]), wide(state.blasts[done, 2])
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
                hit(state, wide(state.cells[index]), Cause.BLAST)
        elif blast == Blast.FISH:
            _swim(state, argument)
        else:
            _roll_wheel(state, cell, argument - cell, blast == Blast.LONG_WHEEL)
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
def _swim(state: State, carried: int) -> None:
    cell = mechanics.fish_target(state)
    if cell != NOWHERE:
        hit(state, cell, Cause.BLAST)
        mechanics.queue_effect(state, cell, carried)


@helper
def _roll_wheel(state: State, start: int, step: int, whole_line: bool) -> None:
    never_inline()
    never_unroll()
    made = 0
    for distance in range(cells_ahead(start, step) + 1):
        cell = start + distance * step
        made += mechanics.stripe(state, cell, step)
        hit(state, cell, Cause.BLAST)
        if made == mechanics.WHEEL_STRIPES and not whole_line:
            return


@helper
def _remove_colour(state: State, colour: int) -> None:
    never_inline()
    state.match_number = state.match_number % 255 + 1
    cells = _of_colour(state, colour)
    for cell in cells:
        state.nudged_by[cell] = state.match_number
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
        mechanics.release_fish(
            state, cell, mechanics.FISH_IN_SCHOOL * (2 if carried == Kind.FISH else 1), carried
        )
    else:
        if kind == Kind.COCONUT_WHEEL:
            mechanics.launch_wheel(state, cell, cell - partner, special)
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
    mechanics.wipe_jelly(state, cell)
