"""What a player can see that a swap will do, before any piece falls."""

from enum import IntEnum

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.capabilities import MoveFeature
from levelcast.games.match3.elements import BRITTLE, SPECIAL, STOPS_BEAM, WILD, Cover, Goal, Kind
from levelcast.games.match3.engine.board import cells_ahead, is_wanted, wide
from levelcast.games.match3.engine.matches import cells_of
from levelcast.games.match3.engine.state import DOWN, RIGHT, State


class Feature(IntEnum):
    MATCHED = 0
    MAKES_STRIPED = 1
    MAKES_WRAPPED = 2
    MAKES_COLOUR_BOMB = 3
    FIRES_SPECIALS = 4
    COMBINES_SPECIALS = 5
    USES_WILD = 6  # a colour bomb, coconut wheel or UFO with a candy
    JELLY = 7
    BLOCKERS = 8  # frosting and swirls beside the match
    WANTED = 9  # pieces that an order needs
    IN_BLAST = 10  # jelly, popcorn and other blockers that the fired specials reach
    FREES = 11  # locks and marmalade
    CHOCOLATE = 12
    MACHINES = 13  # cake bombs, mixers and bobbers
    BOMB_URGENCY = 14  # higher as the fuse of a matched bomb runs down
    KEYS = 15
    SURPRISES = 16  # mystery and lucky candies
    CHAMELEONS = 17
    LOWERS_INGREDIENTS = 18  # cells cleared beneath one, through portals too
    ON_CONVEYOR = 19
    UNDER_CANNON = 20


# For each: the number of values, and its appeal to a typical synthetic player.
_SCALES = {
    Feature.MATCHED: (9, 0.1),
    Feature.MAKES_STRIPED: (2, 1.2),
    Feature.MAKES_WRAPPED: (2, 1.4),
    Feature.MAKES_COLOUR_BOMB: (2, 2.6),
    Feature.FIRES_SPECIALS: (3, 0.7),
    Feature.COMBINES_SPECIALS: (2, 3.2),
    Feature.USES_WILD: (2, 1.6),
    Feature.JELLY: (7, 0.45),
    Feature.BLOCKERS: (7, 0.4),
    Feature.WANTED: (7, 0.3),
    Feature.IN_BLAST: (9, 0.2),
    Feature.FREES: (4, 0.5),
    Feature.CHOCOLATE: (4, 0.9),
    Feature.MACHINES: (4, 0.6),
    Feature.BOMB_URGENCY: (7, 0.6),
    Feature.KEYS: (3, 1.3),
    Feature.SURPRISES: (3, 0.5),
    Feature.CHAMELEONS: (3, 0.1),
    Feature.LOWERS_INGREDIENTS: (6, 0.8),
    Feature.ON_CONVEYOR: (4, 0.0),
    Feature.UNDER_CANNON: (4, 0.0),
}
MOVE_FEATURES = tuple(MoveFeature(feature.name.lower(), *_SCALES[feature]) for feature in Feature)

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
_LARGEST = np.array([feature.size - 1 for feature in MOVE_FEATURES], np.uint8)


