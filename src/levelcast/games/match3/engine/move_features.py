"""What a player can see that a swap will do, before any piece falls."""

from enum import IntEnum

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.capabilities import MoveFeature
from levelcast.games.match3.elements import BRITTLE, SPECIAL, WILD, Goal
from levelcast.games.match3.engine.board import is_wanted, wide
from levelcast.games.match3.engine.state import DOWN, RIGHT, State
from levelcast.games.match3.engine.swaps import cells_of

MOVE_FEATURES = (
    MoveFeature("matched", 9, appeal=0.1),
    MoveFeature("makes_striped", 2, appeal=1.2),
    MoveFeature("makes_wrapped", 2, appeal=1.4),
    MoveFeature("makes_colour_bomb", 2, appeal=2.6),
    MoveFeature("fires_specials", 3, appeal=0.7),
    MoveFeature("combines_specials", 2, appeal=3.2),
    MoveFeature("uses_wild", 2, appeal=1.6),
    MoveFeature("jelly", 7, appeal=0.45),
    MoveFeature("blockers", 7, appeal=0.4),
    MoveFeature("wanted", 7, appeal=0.3),
)
Feature = IntEnum("Feature", [each.name.upper() for each in MOVE_FEATURES], start=0)  # type: ignore[misc]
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
    lines = longest = 0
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
    _add(state, Feature.FIRES_SPECIALS, wide(state.traits[piece] & SPECIAL != 0))
    _add(state, Feature.WANTED, wide(is_wanted(state, piece)))
    _add(state, Feature.JELLY, wide(state.jelly[cell] > 0 and state.needed[Goal.JELLY.value] > 0))
    for beside in (cell - DOWN, cell - RIGHT, cell + RIGHT, cell + DOWN):
        if state.traits[beside] & BRITTLE:
            _add(state, Feature.BLOCKERS, 1)
            _add(state, Feature.WANTED, wide(is_wanted(state, beside)))
