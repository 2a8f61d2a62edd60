"""What a player can see that a swap will do, before any piece falls."""

from enum import IntEnum
from typing import Any, cast

import numpy as np

from levelcast.core.compiled import entry_point, helper, inlined
from levelcast.games.capabilities import MoveFeature
from levelcast.games.match3.elements import BRITTLE, SPECIAL, STOPS_BEAM, WILD, Cover, Goal, Kind
from levelcast.games.match3.engine.cells import DOWN, FIRST, GRID, LAST, RIGHT
from levelcast.games.match3.engine.matches import cells_of, has
from levelcast.games.match3.engine.state import (
    COLOUR_NUMBER,
    GOAL_OF_KIND,
    State,
    cells_ahead,
    int64,
)

MOVE_FEATURES = (
    MoveFeature("matched", 9, 0.1),
    MoveFeature("makes_striped", 2, 1.2),
    MoveFeature("makes_wrapped", 2, 1.4),
    MoveFeature("makes_colour_bomb", 2, 2.6),
    MoveFeature("fires_specials", 3, 0.7),
    MoveFeature("combines_specials", 2, 3.2),
    MoveFeature("uses_wild", 2, 1.6),  # a colour bomb, coconut wheel or UFO with a candy
    MoveFeature("jelly", 7, 0.45),
    MoveFeature("blockers", 7, 0.4),  # frosting and swirls beside the match
    MoveFeature("wanted", 7, 0.3),  # pieces that an order needs
    MoveFeature("in_blast", 9, 0.2),  # jelly and blockers that the fired specials reach
    MoveFeature("frees", 4, 0.5),  # locks and marmalade
    MoveFeature("chocolate", 4, 0.9),
    MoveFeature("machines", 4, 0.6),  # cake bombs, mixers and bobbers
    MoveFeature("bomb_urgency", 7, 0.6),  # higher as the fuse of a matched bomb runs down
    MoveFeature("keys", 3, 1.3),
    MoveFeature("surprises", 3, 0.5),  # mystery and lucky candies
    MoveFeature("chameleons", 3, 0.1),
    MoveFeature("lowers_ingredients", 6, 0.8),  # cells cleared beneath one, through portals too
    MoveFeature("on_conveyor", 4, 0.0),
    MoveFeature("under_cannon", 4, 0.0),
)
Feature = cast(Any, IntEnum)("Feature", [each.name.upper() for each in MOVE_FEATURES], start=0)
"""The column of each feature."""

# The feature that a piece adds to when it is matched or, for a blocker, when a match is beside it.
_NO_FEATURE = len(Feature)
_KIND_FEATURES = {
    Kind.FROSTING: Feature.BLOCKERS,
    Kind.SWIRL: Feature.BLOCKERS,
    Kind.CHOCOLATE: Feature.CHOCOLATE,
    Kind.CAKE: Feature.MACHINES,
    Kind.MIXER: Feature.MACHINES,
    Kind.BOBBER: Feature.MACHINES,
    Kind.KEY: Feature.KEYS,
    Kind.MYSTERY: Feature.SURPRISES,
    Kind.LUCKY: Feature.SURPRISES,
    Kind.CHAMELEON: Feature.CHAMELEONS,
}
_FEATURE_OF_KIND = np.array([_KIND_FEATURES.get(kind, _NO_FEATURE) for kind in Kind], np.uint8)
_BY_EITHER = 3  # in `unhurt`, which has a bit for the match of each swapped piece
_LARGEST = np.array([feature.size - 1 for feature in MOVE_FEATURES], np.uint8)


