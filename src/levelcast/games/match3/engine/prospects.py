"""What a board offers the next move: lines to complete, and specials to pair or fire."""

from enum import IntEnum
from typing import Any, cast

import numpy as np
from numpy import uint8 as byte  # Numba would widen each result, and a vector hold fewer
from numpy import uint64 as at  # a test for a negative index would stop a loop from vectorising

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import (
    BRITTLE,
    COLOURS,
    FALLS,
    IMMUNE,
    SPECIAL,
    STOPS_BEAM,
    Goal,
    Kind,
)
from levelcast.games.match3.engine.cells import (
    ANY,
    DOWN,
    FIRST,
    LAST,
    RIGHT,
    Cells,
    equal,
    having,
)
from levelcast.games.match3.engine.matches import has, update_matchable
from levelcast.games.match3.engine.state import (
    State,
    cells_ahead,
    int64,
    may_hold,
    plain_cells,
    wanted_colours,
)

_PAIRS = tuple(goal for goal in Goal if Goal.STRIPED_STRIPED <= goal <= Goal.TWO_COLOUR_BOMBS)
PROSPECTS = (
    *("next_fours", "next_corners", "next_fives", "nearly_fives", "row_pairs", "column_pairs"),
    *("refills_by_pairs", "refills_by_candy", "refills", "refilled_jelly", "refills_in_threes"),
    *("next_threes", "next_jelly", "next_corner_jelly", "next_blockers", "next_wanted"),
    *("next_fires", "next_urgent_bombs", "next_keys", "next_drops", "wanted_on_board"),
    *("commonest", "aimed", "aimed_far"),
    *(f"next_{goal.name.lower()}" for goal in _PAIRS),
    *("next_other_pairs", "near_pairs", "next_wanted_pairs", "near_wanted_pairs", "wanted_parts"),
)
Seen = cast(Any, IntEnum)("Seen", [name.upper() for name in PROSPECTS], start=0)
_COUNT = len(PROSPECTS)
_URGENT = 4  # moves left on a fuse

Tally = Any
"""A record with an array of counts, `of`. Passing the array itself would count references."""


@helper
def describe_prospects(state: State, tally: Tally) -> None:
    """Count each of `PROSPECTS`. It spoils the state's working space and its legal moves."""
    for column in range(_COUNT):
        tally.of[column] = 0
    _describe_lines(state, tally)
    _describe_specials(state, tally)


@inlined
def add(tally: Tally, feature: IntEnum, amount: int) -> None:
    tally.of[feature.value] += amount


@inlined
def beside(cells: Cells) -> Cells:
    return cells << RIGHT | cells >> RIGHT | cells << DOWN | cells >> DOWN


@inlined
def blockers(state: State) -> Cells:
    return having(state.traits, BRITTLE | STOPS_BEAM) | having(state.cover, ANY)


@inlined
def middles(state: State) -> tuple[Cells, Cells]:
    """The cells that can be the middle of a row of three, and of a column."""
    room = having(state.traits, ANY - IMMUNE) | equal(state.kind, Kind.EMPTY)
    return room & room << RIGHT & room >> RIGHT, room & room << DOWN & room >> DOWN


