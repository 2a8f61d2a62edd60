"""What each swap leads to: the board that a player can work out, and what it offers next.

A swap is played on a blind copy, whose refills have no colour and so match nothing. That shows
every cascade that is certain and none that is luck, where one sampled refill would show a fluke.
"""

from enum import IntEnum
from typing import Any, cast

import numpy as np

from levelcast.core.compiled import entry_point, helper, inlined
from levelcast.games.capabilities import MoveFeature
from levelcast.games.interface import Ending
from levelcast.games.match3.elements import (
    ELEMENTS,
    FALLS,
    SPECIAL,
    Cover,
    Goal,
    Kind,
)
from levelcast.games.match3.engine.cells import (
    ANY,
    BORDER,
    DOWN,
    RIGHT,
    Cells,
    equal,
    having,
)
from levelcast.games.match3.engine.matches import cells_of
from levelcast.games.match3.engine.mechanics import bomb_explodes
from levelcast.games.match3.engine.prospects import (
    PROSPECTS,
    Tally,
    add,
    beside,
    blockers,
    describe_prospects,
    middles,
)
from levelcast.games.match3.engine.state import (
    CHANGING_BYTES,
    GOALS,
    STATE,
    STATE_BYTES,
    Refill,
    State,
    int64,
    may_hold,
    overwrite,
)
from levelcast.games.match3.engine.turn import ending_so_far, share_of_goals_left, swap_and_settle

# What a board holds. A move's features give each before the move, and how much less there is after.
_ORDERS = ("colours_needed", "specials_needed", "pairs_needed", "blockers_needed", "drops_needed")
_SPECIALS = ("striped", "wrapped", "colour_bombs", "fish", "wheels_and_ufos")
_STOCKS = (
    *("jelly", "edge_jelly", "corner_jelly", "remote_jelly", "lone_jelly", "buried_jelly"),
    *("frosting", "swirls", "chocolate", "popcorn", "cake", "mixers", "mixer_charge"),
    *("locks", "marmalade", "chests", "held_specials", "bombs", "surprises", "still_cells"),
    *("drop_distance", "drop_obstacles", "stranded_drops"),
    *_ORDERS,
    *_SPECIALS,
)
_GROWING = ("swirls", "bombs", "drop_distance", "drop_obstacles", "stranded_drops", *_SPECIALS)
_NAMES = (
    *_STOCKS,
    *(f"less_{name}" for name in _STOCKS),
    *(f"more_{name}" for name in _GROWING),
    # The attempt, which is the same for all its moves.
    *("moves_left", "haste", "few_colours", "goals_left", "pace", "points_wanted", "only_score"),
    "chocolate_wanted",  # beyond what is on the board, so it must be left to grow
    # The move, and what it does for certain.
    *("row", "upright", "meets_goals", "explodes", "chocolate_grows", "removed", "points"),
    *("progress", "progress_on_rest", "progress_on_furthest", "share_of_points_wanted"),
    *("due_in_1", "due_in_2", "due_in_4", "due_in_8", "ends_wanted_chocolate"),
)
LOOK_AHEAD_FEATURES = tuple(MoveFeature(name, 256) for name in (*_NAMES, *PROSPECTS))
Seen = cast(Any, IntEnum)("Seen", [name.upper() for name in _NAMES], start=0)
"""The column of each feature."""

