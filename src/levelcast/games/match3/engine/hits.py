"""What each piece does when a match or a blast reaches it."""

from enum import IntEnum

import numpy as np

from levelcast.core.compiled import helper, inlined, never_inline, never_unroll
from levelcast.games.match3.elements import (
    BRITTLE,
    COLOURED,
    IMMUNE,
    JELLY_POINTS,
    MYSTERY_OUTCOMES,
    SPECIAL,
    Cover,
    Goal,
    Kind,
)
from levelcast.games.match3.engine.cells import ANY, DOWN, RIGHT, having
from levelcast.games.match3.engine.state import (
    COLOUR_BIT,
    GOALS,
    Blast,
    State,
    credit,
    credit_colour,
    credit_piece,
    defer_piece,
    int64,
    is_plain,
    pick_listed,
    put,
    queue_blast,
    roll,
    set_cover,
    vacate,
)

BLAST_POINTS = 60
WRAPPED_POINTS = 540
BOMB_POINTS = 3000
LAYER_POINTS = 20  # for a cover, a slice of cake or a layer of any other blocker
FISH_IN_SCHOOL = 3
UFO_DROPS = 3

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


class Cause(IntEnum):
    MATCH = 0
    NEIGHBOUR = 1  # a match beside the cell
    BLAST = 2


@inlined
def hit(state: State, cell: int, cause: Cause) -> None:
    if is_plain(state, cell):  # as nearly all are, so this case costs no call
        credit_colour(state, cell)
        remove(state, cell, cause)
    else:
        _hit_other(state, cell, cause)


@inlined
def hit_matched(state: State, cell: int, cause: Cause) -> None:
    """Hit a cell, and the brittle pieces beside it that this match has not yet hurt."""
    hit(state, cell, cause)
    traits = state.traits
    vertical = traits[cell - DOWN] | traits[cell + DOWN]
    if (vertical | traits[cell - RIGHT] | traits[cell + RIGHT]) & BRITTLE:
        _hit_neighbours(state, cell)


@helper
def _hit_neighbours(state: State, cell: int) -> None:
    never_inline()
    never_unroll()
    for beside in (cell - DOWN, cell - RIGHT, cell + RIGHT, cell + DOWN):
        if state.traits[beside] & BRITTLE and state.hit_by_match[beside] != state.match_number:
            state.hit_by_match[beside] = state.match_number
            _hit_other(state, beside, Cause.NEIGHBOUR)


@helper
def remove(state: State, cell: int, cause: Cause) -> None:
    vacate(state, cell)
    state.removed += 1
    _remove_jelly(state, cell)
    if cause == Cause.BLAST:
        state.score += BLAST_POINTS


@helper
def _remove_jelly(state: State, cell: int) -> None:
    if state.jelly[cell]:
        state.jelly[cell] -= 1
        state.score += JELLY_POINTS
        credit(state, Goal.JELLY)


@helper
def _hit_other(state: State, cell: int, cause: Cause) -> None:
    never_inline()
    kind, traits = int64(state.kind[cell]), state.traits[cell]
    if traits & IMMUNE:
        return
    if state.cover[cell]:  # a lock or marmalade comes off, and the piece stays
        state.score += LAYER_POINTS
        set_cover(state, cell, Cover.NONE)
    elif traits & (COLOURED | SPECIAL):
        colour = int64(state.colour[cell])
        credit_piece(state, cell)
        remove(state, cell, cause)
        _after_removal(state, cell, kind, colour)
    elif kind == Kind.CAKE:
        _hit_cake(state, cell)
    elif kind == Kind.BOBBER:
        release_fish(state, cell, int64(1), int64(Kind.CANDY))
    elif kind != Kind.EMPTY:
        _hit_blocker(state, cell, kind)
    elif not state.vacated[cell]:
        _remove_jelly(state, cell)


@helper
def _after_removal(state: State, cell: int, kind: int, colour: int) -> None:
    if kind == Kind.WRAPPED:
        prime(state, cell, int64(1))
    elif kind == Kind.FISH:
        release_fish(state, cell, int64(FISH_IN_SCHOOL), int64(Kind.CANDY))
    elif kind == Kind.COCONUT_WHEEL:
        launch_wheel(state, cell, (-DOWN, -RIGHT, RIGHT, DOWN)[roll(state, 4)], False)
    elif kind == Kind.UFO:
        for _ in range(UFO_DROPS):
            queue_blast(state, Blast.DROP, cell, 0)
    elif kind == Kind.BOMB:
        state.score += BOMB_POINTS
    elif kind == Kind.KEY:
        _turn_key(state)
    elif kind == Kind.MYSTERY:
        outcome = roll(state, len(_MYSTERIES))
        defer_piece(state, cell, _MYSTERIES[outcome, 0], colour, _MYSTERIES[outcome, 1])
    elif kind == Kind.LUCKY:
        _open_lucky(state, cell, colour)
    else:
        queue_effect(state, cell, kind)