@helper
def _describe_lines(state: State, tally: Tally) -> None:
    """Tally the lines that one more swap would make, and those that the refills may."""
    _mark_chances(state)
    for bit in range(8):
        tally.of[Seen.NEXT_FOURS.value + bit] = len(having(state.swaps, 1 << bit))
    matched, refills = having(state.hit_by_match, ANY), equal(state.colour, 0) & plain_cells(state)
    in_rows = refills & refills << RIGHT & refills >> RIGHT
    in_columns = refills & refills << DOWN & refills >> DOWN
    add(tally, Seen.REFILLS, len(refills))
    add(tally, Seen.REFILLS_IN_THREES, len(in_rows) + len(in_columns))
    add(tally, Seen.NEXT_THREES, len(having(state.in_line, ANY) | having(state.vacated, ANY)))
    add(tally, Seen.NEXT_BLOCKERS, len(beside(matched) & blockers(state)))
    add(tally, Seen.NEXT_FIRES, len(matched & having(state.traits, SPECIAL)))
    if state.needed[Goal.JELLY.value]:
        jelly, (across, down) = having(state.jelly, ANY), middles(state)
        add(tally, Seen.REFILLED_JELLY, len(refills & jelly))
        add(tally, Seen.NEXT_JELLY, len(matched & jelly))
        add(tally, Seen.NEXT_CORNER_JELLY, len(matched & jelly - (across | down)))
    wanted = wanted_colours(state)
    if wanted:
        add(tally, Seen.NEXT_WANTED, len(matched & having(state.colour, wanted)))
        add(tally, Seen.WANTED_ON_BOARD, len(having(state.colour, wanted)))
    if may_hold(state, Kind.KEY):
        add(tally, Seen.NEXT_KEYS, len(matched & equal(state.kind, Kind.KEY)))
    if may_hold(state, Kind.BOMB):
        for cell in matched & equal(state.kind, Kind.BOMB):
            add(tally, Seen.NEXT_URGENT_BOMBS, max(0, _URGENT + 1 - int64(state.count[cell])))
    if may_hold(state, Kind.INGREDIENT):
        beneath = equal(state.kind, Kind.INGREDIENT) << DOWN
        beneath = beneath | beneath << DOWN
        beneath = beneath | beneath << 2 * DOWN
        add(tally, Seen.NEXT_DROPS, len(matched & (beneath | beneath << 4 * DOWN)))


@helper
def _mark_chances(state: State) -> None:
    """Mark the possible matches, of all the colours at once.

    `in_line` and `vacated` get the colours that a swap could bring to complete a row and a
    column, and `hit_by_match` the cells that such a match would involve. `swaps` gets a bit for
    each of the eight features from `next_fours` on.
    """
    update_matchable(state)
    colour = state.matchable
    for cell in range(FIRST, LAST):
        left, right = colour[cell - RIGHT], colour[cell + RIGHT]
        up, down = colour[cell - DOWN], colour[cell + DOWN]
        two_left, two_right = _pair(colour, cell, -RIGHT), _pair(colour, cell, RIGHT)
        two_up, two_down = _pair(colour, cell, -DOWN), _pair(colour, cell, DOWN)
        row, column = byte(two_left | two_right | left & right), byte(two_up | two_down | up & down)
        row_of_five, column_of_five = byte(two_left & two_right), byte(two_up & two_down)

        open_ = _if_loose(state, cell, byte(~colour[cell]))
        from_left = _if_loose(state, cell - RIGHT, byte(open_ & left))
        from_right = _if_loose(state, cell + RIGHT, byte(open_ & right))
        from_above = _if_loose(state, cell - DOWN, byte(open_ & up))
        from_below = _if_loose(state, cell + DOWN, byte(open_ & down))
        sideways, upright = byte(from_left | from_right), byte(from_above | from_below)
        ends_row = byte(two_left & from_right | two_right & from_left)
        ends_column = byte(two_up & from_below | two_down & from_above)
        state.in_line[cell] = row & upright | ends_row
        state.vacated[cell] = column & sideways | ends_column

        fours = byte((two_left & right | two_right & left) & upright)
        fours = byte(fours | (two_up & down | two_down & up) & sideways)
        refill = _if_refill(state, cell, byte(ANY))
        by_candy = _if_refill(state, cell + RIGHT, left) | _if_refill(state, cell - RIGHT, right)
        state.swaps[cell] = (
            _bit(0, fours)
            | _bit(1, ends_row & column | ends_column & row)
            | _bit(2, row_of_five & upright | column_of_five & sideways)
            | _bit(3, open_ & (row_of_five | column_of_five))
            | _bit(4, colour[cell] & left)
            | _bit(5, colour[cell] & up)
            | _bit(6, refill & (row | column))
            | _bit(7, refill & (by_candy | _if_refill(state, cell - DOWN, down)))
        )
    rows, columns = state.in_line, state.vacated
    for cell in range(FIRST, LAST):
        near = _towards(state, cell, RIGHT, rows) | _towards(state, cell, -RIGHT, rows)
        near |= _towards(state, cell, DOWN, columns) | _towards(state, cell, -DOWN, columns)
        state.hit_by_match[cell] = rows[cell] | columns[cell] | colour[cell] & near