_COLUMNS, _STOCK_COUNT, _PROSPECT_COUNT = len(_NAMES), len(_STOCKS), len(PROSPECTS)
_GROWING_STOCKS = np.array([_STOCKS.index(name) for name in _GROWING])
_STOCK_OF_GOAL = np.zeros(GOALS, np.int64)  # zero for the score and jelly, which are no orders
_STOCK_OF_GOAL[Goal.BLUE : Goal.JELLY] = Seen.COLOURS_NEEDED
_STOCK_OF_GOAL[Goal.STRIPED : Goal.STRIPED_STRIPED] = Seen.SPECIALS_NEEDED
_STOCK_OF_GOAL[Goal.STRIPED_STRIPED : Goal.FROSTING] = Seen.PAIRS_NEEDED
_STOCK_OF_GOAL[Goal.FROSTING : Goal.INGREDIENTS] = Seen.BLOCKERS_NEEDED
_STOCK_OF_GOAL[Goal.INGREDIENTS] = Seen.DROPS_NEEDED
_STOCK_OF_KIND = {
    **dict.fromkeys((Kind.STRIPED_ROW, Kind.STRIPED_COLUMN), Seen.STRIPED),
    **dict.fromkeys((Kind.COCONUT_WHEEL, Kind.UFO), Seen.WHEELS_AND_UFOS),
    **dict.fromkeys((Kind.MYSTERY, Kind.LUCKY), Seen.SURPRISES),
    **{Kind.WRAPPED: Seen.WRAPPED, Kind.COLOUR_BOMB: Seen.COLOUR_BOMBS, Kind.FISH: Seen.FISH},
    **{Kind.FROSTING: Seen.FROSTING, Kind.SWIRL: Seen.SWIRLS, Kind.CHOCOLATE: Seen.CHOCOLATE},
    **{Kind.POPCORN: Seen.POPCORN, Kind.CAKE: Seen.CAKE, Kind.MIXER: Seen.MIXERS},
    Kind.BOMB: Seen.BOMBS,
}
_STOCK_OF_SPECIAL = np.array([_STOCK_OF_KIND.get(kind, 0) for kind in Kind])
_COUNTED = np.array(
    [
        (kind, stock, ELEMENTS[kind].layers)
        for kind, stock in _STOCK_OF_KIND.items()
        if not ELEMENTS[kind].traits & SPECIAL
    ]
)

_DECISIVE = 100  # in place of 1, so that a network learns these rare features sooner
_TALLY = np.dtype([("of", np.int32, _COLUMNS)])


