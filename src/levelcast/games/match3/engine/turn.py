"""The entry points that loop over a batch, and a move from start to finish."""

from enum import IntEnum

import numpy as np

from levelcast.core.compiled import entry_point, helper, inlined, is_on_disk, never_inline
from levelcast.games.interface import WAIT, Ending
from levelcast.games.match3.elements import FALLS, SPECIAL, Goal, Kind
from levelcast.games.match3.engine import mechanics
from levelcast.games.match3.engine.blasts import combine, fire_primed, run_blasts
from levelcast.games.match3.engine.cells import (
    BORDER,
    DOWN,
    FIRST,
    LAST,
    NOWHERE,
    having,
)
from levelcast.games.match3.engine.film import Moment, film
from levelcast.games.match3.engine.gravity import place_ingredients, settle, tick_cannons
from levelcast.games.match3.engine.hits import FISH_IN_SCHOOL, Cause, hit, release_fish
from levelcast.games.match3.engine.matches import (
    cells_of,
    clear_matches,
    deal,
    find_swaps,
    is_legal,
    list_swaps,
    mark_lines,
    random_swap,
    shuffle,
)
from levelcast.games.match3.engine.state import (
    CHANGING_BYTES,
    GOALS,
    STATE,
    STATE_BYTES,
    Refill,
    State,
    exchange,
    int64,
    mark_unsettled,
    overwrite,
    pick,
    place_deferred,
    plain_cells,
    prefetch,
    put,
    roll,
)

LEFTOVER_MOVE_POINTS = 3000
CALM_DEPTH = 30  # from this cascade on, refills avoid making lines
MAX_DEPTH = 200
MAX_VOLLEYS = 10  # of leftover specials, since with few colours each makes more


class Task(IntEnum):
    BEGIN = 0
    STEP = 1
    PLAY_OUT = 2
    REVIVE = 3
    END = 4
    SETTLE = 5
    TRY = 6


TRIAL = np.dtype([("row", "i8"), ("seed", "u8"), ("score", "i8"), ("goals_left", "f8")])
_NO_CODES, _NO_TRIALS, _NO_STATES = (np.empty(0, kind) for kind in (np.int32, TRIAL, STATE))


def advance(states: np.ndarray, task: Task, codes: np.ndarray = _NO_CODES) -> int:
    """Do the task in every attempt, and return the number of moves played.

    Only `STEP` has `codes`, int32 (n,). If attempt i's is illegal, it plays none and gives ~i.
    """
    return _advance(states, task.value, codes, _NO_TRIALS, _NO_STATES) if len(states) else 0


def try_moves(states: np.ndarray, trials: np.ndarray, codes: np.ndarray) -> int:
    """As `STEP` on a reseeded copy for each `TRIAL`, whose results it fills in.

    The copies take turns in one record, which stays in the processor's cache.
    """
    return _advance(states, Task.TRY.value, codes, trials, np.empty(1, STATE)) if len(codes) else 0


def is_compiled() -> bool:
    return is_on_disk(_advance)


@entry_point
def _advance(
    states: np.ndarray, task: int, codes: np.ndarray, trials: np.ndarray, spare: np.ndarray
) -> int:
    """The tasks share an entry point because each entry point compiles the whole engine anew."""
    for row in range(len(codes)):
        state, code = states[trials[row].row if task == Task.TRY else row], int64(codes[row])
        waits = code == WAIT and task == Task.STEP
        if not (waits or (state.ending == Ending.PLAYING and is_legal(state, code))):
            return ~row
    played = 0
    for row in range(len(trials)):
        trial, state = trials[row], spare[0]
        is_new = row == 0 or trial.row != trials[row - 1].row
        overwrite(state, states[trial.row], STATE_BYTES if is_new else CHANGING_BYTES)
        state.random = trial.seed
        _play(state, int64(codes[row]))
        trial.score, trial.goals_left = state.score, share_of_goals_left(state)
    for row in range(len(states) * (task != Task.TRY)):
        state = states[row]
        if task == Task.BEGIN:
            _begin(state)
        elif task == Task.REVIVE:
            if state.ending == Ending.OUT_OF_MOVES and state.moves_left:
                state.ending = Ending.PLAYING if state.legal_count else _reshuffle(state)
        elif task == Task.END:
            if state.ending == Ending.PLAYING:
                state.moves_left = 0
                _conclude(state)
        elif task == Task.SETTLE:
            settle(state)
        elif task == Task.PLAY_OUT:
            while state.ending == Ending.PLAYING:
                _play(state, random_swap(state))
                played += 1
        elif codes[row] != WAIT:
            prefetch(states[min(row + 1, len(states) - 1)])
            _play(state, int64(codes[row]))
            played += 1
    return played


