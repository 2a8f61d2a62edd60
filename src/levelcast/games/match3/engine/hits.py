"""What happens to a cell that a match or a blast reaches: the mechanics, in their order."""

from enum import IntEnum

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import BRITTLE, COLOURED, IMMUNE, SPECIAL, Kind
from levelcast.games.match3.engine.board import credit_colour, credit_piece, is_plain, vacate, wide
from levelcast.games.match3.engine.hints import never_inline, never_unroll
from levelcast.games.match3.engine.mechanics import (
    blockers,
    bombs,
    cake,
    chocolate,
    covers,
    fish,
    jelly,
    mixers,
    specials,
    surprises,
    ufos,
    wheels,
)
from levelcast.games.match3.engine.state import DOWN, RIGHT, State

BLAST_POINTS = 60


class Cause(IntEnum):
    MATCH = 0
    NEIGHBOUR = 1  # a match beside the cell
    BLAST = 2


@inlined
def hit(state: State, cell: int, cause: Cause) -> None:
    if is_plain(state, cell):  # as nearly all are, so this case costs no call
        credit_colour(state, cell)
        _remove(state, cell, cause)
    else:
        _hit_other(state, cell, cause)


@helper
def _remove(state: State, cell: int, cause: Cause) -> None:
    vacate(state, cell)
    state.removed += 1
    jelly.wipe(state, cell)
    if cause == Cause.BLAST:
        state.score += BLAST_POINTS


@helper
def _hit_other(state: State, cell: int, cause: Cause) -> None:
    never_inline()
    kind, traits = wide(state.kind[cell]), state.traits[cell]
    if traits & IMMUNE:
        return
    if state.cover[cell]:
        covers.free(state, cell)
    elif traits & (COLOURED | SPECIAL):
        colour = wide(state.colour[cell])
        credit_piece(state, cell)
        _remove(state, cell, cause)
        _after_removal(state, cell, kind, colour)
    elif kind != Kind.EMPTY:
        _hit_blocker(state, cell, kind)
    elif not state.vacated[cell]:
        jelly.wipe(state, cell)


@helper
def _after_removal(state: State, cell: int, kind: int, colour: int) -> None:
    if kind == Kind.FISH:
        fish.release(state, cell, wide(fish.SCHOOL), wide(Kind.CANDY))
    elif kind == Kind.COCONUT_WHEEL:
        wheels.launch_anywhere(state, cell)
    elif kind == Kind.UFO:
        ufos.launch(state)
    elif kind == Kind.BOMB:
        bombs.defuse(state)
    elif kind == Kind.KEY:
        covers.turn_key(state)
    elif kind == Kind.MYSTERY:
        surprises.open_mystery(state, cell, colour)
    elif kind == Kind.LUCKY:
        surprises.open_lucky(state, cell, colour)
    else:
        specials.fire(state, cell, kind)


@helper
def _hit_blocker(state: State, cell: int, kind: int) -> None:
    if kind == Kind.CAKE:
        cake.hit(state, cell)
    elif kind == Kind.BOBBER:
        fish.release(state, cell, wide(1), wide(Kind.CANDY))
    else:
        gone = blockers.chip(state, cell)
        if kind == Kind.CHOCOLATE:
            chocolate.note_removal(state)
        elif kind == Kind.MIXER:
            mixers.interrupt(state, cell, gone)
        elif kind == Kind.POPCORN and gone:
            blockers.pop(state, cell)


@inlined
def hit_matched(state: State, cell: int, cause: Cause) -> None:
    """Hit a cell, and the brittle pieces beside it that this match has not yet hurt."""
    hit(state, cell, cause)
    traits = state.traits
    vertical = traits[cell - DOWN] | traits[cell + DOWN]
    if (vertical | traits[cell - RIGHT] | traits[cell + RIGHT]) & BRITTLE:
        _nudge(state, cell)


@helper
def _nudge(state: State, cell: int) -> None:
    never_inline()
    never_unroll()
    for beside in (cell - DOWN, cell - RIGHT, cell + RIGHT, cell + DOWN):
        if state.traits[beside] & BRITTLE and state.nudged_by[beside] != state.match_number:
            state.nudged_by[beside] = state.match_number
            _hit_other(state, beside, Cause.NEIGHBOUR)