def look_ahead(states: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The features of the moves that `codes` and `offsets` list, uint8 (m, features)."""
    # A record does not keep its array alive in compiled code, so Python must own these.
    return _look_ahead(states, codes, offsets, np.empty(1, STATE), np.zeros(3, _TALLY))


@entry_point
def _look_ahead(
    states: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    copies: np.ndarray,
    tallies: np.ndarray,
) -> np.ndarray:
    features = np.empty((len(codes), _COLUMNS + _PROSPECT_COUNT), np.uint8)
    trial, before, after, ahead = copies[0], tallies[0], tallies[1], tallies[2]
    for row in range(len(states)):
        state = states[row]
        if offsets[row] < offsets[row + 1]:
            overwrite(trial, state, STATE_BYTES)
            _take_stock(state, before)
            _describe_attempt(state, before)
        for move in range(offsets[row], offsets[row + 1]):
            code = int64(codes[move])
            overwrite(trial, state, CHANGING_BYTES)
            # Fish and the like take one sample of luck, which is never the attempt's own.
            trial.random, trial.blind = code + (state.moves_made << 16), True
            trial.refill = trial.usual_refill = Refill.RANDOM.value
            swap_and_settle(trial, code)
            _take_stock(trial, after)
            _compare_stocks(before, after)
            _describe_result(state, trial, code, after)
            describe_prospects(trial, ahead)
            for column in range(_COLUMNS):
                total = np.int32(before.of[column] + after.of[column])
                features[np.uint64(move), column] = max(np.int32(0), min(total, np.int32(255)))
            for column in range(_PROSPECT_COUNT):
                features[np.uint64(move), _COLUMNS + column] = min(ahead.of[column], np.int32(255))
    return features


@inlined
def _layers(layer: np.ndarray, cells: Cells) -> int:
    """The sum of a layer over the cells, where it is below 8."""
    ones, twos, fours = having(layer, 1), having(layer, 2), having(layer, 4)
    return len(cells & ones) + 2 * len(cells & twos) + 4 * len(cells & fours)


@helper
def _take_stock(state: State, tally: Tally) -> None:
    for column in range(_COLUMNS):
        tally.of[column] = 0
    kind, covered, loose = state.kind, having(state.cover, ANY), having(state.traits, FALLS)
    add(tally, Seen.STILL_CELLS, state.cell_count - len(loose))
    for index in range(len(_COUNTED)):
        counted, stock = _COUNTED[index, 0], _COUNTED[index, 1]
        if state.kinds >> counted & 1:
            cells = equal(kind, counted)
            tally.of[stock] += _layers(state.count, cells) if _COUNTED[index, 2] else len(cells)
    for cell in loose & having(state.traits, SPECIAL):
        tally.of[_STOCK_OF_SPECIAL[kind[cell]]] += 1
    if state.needed[Goal.JELLY.value]:
        _take_stock_of_jelly(state, tally)
    if covered:
        locks, marmalade = equal(state.cover, Cover.LOCK), equal(state.cover, Cover.MARMALADE)
        add(tally, Seen.LOCKS, len(locks))
        add(tally, Seen.MARMALADE, len(marmalade))
        add(tally, Seen.CHESTS, _layers(state.cover, covered - locks - marmalade))
        plain = equal(kind, Kind.CANDY) | equal(kind, Kind.FROSTING)
        add(tally, Seen.HELD_SPECIALS, len(covered - plain))
    if may_hold(state, Kind.MIXER):
        add(tally, Seen.MIXER_CHARGE, _layers(state.mixer_timer, equal(kind, Kind.MIXER)))
    for goal in range(GOALS):
        if state.needed[goal] and _STOCK_OF_GOAL[goal]:
            tally.of[_STOCK_OF_GOAL[goal]] += state.needed[goal]
    if may_hold(state, Kind.INGREDIENT):
        for cell in equal(kind, Kind.INGREDIENT):
            _follow_ingredient(state, cell, tally)


@helper
def _take_stock_of_jelly(state: State, tally: Tally) -> None:
    jelly, double, (across, down) = having(state.jelly, ANY), equal(state.jelly, 2), middles(state)
    in_line = across | across << RIGHT | across >> RIGHT | down | down << DOWN | down >> DOWN
    edge, corner, remote = jelly - (across & down), jelly - (across | down), jelly - in_line
    add(tally, Seen.JELLY, len(jelly) + len(double))
    add(tally, Seen.EDGE_JELLY, len(edge) + len(edge & double))
    add(tally, Seen.CORNER_JELLY, len(corner) + len(corner & double))
    add(tally, Seen.REMOTE_JELLY, len(remote) + len(remote & double))
    add(tally, Seen.LONE_JELLY, len(jelly - beside(jelly)))
    buried = jelly & blockers(state)
    if buried:
        frosted = buried & equal(state.kind, Kind.FROSTING)
        add(tally, Seen.BURIED_JELLY, len(buried) + _layers(state.count, frosted))


@helper
def _follow_ingredient(state: State, cell: int, tally: Tally) -> None:
    """Tally its way down its chute, as far as an exit."""
    chute, below, stranded = state.chute_of[cell], False, True
    for index in range(state.chute_start[chute + 1] - 1, state.chute_start[chute] - 1, -1):
        step = int64(state.chute_cells[index])
        below |= step == cell
        if below and not state.traits[step] & FALLS:
            add(tally, Seen.DROP_OBSTACLES, max(1, min(int64(state.count[step]), 5)))
        if below and state.exit[step]:
            stranded = False
            break
    add(tally, Seen.STRANDED_DROPS, int64(stranded))
    add(tally, Seen.DROP_DISTANCE, (200 - int64(state.exit_nearness[cell])) // 8)


@helper
def _compare_stocks(before: Tally, after: Tally) -> None:
    """Turn the stocks in `after` into changes."""
    for index in range(len(_GROWING_STOCKS)):
        stock = _GROWING_STOCKS[index]
        after.of[2 * _STOCK_COUNT + index] = after.of[stock] - before.of[stock]
    for stock in range(_STOCK_COUNT):
        after.of[_STOCK_COUNT + stock], after.of[stock] = before.of[stock] - after.of[stock], 0


@inlined
def _points_wanted(state: State) -> int:
    return max(0, max(state.first_star, state.asked[Goal.SCORE.value]) - state.score)


@inlined
def _chocolate_wanted(state: State) -> int:
    return max(0, state.needed[Goal.CHOCOLATE.value] - len(equal(state.kind, Kind.CHOCOLATE)))


@helper
def _describe_attempt(state: State, tally: Tally) -> None:
    moves, left = state.moves_left, share_of_goals_left(state)
    add(tally, Seen.MOVES_LEFT, moves)
    add(tally, Seen.HASTE, 12 // moves)
    add(tally, Seen.FEW_COLOURS, 3 ** min(6 - state.colours, 2) - 1)
    add(tally, Seen.GOALS_LEFT, int(20 * left))
    add(tally, Seen.PACE, int(100 * left / moves))
    add(tally, Seen.POINTS_WANTED, _points_wanted(state) // (500 * moves))
    add(tally, Seen.ONLY_SCORE, state.only_score)
    add(tally, Seen.CHOCOLATE_WANTED, _chocolate_wanted(state))


@helper
def _describe_result(state: State, trial: State, code: int, tally: Tally) -> None:
    first, second = cells_of(code)
    meets_goals, points = ending_so_far(trial) == Ending.WON, trial.score - state.score
    add(tally, Seen.ROW, second // DOWN - BORDER)
    add(tally, Seen.UPRIGHT, int64(second - first == DOWN))
    add(tally, Seen.MEETS_GOALS, _DECISIVE * meets_goals)
    add(tally, Seen.EXPLODES, _DECISIVE * (bomb_explodes(trial) and not meets_goals))
    grows = may_hold(state, Kind.CHOCOLATE) and not trial.chocolate_removed
    add(tally, Seen.CHOCOLATE_GROWS, int64(grows))
    if trial.needed[Goal.CHOCOLATE.value] and trial.chocolate_removed:
        sources = equal(trial.kind, Kind.CHOCOLATE) | equal(trial.kind, Kind.CHOCOLATE_SPAWNER)
        add(tally, Seen.ENDS_WANTED_CHOCOLATE, 0 if sources else _DECISIVE)
    add(tally, Seen.REMOVED, trial.removed - state.removed)
    add(tally, Seen.POINTS, points // 300)
    wanted = _points_wanted(state)
    add(tally, Seen.SHARE_OF_POINTS_WANTED, 100 * min(points, wanted) // max(wanted, 1))

    progress = share_of_goals_left(state) - share_of_goals_left(trial)
    add(tally, Seen.PROGRESS, round(200 * progress))
    furthest, on_furthest = 0.0, 0.0
    for goal in range(GOALS):
        needed = state.needed[goal]
        if needed:
            done = (needed - trial.needed[goal]) / needed
            add(tally, Seen.PROGRESS_ON_REST, round(60 * done))
            if needed > furthest * state.asked[goal]:
                furthest, on_furthest = needed / state.asked[goal], done
    add(tally, Seen.PROGRESS_ON_FURTHEST, round(60 * on_furthest))

    if not may_hold(state, Kind.BOMB):
        return
    for cell in equal(trial.kind, Kind.BOMB) - equal(trial.cover, Cover.MARMALADE):
        fuse = int64(trial.count[cell])
        if fuse < trial.moves_left:
            for doublings in range(4):
                tally.of[Seen.DUE_IN_1.value + doublings] += fuse <= 1 << doublings
