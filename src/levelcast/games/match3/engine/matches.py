"""Finding lines of three, clearing them, and the specials that they leave."""

import numpy as np

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import COLOURED, Kind
from levelcast.games.match3.engine.board import PROMISED, promise, wide
from levelcast.games.match3.engine.cell_sets import having
from levelcast.games.match3.engine.hints import never_inline, never_unroll
from levelcast.games.match3.engine.hits import Cause, hit_matched
from levelcast.games.match3.engine.state import DOWN, FIRST, LAST, NOWHERE, RIGHT, State

IN_ROW, IN_COLUMN, STARTS_LINE, GATHERED = 1, 2, 4, 8
CROSSING = IN_ROW | IN_COLUMN


@helper
def note_colours(state: State) -> None:
    """Bring `matchable` up to date: each cell's colour, unless something hides it."""
    for cell in range(FIRST, LAST):
        state.matchable[cell] = state.colour[cell] * (state.traits[cell] & COLOURED != 0)


@helper
def mark_lines(state: State) -> bool:
    """Mark every cell that lies in a line of three; says whether there is any."""
    note_colours(state)
    found = np.uint8(0)
    for cell in range(FIRST, LAST):
        marks = _marks(state, cell, RIGHT, IN_ROW) | _marks(state, cell, DOWN, IN_COLUMN)
        state.in_line[cell] = marks
        found = np.uint8(found | marks)
    return bool(found)


@inlined
def _marks(state: State, cell: int, step: int, mark: int) -> np.uint8:
    colour = state.matchable
    before, after = colour[cell] & colour[cell - step], colour[cell] & colour[cell + step]
    inside = before & (colour[cell - 2 * step] | after)
    starts = after & colour[cell + 2 * step]
    return np.uint8(mark if inside else mark | STARTS_LINE if starts else 0)


@helper
def clear_matches(state: State, first: int, second: int) -> None:
    """Clear the marked lines. `first` and `second` are the swapped cells, or NOWHERE."""
    for cell in having(state.in_line, STARTS_LINE):
        if not state.in_line[cell] & GATHERED:
            _clear_group(state, cell, first, second)


@inlined
def _gather(state: State, start: int) -> tuple[int, int, int]:
    """List the match that begins at `start`: its cells, longest length and crossing."""
    step = RIGHT if state.in_line[start] & IN_ROW else DOWN
    cell, size, marks = start, 0, 0
    while state.matchable[cell] == state.matchable[start]:
        state.group[size] = cell
        marks |= state.in_line[cell]
        cell, size = cell + step, size + 1
    return _gather_crossed(state, start) if marks & CROSSING == CROSSING else (size, size, NOWHERE)


@helper
def _gather_crossed(state: State, start: int) -> tuple[int, int, int]:
    never_inline()
    state.group[0] = start
    state.in_line[start] |= GATHERED
    colour, size, done, longest, crossing = state.matchable[start], 1, 0, 0, NOWHERE
    while done < size:
        cell = wide(state.group[done])
        done += 1
        if state.in_line[cell] & CROSSING == CROSSING:
            crossing = cell
        for mark, step in ((IN_ROW, RIGHT), (IN_COLUMN, DOWN)):
            if not state.in_line[cell] & mark:
                continue
            length = 1
            for direction in (-step, step):
                other = cell + direction
                while state.matchable[other] == colour:
                    if not state.in_line[other] & GATHERED:
                        state.in_line[other] |= GATHERED
                        state.group[size] = other
                        size += 1
                    length += 1
                    other += direction
            longest = max(longest, length)
    return size, longest, crossing


@helper
def _clear_group(state: State, start: int, first: int, second: int) -> None:
    never_inline()
    never_unroll()
    size, longest, crossing = _gather(state, start)
    state.score += (60 if size == 3 else 120 if size == 4 else 200) * state.depth
    state.match_number = state.match_number % 255 + 1
    for index in range(size):
        state.nudged_by[state.group[index]] = state.match_number
    for index in range(size):
        hit_matched(state, wide(state.group[index]), Cause.MATCH)
    if size == 3 or state.no_specials:
        return

    site, best = NOWHERE, -1
    for index in range(size):
        cell = wide(state.group[index])
        swapped = cell in (first, second)
        claim = 3 if swapped else 2 if cell == crossing else 1 if index == size // 2 else 0
        if claim > best and state.kind[cell] == Kind.EMPTY and state.vacated[cell] != PROMISED:
            site, best = cell, claim
    if site == NOWHERE:
        return

    kind, colour = Kind.COLOUR_BOMB, 0
    if longest < 5:
        colour = wide(state.matchable[start])
        if crossing != NOWHERE:
            kind = Kind.WRAPPED
        else:
            # In a cascade there is no swap, so the stripes lie across the line as most swaps do.
            sideways = second - first == RIGHT if best == 3 else state.in_line[site] & IN_ROW == 0
            kind = Kind.STRIPED_ROW if sideways else Kind.STRIPED_COLUMN
    promise(state, site, kind.value, colour, wide(0))
