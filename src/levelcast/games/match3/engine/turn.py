"""A move from start to finish."""

from levelcast.core.compiled import helper
from levelcast.games.interface import Ending
from levelcast.games.match3.elements import FALLS, SPECIAL
from levelcast.games.match3.engine.blasts import run_blasts
from levelcast.games.match3.engine.board import exchange, keep_promises, wide
from levelcast.games.match3.engine.cell_sets import having
from levelcast.games.match3.engine.combinations import combine
from levelcast.games.match3.engine.goals import goals_left, judge, score_win
from levelcast.games.match3.engine.gravity import settle
from levelcast.games.match3.engine.hints import never_inline
from levelcast.games.match3.engine.hits import Cause, hit
from levelcast.games.match3.engine.matches import clear_matches, mark_lines
from levelcast.games.match3.engine.mechanics import (
    bombs,
    boosters,
    cannons,
    chameleons,
    chocolate,
    conveyors,
    ingredients,
    mixers,
    specials,
)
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
    _settle_and_cascade(state)
    boosters.place(state)
    state.chocolate_removed, state.removed = False, 0
    _conclude(state)


@helper
def play(state: State, code: int) -> None:
    state.moves_left -= 1
    state.moves_made += 1
    bombs.tick(state)
    mixers.tick(state)
    cannons.tick(state)

    first, second = cells_of(code)
    exchange(state, first, second)
    combine(state, first, second)
    _cascade(state, first, second)

    if judge(state) != Ending.WON and conveyors.shift(state) | chameleons.switch(state):
        _settle_and_cascade(state)
    if judge(state) != Ending.WON:
        chocolate.grow(state)
        mixers.spew(state)
    _conclude(state)


@helper
def _settle_and_cascade(state: State) -> None:
    settle(state)
    _cascade(state, wide(NOWHERE), wide(NOWHERE))


@helper
def _cascade(state: State, first: int, second: int) -> None:
    """Clear, blast and fall, over and over, until the board is at rest."""
    never_inline()
    for depth in range(1, MAX_DEPTH + 1):
        state.depth = depth
        collected = ingredients.collect(state)
        if mark_lines(state):
            clear_matches(state, first, second)
        elif not (state.blast_count or collected):
            break
        run_blasts(state)
        keep_promises(state)
        state.refill = Refill.CALM.value if depth >= CALM_DEPTH else state.usual_refill
        settle(state)
        first = second = NOWHERE
        for cell in range(FIRST, LAST):
            state.vacated[cell] = state.nudged_by[cell] = 0
        if state.primed:
            specials.fire_primed(state)
    state.refill, state.depth = state.usual_refill, 1


@helper
def _conclude(state: State) -> None:
    if state.only_score and judge(state) == Ending.OUT_OF_MOVES:
        _fire_leftover_specials(state)  # their points may yet reach the target
    ending = judge(state)
    if ending != Ending.WON and bombs.explodes(state):
        ending = Ending.HAZARD
    elif ending != Ending.WON:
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
    for cell in having(state.traits, SPECIAL) & having(state.traits, FALLS):
        hit(state, cell, Cause.BLAST)
    _cascade(state, wide(NOWHERE), wide(NOWHERE))
