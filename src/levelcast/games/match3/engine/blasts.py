"""The queue of blasts. A blast may set off specials, whose blasts join the queue."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import COLOURED, STOPS_BEAM
from levelcast.games.match3.engine.board import cells_ahead, wide
from levelcast.games.match3.engine.cell_sets import Cells, having
from levelcast.games.match3.engine.hints import never_inline, never_unroll
from levelcast.games.match3.engine.hits import Cause, hit, hit_matched
from levelcast.games.match3.engine.mechanics import fish, specials, wheels
from levelcast.games.match3.engine.state import DOWN, NOWHERE, RIGHT, Blast, State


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
    cell = fish.target(state)
    if cell != NOWHERE:
        hit(state, cell, Cause.BLAST)
        specials.queue_effect(state, cell, carried)


@helper
def _roll_wheel(state: State, start: int, step: int, whole_line: bool) -> None:
    never_inline()
    never_unroll()
    made = 0
    for distance in range(cells_ahead(start, step) + 1):
        cell = start + distance * step
        made += wheels.stripe(state, cell, step)
        hit(state, cell, Cause.BLAST)
        if made == wheels.STRIPES and not whole_line:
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
