"""A move from start to finish."""

from levelcast.core.compiled import helper
from levelcast.games.interface import Ending
from levelcast.games.match3.elements import SPECIAL
from levelcast.games.match3.engine.blasts import run_blasts
from levelcast.games.match3.engine.board import exchange, is_loose, wide
from levelcast.games.match3.engine.goals import goals_left, judge, score_win
from levelcast.games.match3.engine.gravity import settle
from levelcast.games.match3.engine.hits import Cause, hit
from levelcast.games.match3.engine.matches import clear_matches, mark_lines, place_made_specials
from levelcast.games.match3.engine.mechanics import combinations, jelly, specials
from levelcast.games.match3.engine.shuffle import deal, shuffle
from levelcast.games.match3.engine.state import FIRST, LAST, NOWHERE, Refill, State
from levelcast.games.match3.engine.swaps import cells_of, find_swaps

CALM_DEPTH = 30  # from this cascade on, refills avoid making lines
MAX_DEPTH = 200


@helper
def begin(state: State) -> None:
    deal(state)
    for chute in range(state.chute_count):
        state.unsettled[chute] = True
    settle(state)
    _cascade(state, wide(NOWHERE), wide(NOWHERE))
    _conclude(state)


@helper
def play(state: State, code: int) -> None:
    first, second = cells_of(code)
    state.moves_left -= 1
    exchange(state, first, second)
    if combinations.combine(state, first, second):
        for cell in (first, second):
            if state.vacated[cell]:
                jelly.wipe(state, cell)
    _cascade(state, first, second)
    _conclude(state)


@helper
def _cascade(state: State, first: int, second: int) -> None:
    """Clear, blast and fall, over and over, until the board is at rest."""
    for depth in range(1, MAX_DEPTH + 1):
        state.depth = depth
        if mark_lines(state):
            clear_matches(state, first, second)
        elif not state.blast_count:
            break
        run_blasts(state)
        place_made_specials(state)
        state.refill = Refill.CALM if depth >= CALM_DEPTH else Refill.RANDOM
        settle(state)
        first = second = NOWHERE
        for cell in range(FIRST, LAST):
            state.vacated[cell] = state.nudged_by[cell] = 0
        if state.primed:
            specials.fire_primed(state)
    state.refill = Refill.RANDOM


@helper
def _conclude(state: State) -> None:
    ending = judge(state)
    if ending != Ending.WON:
        find_swaps(state)
        if not state.legal_count and ending == Ending.PLAYING:
            ending = unstick(state)
    if ending == Ending.WON:
        _fire_leftover_specials(state)
        ending = score_win(state)
    state.ending = ending


@helper
def unstick(state: State) -> Ending:
    """Shuffle a board that has no legal move."""
    if shuffle(state):
        state.shuffles += 1
        return Ending.PLAYING
    return Ending.NO_LEGAL_MOVE if goals_left(state) else Ending.WON


@helper
def _fire_leftover_specials(state: State) -> None:
    for index in range(state.cell_count):
        cell = wide(state.cells[index])
        if state.traits[cell] & SPECIAL and is_loose(state, cell):
            hit(state, cell, Cause.BLAST)
    _cascade(state, wide(NOWHERE), wide(NOWHERE))