@entry_point
def refresh_legal_moves(states: np.ndarray) -> None:
    """Find the legal moves again, after the boards were overwritten."""
    for row in range(len(states)):
        find_swaps(states[row])
        if not states[row].legal_count:
            states[row].ending = Ending.NO_LEGAL_MOVE


@entry_point
def legal_moves(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes (m,) and offsets (n + 1,) of `Moves`."""
    offsets = np.zeros(len(states) + 1, np.int64)
    for row in range(len(states)):
        state = states[row]
        offsets[row + 1] = offsets[row] + (state.ending == Ending.PLAYING) * state.legal_count
    codes = np.empty(offsets[-1] + 1, np.int32)
    for row in range(len(states)):
        if offsets[row] < offsets[row + 1]:
            list_swaps(states[row], codes, offsets[row])
    return codes[:-1], offsets


@entry_point
def move_cells(codes: np.ndarray) -> np.ndarray:
    cells = np.empty((len(codes), 4), np.uint8)
    for move in range(len(codes)):
        first, second = cells_of(int64(codes[move]))
        cells[move, 0], cells[move, 1] = first // DOWN - BORDER, first % DOWN - BORDER
        cells[move, 2], cells[move, 3] = second // DOWN - BORDER, second % DOWN - BORDER
    return cells


@entry_point
def goals_left(states: np.ndarray) -> np.ndarray:
    left = np.empty(len(states))
    for row in range(len(states)):
        left[row] = share_of_goals_left(states[row])
    return left


# One attempt.


@helper
def _begin(state: State) -> None:
    deal(state)
    place_ingredients(state)
    for chute in range(state.chute_count):
        mark_unsettled(state, int64(state.chute_cells[state.chute_start[chute]]))
    _settle_and_cascade(state)
    mechanics.place_boosters(state)
    state.chocolate_removed, state.swirl_removed, state.removed = False, False, 0
    _conclude(state)


@helper
def _play(state: State, code: int) -> None:
    never_inline()
    swap_and_settle(state, code)
    if ending_so_far(state) != Ending.WON:
        mechanics.grow_chocolate(state)
        mechanics.fire_mixers(state)
        film(state, Moment.SPREAD)
    _conclude(state)


@helper
def swap_and_settle(state: State, code: int) -> None:
    """The part of a turn that a player can work out beforehand, but for the refills."""
    state.moves_left -= 1
    state.moves_made += 1
    mechanics.tick_bombs(state)
    mechanics.tick_mixers(state)
    tick_cannons(state)

    first, second = cells_of(code)
    exchange(state, first, second)
    film(state, Moment.SWAP)
    combine(state, first, second)
    _cascade(state, first, second)

    if ending_so_far(state) != Ending.WON:
        shifted = mechanics.shift_conveyors(state)
        if shifted:
            film(state, Moment.BELT)
        if mechanics.switch_chameleons(state) or shifted:
            _settle_and_cascade(state)


@helper
def _settle_and_cascade(state: State) -> None:
    _fall(state)
    _cascade(state, int64(NOWHERE), int64(NOWHERE))


@inlined
def _fall(state: State) -> None:
    film(state, Moment.CHANGE)
    settle(state)
    film(state, Moment.FALL)


@helper
def _cascade(state: State, first: int, second: int) -> None:
    """Clear, blast and fall, over and over, until the board is at rest."""
    never_inline()
    for depth in range(1, MAX_DEPTH + 1):
        collected = mechanics.collect_ingredients(state)
        if mark_lines(state):
            clear_matches(state, first, second)
        elif not (state.blast_count or collected):
            break
        film(state, Moment.CLEAR)
        run_blasts(state)
        place_deferred(state)
        state.refill = Refill.CALM.value if depth >= CALM_DEPTH else state.usual_refill
        _fall(state)
        first = second = NOWHERE
        for cell in range(FIRST, LAST):
            state.vacated[cell] = state.hit_by_match[cell] = 0
        if state.primed:
            fire_primed(state)
    state.refill, state.chain = state.usual_refill, 0


@helper
def _conclude(state: State) -> None:
    if state.only_score and ending_so_far(state) == Ending.OUT_OF_MOVES:
        _fire_leftover_specials(state)  # their points may yet reach the target
    ending = ending_so_far(state)
    if ending != Ending.WON and mechanics.bomb_explodes(state):
        ending = Ending.HAZARD
    elif ending != Ending.WON:
        find_swaps(state)
        if not state.legal_count and ending == Ending.PLAYING:
            ending = _reshuffle(state)
    if ending == Ending.WON:
        _fire_leftover_specials(state)
        _spend_spare_moves(state)
        ending = Ending.WON if state.score >= state.first_star else Ending.LOW_SCORE
    state.ending = ending


@helper
def _reshuffle(state: State) -> Ending:
    """Shuffle a board that has no legal move."""
    if shuffle(state):
        state.shuffles += 1
        film(state, Moment.SHUFFLE)
        return Ending.PLAYING
    return Ending.NO_LEGAL_MOVE if share_of_goals_left(state) else Ending.WON


@helper
def _fire_leftover_specials(state: State) -> None:
    """Set off every special, and then those that their cascades leave."""
    never_inline()
    film(state, Moment.BONUS)
    for _ in range(MAX_VOLLEYS):
        for cell in having(state.traits, SPECIAL) & having(state.traits, FALLS):
            hit(state, cell, Cause.BLAST)
        if not state.blast_count:
            break
        _cascade(state, int64(NOWHERE), int64(NOWHERE))


@helper
def _spend_spare_moves(state: State) -> None:
    """Each becomes a school of fish on a jelly level, and a striped candy on any other."""
    never_inline()
    state.score += LEFTOVER_MOVE_POINTS * state.moves_left
    for _ in range(state.moves_left):
        if state.asked[Goal.JELLY.value]:
            release_fish(state, int64(NOWHERE), int64(FISH_IN_SCHOOL), int64(Kind.CANDY))
        else:
            cell = pick(state, plain_cells(state))
            if cell != NOWHERE:
                put(state, cell, Kind.STRIPED_ROW + roll(state, 2), int64(state.colour[cell]), 0)
    _fire_leftover_specials(state)


@helper
def ending_so_far(state: State) -> Ending:
    """The ending that the settled board has earned. A win has still to reach the first star."""
    state.needed[Goal.SCORE.value] = max(0, state.asked[Goal.SCORE.value] - state.score)
    if not (state.only_score and state.moves_left) and _all_met(state):
        return Ending.WON
    return Ending.PLAYING if state.moves_left else Ending.OUT_OF_MOVES


@helper
def _all_met(state: State) -> bool:
    needed = 0
    for goal in range(GOALS):
        needed |= state.needed[goal]
    return not (needed or state.score_attack)


@helper
def share_of_goals_left(state: State) -> float:
    """The mean, over the level's goals, of the share still needed. A score attack is never done."""
    if state.score_attack:
        return 1.0
    left, asked = 0.0, 0
    for goal in range(GOALS):
        if state.asked[goal]:
            needed = float(state.needed[goal])
            if goal == Goal.INGREDIENTS and needed:
                needed = max(0.1, needed - mechanics.ingredients_progress(state))
            left += min(1.0, needed / state.asked[goal])
            asked += 1
    return left / asked