@inlined
def _towards(state: State, cell: int, step: int, lines: np.ndarray) -> byte:
    """The colours of the lines that could be completed one or two steps away."""
    near = state.in_line[cell + step] | state.vacated[cell + step]
    return byte(near | state.matchable[cell + step] & lines[cell + 2 * step])


@inlined
def _pair(colour: np.ndarray, cell: int, step: int) -> byte:
    return byte(colour[at(cell + step)] & colour[at(cell + 2 * step)])


@inlined
def _if_loose(state: State, cell: int, colours: byte) -> byte:
    return colours if has(state.traits[at(cell)], FALLS) else byte(0)


@inlined
def _if_refill(state: State, cell: int, colours: byte) -> byte:
    return byte(0) if has(byte(state.kind[at(cell)] | state.colour[at(cell)]), ANY) else colours


@inlined
def _bit(number: int, colours: Any) -> byte:
    return byte(1 << number) if has(byte(colours), ANY) else byte(0)


@helper
def _describe_specials(state: State, tally: Tally) -> None:
    """Tally the specials that can be paired, now or soon, and what the striped ones point at."""
    specials = having(state.traits, SPECIAL) & having(state.traits, FALLS)
    if not specials:
        return
    kind = state.kind
    striped = specials & (equal(kind, Kind.STRIPED_ROW) | equal(kind, Kind.STRIPED_COLUMN))
    wrapped, bombs = specials & equal(kind, Kind.WRAPPED), specials & equal(kind, Kind.COLOUR_BOMB)
    for number in range(len(COLOURS) if bombs else 0):
        count = len(having(state.colour, 1 << number))
        tally.of[Seen.COMMONEST.value] = max(tally.of[Seen.COMMONEST.value], count)
    paired = specials & beside(specials)
    firsts = (striped, striped, striped, wrapped, wrapped, bombs)  # in the order of `_PAIRS`
    seconds = (striped, wrapped, bombs, wrapped, bombs, bombs)
    for pair in range(len(firsts)):
        ready = len(firsts[pair] & beside(seconds[pair])) if paired else 0
        tally.of[Seen.NEXT_STRIPED_STRIPED.value + pair] = ready
        if state.needed[Goal.STRIPED_STRIPED.value + pair]:
            add(tally, Seen.NEXT_WANTED_PAIRS, ready)
            add(tally, Seen.NEAR_WANTED_PAIRS, len(firsts[pair] & _near(seconds[pair])))
            add(tally, Seen.WANTED_PARTS, min(len(firsts[pair]), 2) + min(len(seconds[pair]), 2))
    add(tally, Seen.NEXT_OTHER_PAIRS, len(paired - striped - wrapped - bombs))
    add(tally, Seen.NEAR_PAIRS, len(specials & _near(specials)))

    for cell in striped:
        step = RIGHT if state.kind[cell] == Kind.STRIPED_ROW else DOWN
        for distance in range(-cells_ahead(cell, -step), cells_ahead(cell, step) + 1):
            reached = cell + distance * step
            blocks = state.traits[reached] & (BRITTLE | STOPS_BEAM) | state.cover[reached]
            is_target, traits = blocks | state.jelly[reached] != 0, state.traits
            is_far = not (traits[reached - step] | traits[reached + step]) & FALLS
            add(tally, Seen.AIMED, int64(is_target))
            add(tally, Seen.AIMED_FAR, int64(is_target & is_far))


@inlined
def _near(cells: Cells) -> Cells:
    """The cells that are two steps from one of these."""
    rows = cells << DOWN | cells >> DOWN
    straight = cells << 2 * RIGHT | cells >> 2 * RIGHT | cells << 2 * DOWN | cells >> 2 * DOWN
    return straight | rows << RIGHT | rows >> RIGHT
