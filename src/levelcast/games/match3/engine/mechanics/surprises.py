"""Mystery and lucky candies, which leave something else behind when they are removed."""

import numpy as np

from levelcast.core.compiled import helper
from levelcast.games.match3.elements import MYSTERY_OUTCOMES, Goal, Kind
from levelcast.games.match3.engine.board import pick_listed, promise, roll, wide
from levelcast.games.match3.engine.state import COLOUR_BIT, GOALS, State

_MYSTERIES = np.array([(piece.kind, piece.layers) for piece in MYSTERY_OUTCOMES], np.int64)

# For each goal, two pieces that serve it. Zero is a plain candy, of the goal's colour.
_SERVED_BY = {
    Goal.STRIPED: (Kind.STRIPED_ROW, Kind.STRIPED_COLUMN),
    Goal.WRAPPED: (Kind.WRAPPED, Kind.WRAPPED),
    Goal.COLOUR_BOMB: (Kind.COLOUR_BOMB, Kind.COLOUR_BOMB),
    Goal.STRIPED_STRIPED: (Kind.STRIPED_ROW, Kind.STRIPED_COLUMN),
    Goal.STRIPED_WRAPPED: (Kind.STRIPED_ROW, Kind.WRAPPED),
    Goal.STRIPED_COLOUR_BOMB: (Kind.STRIPED_COLUMN, Kind.COLOUR_BOMB),
    Goal.WRAPPED_WRAPPED: (Kind.WRAPPED, Kind.WRAPPED),
    Goal.WRAPPED_COLOUR_BOMB: (Kind.WRAPPED, Kind.COLOUR_BOMB),
    Goal.TWO_COLOUR_BOMBS: (Kind.COLOUR_BOMB, Kind.COLOUR_BOMB),
    Goal.FROSTING: (Kind.FROSTING, Kind.FROSTING),
    Goal.CHOCOLATE: (Kind.CHOCOLATE, Kind.CHOCOLATE),
    Goal.POPCORN: (Kind.POPCORN, Kind.POPCORN),
    Goal.SWIRL: (Kind.SWIRL, Kind.SWIRL),
}
_GIFTS = np.array([_SERVED_BY.get(goal, (0, 0)) for goal in Goal], np.int64)


@helper
def open_mystery(state: State, cell: int, colour: int) -> None:
    outcome = roll(state, len(_MYSTERIES))
    promise(state, cell, _MYSTERIES[outcome, 0], colour, _MYSTERIES[outcome, 1])


@helper
def open_lucky(state: State, cell: int, colour: int) -> None:
    size = 0
    for goal in range(GOALS):
        if state.needed[goal] and (_GIFTS[goal, 0] or Goal.BLUE <= goal <= Goal.YELLOW):
            state.choices[size] = goal
            size += 1
    if size:
        goal = pick_listed(state, size)
        kind = _GIFTS[goal, roll(state, 2)]
        layers = 3 if kind == Kind.POPCORN else 1 if kind == Kind.FROSTING else 0
        promise(state, cell, kind, colour if kind else wide(COLOUR_BIT[goal]), layers)