@entry_point
def describe_moves(states: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The features of the moves that `codes` and `offsets` list, uint8 (m, features)."""
    features = np.zeros((len(codes), len(_LARGEST)), np.uint8)
    for row in range(len(states)):
        state = states[row]
        if offsets[row] < offsets[row + 1]:
            _survey(state)
        for move in range(offsets[row], offsets[row + 1]):
            for index in range(len(_LARGEST)):
                state.tally[index] = 0
            _describe(state, int64(codes[move]))
            for index in range(len(_LARGEST)):
                features[np.uint64(move), index] = min(state.tally[index], _LARGEST[index])
    return features


@helper
def _add(state: State, feature: IntEnum, amount: int) -> None:
    state.tally[feature.value] += amount


@helper
def _describe(state: State, code: int) -> None:
    first, second = cells_of(code)
    if state.traits[first] & state.traits[second] & SPECIAL:
        _add(state, Feature.COMBINES_SPECIALS, 1)
    elif (state.traits[first] | state.traits[second]) & WILD:
        _add(state, Feature.USES_WILD, 1)
        _add(state, Feature.WANTED, int64(_is_wanted(state, first) or _is_wanted(state, second)))
    else:
        _describe_lines(state, first, second)


# Which lines a swap makes, and what lies beside them, is a coin toss for the processor. So cells
# are written to a list first, and only then counted as part of it or not.


@helper
def _describe_lines(state: State, first: int, second: int) -> None:
    split = _list_lines(state, first, second, int64(0))
    size, hurt = _list_lines(state, second, first, split), 0
    for index in range(size):
        cell, arrival = int64(state.group[index]), 1 + (index >= split)
        _describe_removal(
            state, cell ^ (first ^ second) * ((cell == first) | (cell == second)), cell
        )
        for beside in (cell - DOWN, cell - RIGHT, cell + RIGHT, cell + DOWN):
            state.choices[hurt] = beside
            hurt += state.unhurt[beside] & arrival != 0
            state.unhurt[beside] &= ~arrival
    for index in range(hurt):
        beside = int64(state.choices[index])
        state.unhurt[beside] = _BY_EITHER
        if state.cover[beside]:
            _add(state, Feature.FREES, 1)
        else:
            state.tally[_FEATURE_OF_KIND[state.kind[beside]]] += 1
            _add(state, Feature.WANTED, int64(_is_wanted(state, beside)))


@inlined
def _list_lines(state: State, source: int, cell: int, start: int) -> int:
    """Add the lines that the piece from `source` completes in `cell` to `group`; gives its size."""
    state.group[start] = cell
    row = _list_line(state, source, cell, RIGHT, start + 1)
    column = _list_line(state, source, cell, DOWN, start + 1 + row)
    longest, crossing = 1 + max(row, column), (row > 0) & (column > 0)
    _add(state, Feature.MAKES_COLOUR_BOMB, int64(longest >= 5))
    _add(state, Feature.MAKES_WRAPPED, int64(crossing & (longest < 5)))
    _add(state, Feature.MAKES_STRIPED, int64((not crossing) & (longest == 4)))
    return start + (longest > 1) + row + column


@inlined
def _list_line(state: State, source: int, cell: int, along: int, start: int) -> int:
    """Returns how many other cells the line has, or zero if they make none."""
    end = _list_run(state, source, cell, along, _list_run(state, source, cell, -along, start))
    return (end - start) * (end - start >= 2)


@inlined
def _list_run(state: State, source: int, cell: int, step: int, end: int) -> int:
    colour = state.matchable[source] * (cell + step != source)
    for _ in range(2):
        cell += step
        colour &= state.matchable[cell]
        state.group[end] = cell
        end += colour != 0
    # Only a restored board can have a longer run. A step beyond the border wraps into the border.
    while state.matchable[(cell + step) % GRID] & colour:
        cell += step
        state.group[end] = cell
        end += 1
    return end


@inlined
def _describe_removal(state: State, piece: int, cell: int) -> None:
    """Tally the piece now at `piece` being matched in `cell`."""
    _add(state, Feature.MATCHED, 1)
    _add(state, Feature.ON_CONVEYOR, int64(state.on_belt[cell]))
    if state.cover[piece]:
        _add(state, Feature.FREES, 1)
        return
    _add(state, Feature.WANTED, int64(_is_wanted(state, piece)))
    _add(state, Feature.JELLY, int64(_has_goal_jelly(state, cell)))
    if state.kind[piece] != Kind.CANDY:
        _describe_piece(state, piece, cell)
    if state.armed:
        _add(state, Feature.LOWERS_INGREDIENTS, int64(state.ingredients_above[cell]))
        _add(state, Feature.UNDER_CANNON, int64(state.cannons_above[cell]))


@helper
def _has_goal_jelly(state: State, cell: int) -> bool:
    return (state.jelly[cell] > 0) & (state.needed[Goal.JELLY.value] > 0)


@helper
def _is_wanted(state: State, cell: int) -> bool:
    """Whether removing this piece would count towards an order."""
    colour = COLOUR_NUMBER[state.colour[cell]]
    by_colour = (colour > 0) & (state.needed[colour] > 0)  # no branch, which would be a coin toss
    return by_colour | (state.needed[GOAL_OF_KIND[state.kind[cell]]] > 0)


@helper
def _describe_piece(state: State, piece: int, cell: int) -> None:
    kind = state.kind[piece]
    state.tally[_FEATURE_OF_KIND[kind]] += 1
    _add(state, Feature.FIRES_SPECIALS, int64(state.traits[piece] & SPECIAL != 0))
    if kind == Kind.BOMB:
        _add(state, Feature.BOMB_URGENCY, max(1, 7 - int64(state.count[piece])))
    elif kind == Kind.STRIPED_ROW or kind == Kind.STRIPED_COLUMN:
        _describe_beam(state, cell, RIGHT if kind == Kind.STRIPED_ROW else DOWN)
    elif kind == Kind.WRAPPED:
        for middle in (cell - DOWN, cell, cell + DOWN):
            for reached in range(middle - RIGHT, middle + RIGHT + 1):
                _describe_blasted(state, reached)


@helper
def _describe_beam(state: State, origin: int, step: int) -> None:
    _describe_blasted(state, origin)
    for direction in (-step, step):
        for distance in range(1, cells_ahead(origin, direction) + 1):
            _describe_blasted(state, origin + distance * direction)
            if state.traits[origin + distance * direction] & STOPS_BEAM:
                break


@helper
def _describe_blasted(state: State, cell: int) -> None:
    blocker = state.traits[cell] & (BRITTLE | STOPS_BEAM) or state.cover[cell] == Cover.LOCK
    _add(state, Feature.IN_BLAST, int64(blocker != 0 or _has_goal_jelly(state, cell)))


@helper
def _survey(state: State) -> None:
    """Note for each cell whether a match can hurt it, and what would come down if it emptied."""
    for cell in range(FIRST, LAST):
        state.unhurt[cell] = _BY_EITHER * has(state.traits[cell], BRITTLE)
    ingredients = cannons = chute = 0
    for index in range(state.chute_start[state.chute_count] * (state.armed != 0) - 1, -1, -1):
        cell = int64(state.chute_cells[index])
        same, chute = state.chute_of[cell] == chute, int64(state.chute_of[cell])
        ingredients, cannons = ingredients * same, cannons * same
        state.ingredients_above[cell] = min(ingredients, _LARGEST[Feature.LOWERS_INGREDIENTS.value])
        state.cannons_above[cell] = min(cannons, _LARGEST[Feature.UNDER_CANNON.value])
        ingredients += state.kind[cell] == Kind.INGREDIENT
        cannons += state.cannons[cell] & state.armed != 0
