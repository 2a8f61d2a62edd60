"""The queue of blasts. A blast may set off specials, whose blasts join the queue."""

from levelcast.core.compiled import helper
from levelcast.games.match3.engine.board import wide
from levelcast.games.match3.engine.hits import Cause, hit, hit_matched
from levelcast.games.match3.engine.state import BORDER, DOWN, RIGHT, Blast, State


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
        else:
            for index in range(state.cell_count):
                hit(state, wide(state.cells[index]), Cause.BLAST)
    state.blast_count = 0


@helper
def _beam(state: State, origin: int, step: int) -> None:
    along = origin // step % DOWN
    for distance in range(BORDER - along, DOWN - BORDER - along):
        hit(state, origin + distance * step, Cause.BLAST)


@helper
def _remove_colour(state: State, colour: int) -> None:
    state.match_number = state.match_number % 255 + 1
    for index in range(state.cell_count):
        cell = wide(state.cells[index])
        if state.colour[cell] & colour:
            hit_matched(state, cell, Cause.BLAST)


@helper
def _commonest_colour(state: State) -> int:
    commonest, most = 0, 0
    for number in range(6):
        count = 0
        for index in range(state.cell_count):
            count += state.colour[state.cells[index]] >> number & 1
        if count > most:
            commonest, most = 1 << number, count
    return commonest
