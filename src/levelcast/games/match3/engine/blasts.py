"""The queue of blasts. A blast may set off specials, whose blasts join the queue."""

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import COLOURED, STOPS_BEAM
from levelcast.games.match3.engine.board import cells_ahead, wide
from levelcast.games.match3.engine.hits import Cause, hit, hit_matched
from levelcast.games.match3.engine.mechanics import fish, specials, wheels
from levelcast.games.match3.engine.state import DOWN, NOWHERE, RIGHT, Blast, State


@helper
def run_blasts(state: State) -> None:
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
    made = 0
    for distance in range(cells_ahead(start, step) + 1):
        cell = start + distance * step
        made += wheels.stripe(state, cell, step)
        hit(state, cell, Cause.BLAST)
        if made == wheels.STRIPES and not whole_line:
            return


@helper
def _remove_colour(state: State, colour: int) -> None:
    state.match_number = state.match_number % 255 + 1
    size = 0
    for index in range(state.cell_count):
        cell = wide(state.cells[index])
        if state.colour[cell] & colour and state.traits[cell] & COLOURED:
            state.nudged_by[cell] = state.match_number
            state.group[size] = cell
            size += 1
    for index in range(size):
        hit_matched(state, wide(state.group[index]), Cause.BLAST)


@helper
def _commonest_colour(state: State) -> int:
    commonest, most = 0, 0
    for number in range(6):
        count = 0
        for index in range(state.cell_count):
            cell = state.cells[index]
            count += state.colour[cell] >> number & (state.traits[cell] & COLOURED != 0)
        if count > most:
            commonest, most = 1 << number, count
    return commonest