@entry_point
def describe_moves(states: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    features = np.zeros((len(codes), len(_LARGEST)), np.uint8)
    for row in range(len(states)):
        state = states[row]
        for move in range(offsets[row], offsets[row + 1]):
            for index in range(len(_LARGEST)):
                state.tally[index] = 0
            _describe(state, wide(codes[move]))
            for index in range(len(_LARGEST)):
                features[move, index] = min(state.tally[index], _LARGEST[index])
    return features


@helper
def _add(state: State, feature: Feature, amount: int) -> None:
    state.tally[feature.value] += amount


@helper
def _describe(state: State, code: int) -> None:
    first, second = cells_of(code)
    if state.traits[first] & state.traits[second] & SPECIAL:
        _add(state, Feature.COMBINES_SPECIALS, 1)
    elif (state.traits[first] | state.traits[second]) & WILD:
        _add(state, Feature.USES_WILD, 1)
        _add(state, Feature.WANTED, wide(is_wanted(state, first) or is_wanted(state, second)))
    else:
        _describe_arrival(state, first, second)
        _describe_arrival(state, second, first)


@helper
def _describe_arrival(state: State, source: int, cell: int) -> None:
    """Tally the lines that the piece from `source` completes in `cell`."""
    colour = state.matchable[source]
    lines = longest = state.touched_count = 0
    for step in (RIGHT, DOWN):
        start = end = cell
        while start - step != source and state.matchable[start - step] & colour:
            start -= step
        while end + step != source and state.matchable[end + step] & colour:
            end += step
        if end - start < 2 * step:
            continue
        length = 0
        for member in range(start, end + 1, step):
            length += 1
            if member != cell or not lines:
                _describe_removal(state, source if member == cell else member, member)
        lines, longest = lines + 1, max(longest, length)
    if longest >= 5:
        _add(state, Feature.MAKES_COLOUR_BOMB, 1)
    elif lines == 2:
        _add(state, Feature.MAKES_WRAPPED, 1)
    elif longest == 4:
        _add(state, Feature.MAKES_STRIPED, 1)


@helper
def _describe_removal(state: State, piece: int, cell: int) -> None:
    """Tally the piece now at `piece` being matched in `cell`."""
    _add(state, Feature.MATCHED, 1)
    _add(state, Feature.ON_CONVEYOR, wide(state.on_belt[cell]))
    if state.cover[piece]:
        _add(state, Feature.FREES, 1)
    else:
        _add(state, Feature.WANTED, wide(is_wanted(state, piece)))
        _add(state, Feature.JELLY, wide(_has_goal_jelly(state, cell)))
        if state.kind[piece] != Kind.CANDY:
            _describe_piece(state, piece, cell)
        if state.armed:
            _describe_fall(state, cell)
    for beside in (cell - DOWN, cell - RIGHT, cell + RIGHT, cell + DOWN):
        if state.traits[beside] & BRITTLE and _first_touch(state, beside):
            if state.cover[beside]:
                _add(state, Feature.FREES, 1)
            else:
                state.tally[_FEATURE_OF_KIND[state.kind[beside]]] += 1
                _add(state, Feature.WANTED, wide(is_wanted(state, beside)))


@helper
def _has_goal_jelly(state: State, cell: int) -> bool:
    return state.jelly[cell] > 0 and state.needed[Goal.JELLY.value] > 0


@helper
def _describe_piece(state: State, piece: int, cell: int) -> None:
    kind = state.kind[piece]
    state.tally[_FEATURE_OF_KIND[kind]] += 1
    _add(state, Feature.FIRES_SPECIALS, wide(state.traits[piece] & SPECIAL != 0))
    if kind == Kind.BOMB:
        _add(state, Feature.BOMB_URGENCY, max(1, 7 - wide(state.count[piece])))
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
    _add(state, Feature.IN_BLAST, wide(blocker != 0 or _has_goal_jelly(state, cell)))


@helper
def _first_touch(state: State, cell: int) -> bool:
    """Whether this match has not yet been seen to hurt the cell."""
    for index in range(state.touched_count):
        if state.group[index] == cell:
            return False
    state.group[state.touched_count] = cell
    state.touched_count += 1
    return True


@helper
def _describe_fall(state: State, cell: int) -> None:
    """Tally what would come down if the cell were emptied."""
    chute = state.chute_of[cell]
    for index in range(state.chute_start[chute + 1] - 1, state.chute_start[chute] - 1, -1):
        above = wide(state.chute_cells[index])
        if above == cell:
            return
        _add(state, Feature.LOWERS_INGREDIENTS, wide(state.kind[above] == Kind.INGREDIENT))
        _add(state, Feature.UNDER_CANNON, wide(state.cannons[above] & state.armed != 0))