@helper
def _hit_blocker(state: State, cell: int, kind: int) -> None:
    """Take a layer off a blocker."""
    state.score += LAYER_POINTS
    last = state.count[cell] <= 1
    if last or kind != Kind.POPCORN:  # orders count whole popcorns
        credit_piece(state, cell)
    if last:
        vacate(state, cell)
    else:
        state.count[cell] -= 1
    if kind == Kind.CHOCOLATE:
        state.chocolate_removed = True
    elif kind == Kind.SWIRL:
        state.swirl_removed = True
    elif kind == Kind.MIXER:
        state.mixer_timer[cell] = 0
        if last:
            queue_blast(state, Blast.SQUARE, cell, 1)
    elif kind == Kind.POPCORN and last:
        defer_piece(state, cell, int64(Kind.COLOUR_BOMB), int64(0), int64(0))


@helper
def _hit_cake(state: State, cell: int) -> None:
    """A cake bomb has four quarters of two slices, and clears the board once all are gone."""
    if not state.count[cell]:
        return
    state.count[cell] -= 1
    state.score += LAYER_POINTS
    corner = int64(state.cake_corner[cell])
    quarters = (corner, corner + RIGHT, corner + DOWN, corner + DOWN + RIGHT)
    slices = 0
    for quarter in quarters:
        slices += state.count[quarter]
    if not slices:
        for quarter in quarters:
            vacate(state, quarter)
            state.vacated[quarter] = False  # so that the blast reaches the jelly under it
        queue_blast(state, Blast.BOARD, cell, 0)


@helper
def _turn_key(state: State) -> None:
    """Take a layer off every chest."""
    for cell in having(state.cover, ANY):
        if state.cover[cell] >= Cover.CHEST_1:
            state.score += LAYER_POINTS
            thinner = int64(state.cover[cell]) - 1
            set_cover(state, cell, thinner if thinner >= Cover.CHEST_1 else Cover.NONE.value)


@helper
def _open_lucky(state: State, cell: int, colour: int) -> None:
    """Leave a piece that serves one of the goals still open."""
    size = 0
    for goal in range(GOALS):
        if state.needed[goal] and (_GIFTS[goal, 0] or Goal.BLUE <= goal <= Goal.YELLOW):
            state.choices[size] = goal
            size += 1
    if size:
        goal = pick_listed(state, size)
        kind = _GIFTS[goal, roll(state, 2)]
        layers = 3 if kind == Kind.POPCORN else 1 if kind == Kind.FROSTING else 0
        defer_piece(state, cell, kind, colour if kind else int64(COLOUR_BIT[goal]), layers)


# Specials that go off, which queue their blasts.


@helper
def queue_effect(state: State, cell: int, kind: int) -> None:
    if kind == Kind.STRIPED_ROW:
        queue_blast(state, Blast.ROW, cell, 0)
    elif kind == Kind.STRIPED_COLUMN:
        queue_blast(state, Blast.COLUMN, cell, 0)
    elif kind == Kind.COLOUR_BOMB:
        queue_blast(state, Blast.COLOUR, cell, 0)
    elif kind == Kind.WRAPPED:
        queue_blast(state, Blast.SQUARE, cell, 1)


@helper
def prime(state: State, cell: int, radius: int) -> None:
    """Queue a wrapped candy's first blast, and leave it primed for its second."""
    queue_blast(state, Blast.SQUARE, cell, radius)
    put(state, cell, int64(Kind.PRIMED), int64(0), radius)
    state.primed = True
    state.score += WRAPPED_POINTS


@helper
def release_fish(state: State, cell: int, count: int, carried: int) -> None:
    """`carried` is the kind of special whose effect each fish brings along."""
    never_unroll()
    for _ in range(count):
        queue_blast(state, Blast.FISH, cell, carried)


@helper
def launch_wheel(state: State, cell: int, step: int, whole_line: bool) -> None:
    """Roll from the cell, which is the first one crossed."""
    queue_blast(state, Blast.LONG_WHEEL if whole_line else Blast.WHEEL, cell, cell + step)
